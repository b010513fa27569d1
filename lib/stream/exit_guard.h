// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace gr::gpudsp::stream {

/// Ends a stream with no line in the log.
struct exiting : std::runtime_error {
    exiting() : std::runtime_error("the program is exiting") {}
};

/// Keeps threads that nobody stopped away from something that the program's exit takes
/// down. A thread may use it while it holds one of these that is open.
template <typename Guarded>
class guard_of
{
public:
    guard_of() { ++s_inside; }
    ~guard_of() { --s_inside; }
    guard_of(const guard_of&) = delete;
    guard_of& operator=(const guard_of&) = delete;

    bool is_open() const { return !s_closed; }

    /// The wait is bounded, as a forked child has the count but not the threads.
    static void close(std::chrono::seconds longest)
    {
        s_closed = true;
        const auto end = std::chrono::steady_clock::now() + longest;
        while (s_inside > 0 && std::chrono::steady_clock::now() < end) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }

private:
    static inline std::atomic<int> s_inside = 0;
    static inline std::atomic<bool> s_closed = false;
};

using exit_guard = guard_of<device>;

/// Has exit() close those guards before it unloads the libraries that are in use by now.
/// CUDA may be loaded after the first call.
inline void arm_exit_guard(const device& in_use)
{
    static std::array<std::once_flag, 2> armed;
    std::call_once(armed[in_use.type() == device::kind::cuda], [] {
        std::atexit([] { exit_guard::close(std::chrono::seconds(1)); });
    });
}

} // namespace gr::gpudsp::stream
