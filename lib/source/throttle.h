// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace gr::gpudsp::source {

/// Hands out samples as a radio would.
class throttle
{
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;

public:
    /// Waits a moment if few samples are due, and says how many are, up to `most`.
    std::int64_t wait(std::int64_t most, double rate)
    {
        d_rate = rate;
        constexpr seconds step(0.002);
        constexpr double longest_lag = 0.5; // what a stall delays further is not made up
        const auto due = [this] {
            return seconds(clock::now() - d_time).count() * d_rate;
        };
        std::this_thread::sleep_for(std::min(step, seconds(double(most) / d_rate)) -
                                    (clock::now() - d_time));
        if (due() > std::max(longest_lag * d_rate, 2.0)) {
            ++d_slips;
            restart();
        }
        const std::int64_t count = std::min(most, std::int64_t(due()));
        if (count == 0) {
            std::this_thread::sleep_for(step);
        }
        return count;
    }

    void advance(std::int64_t samples) { d_time += seconds(double(samples) / d_rate); }
    void restart() { d_time = clock::now(); }
    /// How often a lag was not made up. Any thread may ask.
    std::uint64_t slips() const { return d_slips; }

private:
    std::atomic<std::uint64_t> d_slips = 0;
    double d_rate = 0;
    std::chrono::time_point<clock, seconds> d_time; ///< of the next sample
};

} // namespace gr::gpudsp::source
