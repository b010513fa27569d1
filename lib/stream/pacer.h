// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace gr::gpudsp::stream {

/// The scheduler wakes a block for every packet, and on a slow stream that is most of the
/// block's cost. This says how long to sleep through packets that complete no output.
class pacer
{
public:
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

    /// And so the most that an output is late, if the stream speeds up during a nap.
    static constexpr seconds longest_nap{ 4e-3 };
    static constexpr seconds shortest_nap{ 1e-3 };

    /// Notes that the block has taken `count` items, and has nothing to do until `spare`
    /// more have come. Returns a nap that should end before then, or none.
    seconds took(std::size_t count, std::size_t spare, clock::time_point now)
    {
        const seconds elapsed = now - d_last;
        const seconds waited = elapsed - d_nap;
        const seconds nap =
            std::min(0.75 * elapsed * double(spare) / double(count), longest_nap);
        // A nap ends with a waking of its own, so it must cover two others.
        d_nap = nap >= std::max(2 * waited, shortest_nap) ? nap : seconds::zero();
        d_last = now;
        return d_nap;
    }

private:
    clock::time_point d_last;
    seconds d_nap{};
};

} // namespace gr::gpudsp::stream
