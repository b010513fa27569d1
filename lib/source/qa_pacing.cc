// SPDX-License-Identifier: GPL-3.0-or-later
// The bounds hold however slowly the machine runs.

#include "source/throttle.h"

#include <boost/test/unit_test.hpp>

using namespace gr::gpudsp;
using std::chrono::steady_clock;

BOOST_AUTO_TEST_SUITE(pacing)

BOOST_AUTO_TEST_CASE(a_stall_is_made_up_without_a_burst)
{
    constexpr double haste = 2;
    constexpr std::chrono::milliseconds stall(200);
    for (const double rate : { 50.0, 1e6, 375e6 }) {
        source::throttle throttle(haste);
        const auto start = steady_clock::now();
        throttle.restart();
        std::this_thread::sleep_for(stall);
        const auto resumed = steady_clock::now();
        const double at_once = std::max(0.015 * rate, 2.0) * haste;
        for (double given = 0; given < 0.5 * rate;) {
            const std::int64_t count = throttle.wait(1 << 30, rate);
            throttle.advance(count);
            given += double(count);
            const auto samples_since = [&, now = steady_clock::now()](auto then) {
                return std::chrono::duration<double>(now - then).count() * rate;
            };
            BOOST_TEST_REQUIRE(given <= samples_since(start) + 1);
            BOOST_TEST_REQUIRE(given <= at_once + haste * samples_since(resumed) + 1);
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
