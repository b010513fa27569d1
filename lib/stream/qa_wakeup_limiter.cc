// SPDX-License-Identifier: GPL-3.0-or-later
// Sleeps between a slow stream's packets, on a simulated clock.

#include "common/qa_support.h"
#include "stream/wakeup_limiter.h"

#include <cmath>

using namespace gr::gpudsp;

namespace {

struct limited_run {
    double wakeups_a_packet;
    double worst_delay; ///< from an output's last packet to the block's wakeup
};

/// A block that needs `per_output` packets for an output. The nth comes at n * `period`.
limited_run run_limited(double period, std::size_t per_output)
{
    using stream::wakeup_limiter;
    constexpr std::size_t packets = 10'000;
    wakeup_limiter limiter;
    double now = 0;
    double worst_delay = 0;
    std::size_t wakeups = 0;
    for (std::size_t taken = 0; taken < packets; ++wakeups) {
        now = std::max(now, double(taken + 1) * period);
        const auto arrived = std::max(taken + 1, std::size_t(now / period));
        const std::size_t due = (taken / per_output + 1) * per_output;
        if (arrived >= due) {
            worst_delay = std::max(worst_delay, now - double(due) * period);
        }
        const wakeup_limiter::clock::time_point time(
            std::chrono::round<wakeup_limiter::clock::duration>(
                wakeup_limiter::seconds(now + 1)));
        const std::size_t spare = arrived >= due ? 0 : due - arrived;
        now += limiter.took(arrived - taken, spare, time).count();
        taken = arrived;
    }
    return { double(wakeups) / packets, worst_delay };
}

} // namespace

BOOST_AUTO_TEST_SUITE(wakeup_limiter)

BOOST_AUTO_TEST_CASE(frequent_packets_are_taken_together_and_no_output_is_a_packet_late)
{
    for (const double period : { 1e-4, 5e-4, 1e-3 }) {
        const limited_run run =
            run_limited(period, std::size_t(std::lround(0.02 / period)));
        BOOST_TEST(run.wakeups_a_packet < 0.5);
        BOOST_TEST(run.worst_delay < period);
    }
}

BOOST_AUTO_TEST_CASE(rare_packets_and_frequent_outputs_get_no_sleep)
{
    using namespace std::chrono_literals;
    for (const auto& [period, spare] :
         { std::pair(7000us, 1000), std::pair(10us, 100) }) {
        stream::wakeup_limiter limiter;
        stream::wakeup_limiter::clock::time_point now(1s);
        for (int packet = 0; packet < 10; ++packet, now += period) {
            BOOST_TEST(limiter.took(1, spare, now).count() == 0);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_sleep_is_short_however_far_off_the_next_output_is)
{
    using namespace std::chrono_literals;
    stream::wakeup_limiter limiter;
    const stream::wakeup_limiter::clock::time_point start(1s);
    limiter.took(1, SIZE_MAX, start);
    BOOST_TEST(limiter.took(1, SIZE_MAX, start + 1ms).count() == 4e-3);
}

BOOST_AUTO_TEST_SUITE_END()
