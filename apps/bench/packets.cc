// SPDX-License-Identifier: GPL-3.0-or-later
// Streams of DIFI packets over loopback, into a PSD.

#include "cases.h"
#include "packets/difi.h"
#include "packets/udp.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/packet_source.h>
#include <gr-gpudsp/welch_psd.h>
#ifdef GPUDSP_BENCH_UDP_SOURCE
#include <gnuradio/network/udp_source.h>
#endif

#include <atomic>
#include <future>
#include <numeric>
#include <thread>

namespace gr::gpudsp::bench {
namespace {

constexpr std::size_t large_packet = 8192 + packets::difi_writer::header_bytes;
constexpr std::size_t small_packet = 1472;
constexpr std::size_t ci16_bytes = 4;
constexpr std::size_t packets_in_batch = 32;
constexpr double flat_out_seconds = 3;
const std::string any_local_port = "udp://127.0.0.1:0";

double paced_seconds = 30;

void sleep_seconds(double seconds)
{
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

/// A batch of datagrams, one after the other in memory, for a system call.
struct datagram_batch {
    std::array<iovec, packets_in_batch> places{};
    std::array<mmsghdr, packets_in_batch> messages{};

    mmsghdr* at(std::uint8_t* first, std::size_t bytes)
    {
        for (std::size_t i = 0; i < packets_in_batch; ++i) {
            places[i] = { first + i * bytes, bytes };
            messages[i].msg_hdr = { nullptr, 0, &places[i], 1, nullptr, 0, 0 };
        }
        return messages.data();
    }
};

struct packet_stream {
    std::size_t bytes = large_packet;
    double rate = 0; ///< in samples a second
    bool is_paced = true;
    /// GNU Radio's own header, a counter of 8 bytes, in place of DIFI's.
    bool is_stock = false;

    std::size_t samples() const
    {
        return (bytes - (is_stock ? 8 : packets::difi_writer::header_bytes)) / ci16_bytes;
    }

    /// Sends noise for so long, and returns how many samples.
    std::uint64_t send(int port, double seconds) const
    {
        packets::udp_socket socket("udp://127.0.0.1:" + std::to_string(port), "");
        socket.check(
            connect(socket.descriptor(), socket.address(), socket.address_bytes()) == 0);
        std::vector<std::byte> contents =
            noise(sample_type::ci16, packets_in_batch * bytes / ci16_bytes).bytes();
        auto* first = reinterpret_cast<std::uint8_t*>(contents.data());
        packets::difi_writer writer(0, 16);
        writer.set_rate(rate);
        datagram_batch batch;
        mmsghdr* messages = batch.at(first, bytes);
        std::uint64_t count = 0;
        for (const double start = now(); now() < start + seconds;) {
            // Only those that are due: whole batches would overflow a small socket buffer
            // at any rate.
            const double due =
                is_paced ? (now() - start) * rate / double(samples()) - double(count)
                         : packets_in_batch;
            if (due < 1) {
                sleep_seconds((1 - due) * double(samples()) / rate);
                continue;
            }
            const int ready = int(std::min<double>(due, packets_in_batch));
            for (int i = 0; i < ready; ++i) {
                ++count;
                is_stock ? void(std::memcpy(first + i * bytes, &count, 8))
                         : void(writer.write_header(first + i * bytes, samples()));
            }
            socket.check(sendmmsg(socket.descriptor(), messages, ready, 0) == ready);
        }
        return count * samples();
    }
};

/// A source's PSD, in a flowgraph.
struct watched_source {
    welch_psd::sptr psd;
    gr::blocks::null_sink::sptr sink;

    watched_source(gr::top_block& graph, const card& device, const gr::block_sptr& source)
    {
        welch_psd::options options;
        options.input = sample_type::ci16;
        options.device = device.name();
        options.nperseg = 4096;
        options.averages = 256;
        psd = welch_psd::make(options);
        sink = gr::blocks::null_sink::make(4096 * sizeof(float));
        graph.connect(source, 0, psd, 0);
        graph.connect(psd, 0, sink, 0);
    }

    void wait_for(std::uint64_t samples) const
    {
        for (std::uint64_t before = UINT64_MAX;
             psd->items_in() != before && psd->items_in() < samples;) {
            before = psd->items_in();
            sleep_seconds(0.4);
        }
    }

    /// The noise is uniform, so its density is 2/3.
    void check(const std::string& name) const
    {
        const gr::buffer_sptr ring = sink->detail()->input(0)->buffer();
        const auto* bins = reinterpret_cast<const float*>(ring->base()) +
                           (sink->nitems_read(0) - 1) % ring->bufsize() * 4096;
        require_close(name,
                      std::abs(std::accumulate(bins, bins + 4096, 0.0) / 4096 * 1.5 - 1),
                      0.05);
    }
};

/// The samples a second that arrive, over all streams.
double received_rate(const card& device,
                     const std::string& name,
                     const packet_stream& stream,
                     std::size_t streams)
{
    const double seconds = stream.is_paced ? paced_seconds : flat_out_seconds;
    const auto graph = gr::make_top_block("packets");
    std::vector<packet_source::sptr> sources;
    std::vector<watched_source> watched;
    while (sources.size() < streams) {
        packet_source::options options;
        options.address = any_local_port;
        options.format = "ci16";
        options.rate = stream.rate;
        watched.emplace_back(
            *graph, device, sources.emplace_back(packet_source::make(options)));
    }
    graph->start();
    sleep_seconds(0.3); // for the blocks' threads to pin their rings
    std::vector<std::future<std::uint64_t>> senders;
    for (const packet_source::sptr& source : sources) {
        senders.push_back(std::async(
            std::launch::async, &packet_stream::send, stream, *source->port(), seconds));
    }
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    for (std::size_t i = 0; i < streams; ++i) {
        const std::uint64_t samples = senders[i].get();
        watched[i].wait_for(samples);
        sent += samples;
        received += sources[i]->received_packets() * stream.samples();
    }
    graph->stop();
    graph->wait();
    for (std::size_t i = 0; received == sent && i < streams; ++i) {
        watched[i].check(name);
        require_close(name + "'s gaps",
                      double(sources[i]->lost_samples() + sources[i]->dropped_packets()),
                      0);
    }
    std::printf(
        "%s: %.2f Gbit/s of samples arrived for %g s, and %llu samples were lost\n",
        name.c_str(),
        double(received) * 8 * ci16_bytes / seconds / 1e9,
        seconds,
        static_cast<unsigned long long>(sent - received));
    return double(received) / seconds;
}

/// The same for a loop that only receives into a ring.
double bare_rate(const packet_stream& stream)
{
    packets::udp_socket socket(any_local_port, "");
    if (constexpr int buffer = 64 << 20;
        !socket.try_to_set(SOL_SOCKET, SO_RCVBUFFORCE, buffer)) {
        socket.try_to_set(SOL_SOCKET, SO_RCVBUF, buffer);
    }
    socket.try_to_set(SOL_SOCKET, SO_RCVTIMEO, timeval{ 0, 200'000 });
    socket.listen();
    std::vector<std::uint8_t> ring(32 << 20);
    const std::size_t slots = ring.size() / stream.bytes - packets_in_batch;
    auto sender = std::async(std::launch::async,
                             &packet_stream::send,
                             stream,
                             socket.port(),
                             flat_out_seconds);
    datagram_batch batch;
    std::uint64_t received = 0;
    for (int count = 0; count >= 0; received += std::max(count, 0)) {
        count = recvmmsg(socket.descriptor(),
                         batch.at(&ring[received % slots * stream.bytes], stream.bytes),
                         packets_in_batch,
                         MSG_WAITFORONE,
                         nullptr);
    }
    sender.get();
    return double(received * stream.samples()) / flat_out_seconds;
}

/// The highest of a ladder of rates at which GNU Radio's own source loses nothing.
double stock_rate([[maybe_unused]] const card& device, [[maybe_unused]] std::size_t bytes)
{
#ifdef GPUDSP_BENCH_UDP_SOURCE
    constexpr double seconds = 2;
    for (double rate = 375e6; rate > 1e5; rate /= 2) {
        int port = 0;
        {
            packets::udp_socket probe(any_local_port, "");
            probe.listen();
            port = probe.port();
        }
        const auto graph = gr::make_top_block("stock");
        const auto source = gr::network::udp_source::make(
            ci16_bytes, 1, port, 1, int(bytes), false, false, false);
        // Else the scheduler rests for 250 ms whenever it finds no packet, and its small
        // socket buffer overflows at almost any rate.
        source->set_blkd_input_timer_value(0);
        const watched_source watched(*graph, device, source);
        graph->start();
        sleep_seconds(0.3);
        const packet_stream stream{ bytes, rate, true, true };
        const std::uint64_t sent = stream.send(port, seconds);
        watched.wait_for(sent);
        graph->stop();
        graph->wait();
        if (watched.psd->items_in() >=
            sent - 2 * stream.samples()) { // it may keep the last
            return double(sent) / seconds;
        }
    }
#endif
    return 0;
}

void packet_cases(card& device, report& results)
{
    constexpr double gigabit = 1e9 / 8 / ci16_bytes;
    for (const auto& [name, stream, streams] :
         { std::tuple("packets/1", packet_stream{ large_packet, 12 * gigabit }, 1),
           { "packets/4", packet_stream{ large_packet, 10 * gigabit }, 4 },
           { "packets/1472", packet_stream{ small_packet, 4 * gigabit }, 1 } }) {
        if (results.wants(name)) {
            results.add({ name,
                          received_rate(device, name, stream, streams),
                          "the rate asked for",
                          stream.rate * streams });
        }
    }
    for (const auto& [size, bytes] :
         { std::pair("8k", large_packet), { "1472", small_packet } }) {
        const packet_stream stream{ bytes, 1e9, false };
        const std::string name = std::string("packets/flat-out/") + size;
        if (results.wants(name)) {
            const double rate = received_rate(device, name, stream, 1);
            results.add({ name, rate, "bare recvmmsg", bare_rate(stream) });
            results.add({ name + "/stock",
                          rate,
                          "udp_source, with no loss",
                          stock_rate(device, bytes) });
        }
    }
}

const sweep of_packets("packets",
                       "streams over loopback, for two minutes",
                       packet_cases,
                       [](flags::options_description& known) {
                           known.add_options()("seconds",
                                               flags::value(&paced_seconds),
                                               "of each paced stream; 30 by default");
                       });

} // namespace
} // namespace gr::gpudsp::bench
