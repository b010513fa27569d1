// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace gr::gpudsp::stream {

/// Keeps a flowgraph that nobody stopped away from CUDA while exit() unloads it.
/// A thread may use a device while it holds one of these that is open.
class exit_guard
{
public:
    exit_guard() { ++s_inside; }
    ~exit_guard() { --s_inside; }
    exit_guard(const exit_guard&) = delete;
    exit_guard& operator=(const exit_guard&) = delete;

    bool is_open() const { return !s_closed; }

    /// Has exit() close all guards before it unloads the libraries that are in use by
    /// now.
    static void arm() { std::atexit(close); }

private:
    // The wait is bounded, as a forked child has the count but not the threads.
    static void close()
    {
        s_closed = true;
        for (int waited = 0; s_inside > 0 && waited < 1000; ++waited) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }

    static inline std::atomic<int> s_inside = 0;
    static inline std::atomic<bool> s_closed = false;
};

} // namespace gr::gpudsp::stream
