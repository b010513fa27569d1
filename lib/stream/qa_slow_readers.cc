// SPDX-License-Identifier: GPL-3.0-or-later
// A block goes on while a reader of its output is slow, for as long as the ring has room.

#include "stream/qa_flowgraph_support.h"

using namespace gr::gpudsp;

namespace {

/// A sink that stays within its first call until `writer` has taken `wanted` items.
class lingering_sink final : public gr::sync_block
{
public:
    std::uint64_t taken_meanwhile = 0;

    lingering_sink(welch_psd::sptr writer, std::uint64_t wanted)
        : gr::sync_block("lingering_sink", writer->output_signature(), qa::no_port()),
          d_writer(std::move(writer)),
          d_wanted(wanted)
    {}

    int work(int offered, gr_vector_const_void_star&, gr_vector_void_star&) override
    {
        if (taken_meanwhile == 0) {
            using clock = std::chrono::steady_clock;
            const auto patience = clock::now() + std::chrono::seconds(30);
            qa::wait_until([&] {
                return d_writer->items_in() == d_wanted || clock::now() > patience;
            });
            taken_meanwhile = d_writer->items_in();
        }
        return offered;
    }

private:
    const welch_psd::sptr d_writer;
    const std::uint64_t d_wanted;
};

} // namespace

BOOST_AUTO_TEST_SUITE(slow_readers)

GPUDSP_TEST_ON_DEVICES(calls_that_give_no_output_do_not_wait_for_the_reader)
{
    const qa::watchdog guard;
    constexpr std::size_t samples = 1 << 20;
    auto given = qa::options_of<welch_psd>(qa::on(device));
    given.nperseg = 64;
    given.averages = 2000; // several rings of input
    const auto psd = welch_psd::make(given);
    const auto sink = gnuradio::make_block_sptr<lingering_sink>(psd, samples);
    const auto top = gr::make_top_block("slow_reader");
    top->connect(qa::feed_for(psd, qa::random_floats(1, 2 * samples)), 0, psd, 0);
    top->connect(psd, 0, sink, 0);
    top->run();
    BOOST_TEST(sink->taken_meanwhile == samples);
}

BOOST_AUTO_TEST_SUITE_END()
