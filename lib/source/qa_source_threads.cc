// SPDX-License-Identifier: GPL-3.0-or-later
// recording_source's threads, for the sanitizers. Its formats are tested in Python.

#include "stream/qa_flowgraph_support.h"

#include <gr-gpudsp/recording_source.h>

#include <unistd.h>

#include <numeric>

using namespace gr::gpudsp;

namespace {

/// Floats that count from 0, so that each sample says where it comes from.
qa::bytes counting_floats(std::size_t count)
{
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.0F);
    const auto* first = reinterpret_cast<const std::byte*>(values.data());
    return { first, first + count * sizeof(float) };
}

recording_source::options floats_at(const std::string& path)
{
    recording_source::options given;
    given.path = path;
    given.datatype = "rf32";
    given.buffer_bytes = 4 * mebibyte; // several pieces for the thread pool
    return given;
}

/// The first value of each run of values that count up by `step`.
std::vector<float> run_starts(const qa::capture& sink, float step = 1)
{
    const auto* values = reinterpret_cast<const float*>(sink.items.data());
    std::vector<float> starts;
    for (std::size_t n = 0; n < sink.count; ++n) {
        if (n == 0 || values[n] != values[n - 1] + step) {
            starts.push_back(values[n]);
        }
    }
    return starts;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(source_threads, qa::watchdog)

BOOST_AUTO_TEST_CASE(one_of_three_channels_is_read_on_several_threads)
{
    const qa::temporary_file file(counting_floats(3'000'000));
    auto given = floats_at(file.path());
    given.channels = 3;
    given.channel = 2;
    const auto top = gr::make_top_block("channel");
    const auto sink = qa::tap(*top, recording_source::make(given));
    top->run();
    BOOST_TEST(sink->count == 1'000'000U);
    BOOST_CHECK(run_starts(*sink, 3) == std::vector{ 2.0F });
}

BOOST_AUTO_TEST_CASE(a_loop_jumps_only_to_where_another_thread_seeks)
{
    const qa::temporary_file file(counting_floats(700'001));
    auto given = floats_at(file.path());
    given.loop = true;
    const auto source = recording_source::make(given);
    const auto top = gr::make_top_block("seeking");
    const auto sink = qa::tap(*top, source);
    sink->limit = 0;
    top->start();
    for (int jump = 0; jump < 4; ++jump) {
        sink->limit += 500'000;
        source->seek(12'345);
        qa::wait_until([&] { return sink->count == sink->limit; });
    }
    source->set_loop(false);
    sink->limit = SIZE_MAX;
    top->wait();
    const std::vector<float> starts = run_starts(*sink);
    const auto jumps = std::count(starts.begin(), starts.end(), 12'345.0F);
    BOOST_TEST(jumps > 0);
    BOOST_TEST(jumps + std::count(starts.begin(), starts.end(), 0.0F) == starts.size());
}

BOOST_AUTO_TEST_CASE(a_pipe_that_is_written_in_odd_pieces_arrives_whole)
{
    const qa::bytes all = counting_floats(100'000);
    std::array<int, 2> ends{};
    BOOST_REQUIRE_EQUAL(pipe(ends.data()), 0);
    const auto source =
        recording_source::make(floats_at("/proc/self/fd/" + std::to_string(ends[0])));
    const auto top = gr::make_top_block("pipe");
    const auto sink = qa::tap(*top, source);
    top->start();
    for (std::size_t sent = 0; sent < all.size();) {
        const ssize_t written =
            write(ends[1], &all[sent], std::min<std::size_t>(4093, all.size() - sent));
        BOOST_REQUIRE_GT(written, 0);
        sent += written;
    }
    close(ends[1]);
    top->wait();
    close(ends[0]);
    BOOST_CHECK(sink->items == all);
}

BOOST_AUTO_TEST_SUITE_END()
