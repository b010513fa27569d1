// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace gr::gpudsp::stream {

/// The scheduler wakes a block for every packet, and on a slow stream that is most of the
/// block's cost. This says how long to sleep through packets that complete no output.
class wakeup_limiter
{
public:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    /// And so the most that an output is late, if the stream speeds up during a sleep.
    static constexpr seconds longest_sleep{ 4e-3 };
    static constexpr seconds shortest_sleep{ 1e-3 };

    /// Notes that the block has taken `count` items, and has nothing to do until `spare`
    /// more have come. Returns a sleep that should end before then, or none.
    seconds took(std::size_t count, std::size_t spare, clock::time_point now)
    {
        const seconds elapsed = now - d_last;
        const seconds waited = elapsed - d_sleep;
        const seconds sleep =
            std::min(0.75 * elapsed * double(spare) / double(count), longest_sleep);
        // A sleep ends with a wakeup of its own, so it must cover two others.
        d_sleep = sleep >= std::max(2 * waited, shortest_sleep) ? sleep : seconds::zero();
        d_last = now;
        return d_sleep;
    }

private:
    clock::time_point d_last;
    seconds d_sleep{};
};

} // namespace gr::gpudsp::stream
