// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <thread>

namespace gr::gpudsp::source {

/// Hands out samples as a radio would.
class throttle
{
    using clock = std::chrono::steady_clock;
    using seconds = std::chrono::duration<double>;
    using moment = std::chrono::time_point<clock, seconds>;

public:
    /// A lag is made up at no more than `haste` times the rate, or else at once.
    explicit throttle(std::optional<double> haste = {}) : d_haste(haste) {}

    /// Waits a moment if few samples are due, and says how many are, up to `most`.
    std::int64_t wait(std::int64_t most, double rate)
    {
        d_rate = rate;
        constexpr seconds step(0.002);
        constexpr double longest_lag = 0.5; // what a stall delays further is not made up
        std::this_thread::sleep_until(std::max(d_time, d_earliest) +
                                      std::min(step, seconds(double(most) / d_rate)));
        if (samples_since(d_time) > std::max(longest_lag * d_rate, 2.0)) {
            ++d_slips;
            restart();
        }
        double due = samples_since(d_time);
        if (d_haste) {
            const seconds burst(std::max(longest_burst, 2 / d_rate));
            d_earliest = std::max<moment>(d_earliest, clock::now() - burst);
            due = std::min(due, samples_since(d_earliest) * *d_haste);
        }
        const std::int64_t count = std::min(most, std::int64_t(due));
        if (count == 0) {
            std::this_thread::sleep_for(step);
        }
        return count;
    }

    void advance(std::int64_t samples)
    {
        const seconds length(double(samples) / d_rate);
        d_time += length;
        d_earliest += length / d_haste.value_or(INFINITY);
    }
    void restart() { d_time = d_earliest = clock::now(); }
    /// How often a lag was not made up. Any thread may ask.
    std::uint64_t slips() const { return d_slips; }

private:
    /// The seconds of a lag that may go at once. A receiver's socket holds 30 ms.
    static constexpr double longest_burst = 0.015;

    double samples_since(moment then) const
    {
        return seconds(clock::now() - then).count() * d_rate;
    }

    std::optional<double> d_haste;
    std::atomic<std::uint64_t> d_slips = 0;
    double d_rate = 0;
    moment d_time;     ///< of the next sample
    moment d_earliest; ///< at which `haste` lets it go
};

} // namespace gr::gpudsp::source
