// SPDX-License-Identifier: GPL-3.0-or-later
// Naps between a slow stream's packets, on a simulated clock.

#include "common/qa_support.h"
#include "stream/pacer.h"

#include <cmath>

using namespace gr::gpudsp;

namespace {

struct paced_run {
    double wakings_a_packet;
    double worst_delay; ///< from an output's last packet to the block's waking
};

/// A block that needs `per_output` packets for an output. The nth comes at n * `period`.
paced_run run_paced(double period, std::size_t per_output)
{
    using stream::pacer;
    constexpr std::size_t packets = 10'000;
    pacer pace;
    double now = 0;
    double worst_delay = 0;
    std::size_t wakings = 0;
    for (std::size_t taken = 0; taken < packets; ++wakings) {
        now = std::max(now, double(taken + 1) * period);
        const auto arrived = std::max(taken + 1, std::size_t(now / period));
        const std::size_t due = (taken / per_output + 1) * per_output;
        if (arrived >= due) {
            worst_delay = std::max(worst_delay, now - double(due) * period);
        }
        const pacer::clock::time_point time(
            std::chrono::round<pacer::clock::duration>(pacer::seconds(now + 1)));
        const std::size_t spare = arrived >= due ? 0 : due - arrived;
        now += pace.took(arrived - taken, spare, time).count();
        taken = arrived;
    }
    return { double(wakings) / packets, worst_delay };
}

} // namespace

BOOST_AUTO_TEST_SUITE(pacer)

BOOST_AUTO_TEST_CASE(frequent_packets_are_taken_together_and_no_output_is_a_packet_late)
{
    for (const double period : { 1e-4, 5e-4, 1e-3 }) {
        const paced_run run = run_paced(period, std::size_t(std::lround(0.02 / period)));
        BOOST_TEST(run.wakings_a_packet < 0.5);
        BOOST_TEST(run.worst_delay < period);
    }
}

BOOST_AUTO_TEST_CASE(rare_packets_and_frequent_outputs_get_no_nap)
{
    using namespace std::chrono_literals;
    for (const auto& [period, spare] :
         { std::pair(7000us, 1000), std::pair(10us, 100) }) {
        stream::pacer pace;
        stream::pacer::clock::time_point now(1s);
        for (int packet = 0; packet < 10; ++packet, now += period) {
            BOOST_TEST(pace.took(1, spare, now).count() == 0);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_nap_is_short_however_far_off_the_next_output_is)
{
    using namespace std::chrono_literals;
    stream::pacer pace;
    const stream::pacer::clock::time_point start(1s);
    pace.took(1, SIZE_MAX, start);
    BOOST_TEST(pace.took(1, SIZE_MAX, start + 1ms).count() == 4e-3);
}

BOOST_AUTO_TEST_SUITE_END()
