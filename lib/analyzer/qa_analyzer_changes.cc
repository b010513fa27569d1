// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/block.h"
#include "stream/qa_flowgraph_support.h"

namespace gr::gpudsp::analyzer {

BOOST_AUTO_TEST_SUITE(analyzer_changes)

GPUDSP_TEST_ON_DEVICES(leave_no_sample_out)
{
    const qa::watchdog dog;
    const qa::bytes items = qa::random_floats(1, 2 * 1'000'000);
    auto given = qa::options_of<analyzer_sink>(qa::on(device));
    given.tuning = { 0, 1e6 };
    given.plan = { 64, 0, window_shape::hann, 4, 0 };
    const auto subject = analyzer_sink::make(given);
    const auto source = qa::feed_for(subject, items);
    const auto top = gr::make_top_block("changes");
    top->connect(source, 0, subject, 0);
    source->limit = 0;
    top->start();
    std::vector<reading> readings;
    const auto collect = [&] {
        for (reading& each : subject->results().readings.take()) {
            readings.push_back(std::move(each));
        }
    };
    for (std::uint64_t turn = 1; turn < 30; ++turn) {
        source->limit = turn * 33'333;
        given.plan.nfft = turn % 3 == 0 ? 16384 : 64 << turn % 3;
        given.focus.serial = turn;
        subject->set_plan(given.plan, given.focus);
        subject->resize_buffer(turn % 4 * 50'000);
        subject->arm({ { { -1e6, 1e6 }, { -90, -90 } } });
        qa::wait_until([&] { return subject->items_in() + 20'000 > source->limit; });
        collect();
    }
    source->limit = SIZE_MAX;
    top->wait();
    collect();

    std::uint64_t next = 0;
    for (const reading& each : readings) {
        const epoch& at = each.epoch;
        BOOST_TEST(at.first_sample + each.first_row * at.row_segments * at.hop == next);
        next += each.segments * at.hop;
    }
    BOOST_TEST(readings.back().epoch.number > 9U);
    BOOST_TEST(1'000'000 - next < readings.back().epoch.nfft);
}

GPUDSP_TEST_ON_DEVICES(one_that_meets_no_sample_reaches_the_next_stream)
{
    auto given = qa::options_of<analyzer_sink>(qa::on(device));
    given.plan.nfft = 64;
    given.plan.noverlap = 0;
    const auto subject = analyzer_sink::make(given);
    given.plan.nfft = 128;
    given.focus.serial = 7;
    subject->set_plan(given.plan, given.focus);
    const auto no_outputs = [](std::size_t /*items*/) { return std::vector<void*>(); };
    const qa::bytes items = qa::random_floats(3, 2 * 128);
    process_options goes_on;
    goes_on.last = false;
    subject->process({ items.data() }, 0, no_outputs, goes_on);
    qa::run_alone(subject, { items });
    const std::vector<reading> readings = subject->results().readings.take();
    BOOST_REQUIRE(readings.size() == 1);
    BOOST_TEST((readings[0].serial == 7 && readings[0].epoch.bins == 128));
}

BOOST_AUTO_TEST_CASE(a_fault_anywhere_ends_the_stream_and_spoils_no_stored_sample)
{
    const qa::watchdog dog;
    const qa::bytes items = qa::random_floats(2, 2 * 100'000);
    for (int copy = 1; copy < 40; copy += 3) {
        auto given =
            qa::options_of<analyzer_sink>(qa::on("test:fault=" + std::to_string(copy)));
        given.tuning = { 0, 1e5 };
        given.plan = { 64, 32, window_shape::hann, 4, 4 };
        const auto subject = analyzer_sink::make(given);
        subject->resize_buffer(100'000);
        subject->arm({ { { -1e6, 1e6 }, { -90, -90 } } });
        qa::run_alone(subject, { items });
        BOOST_TEST(subject->error() == "test device: a simulated fault");
        const sample_store::hold held(subject->results().store, { 0, UINT64_MAX });
        qa::bytes stored(8 * held.end());
        held.read({ 0, held.end() }, stored.data());
        BOOST_TEST(std::equal(stored.begin(), stored.end(), items.begin()));
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::analyzer
