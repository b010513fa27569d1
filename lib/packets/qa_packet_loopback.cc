// SPDX-License-Identifier: GPL-3.0-or-later
// The sender into the source, over a socket.

#include "packets/sender.h"
#include "stream/qa_flowgraph_support.h"

#include <gr-gpudsp/packet_source.h>

using namespace gr::gpudsp;

BOOST_AUTO_TEST_SUITE(packet_loopback)

BOOST_AUTO_TEST_CASE(every_depth_comes_back)
{
    constexpr std::size_t samples = 4000;
    for (int bits = 4; bits <= 16; ++bits) {
        BOOST_TEST_INFO_SCOPE(bits << " bits");
        qa::random_source random(bits);
        std::vector<float> parts(2 * samples);
        for (float& part : parts) {
            part =
                float(qa::uniform(random, 0, (1 << bits) - 1)) / float(1 << (bits - 1)) -
                1;
        }
        const auto* start = reinterpret_cast<const std::byte*>(parts.data());
        const qa::bytes sent(start, start + samples * sizeof(gr_complex));

        packet_source::options listening;
        listening.address = "udp://127.0.0.1:0";
        listening.format = "ci" + std::to_string(bits);
        listening.output = sample_type::cf32;
        listening.buffer_bytes = 0;
        const packet_source::sptr source = packet_source::make(listening);
        packets::sender_options sending;
        sending.address = "udp://127.0.0.1:" + std::to_string(*source->port());
        sending.rate = 1e6;
        sending.bits = bits;
        const packets::sender::sptr sender = packets::sender::make(sending);

        const auto top = gr::make_top_block("loopback");
        top->connect(
            gnuradio::make_block_sptr<qa::feed>(sizeof(gr_complex), sent), 0, sender, 0);
        const auto sink = qa::tap(*top, source);
        top->start();
        qa::wait_until(
            [&] { return sink->count >= samples || source->dropped_packets() > 0; });
        BOOST_TEST(source->samp_rate().value_or(0) == 1e6);
        top->stop();
        top->wait();
        BOOST_TEST((sink->items == sent));
        BOOST_TEST(source->error() + sender->error() == "");
    }
}

BOOST_AUTO_TEST_SUITE_END()
