// SPDX-License-Identifier: GPL-3.0-or-later
// A slow stream: how soon a spectrum leaves, and what the block costs meanwhile.

#include "cases.h"

#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/sync_block.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/welch_psd.h>

#include <ctime>
#include <thread>

namespace gr::gpudsp::bench {
namespace {

constexpr double samp_rate = 2.4e6;
constexpr std::size_t segment_length = 4096;
constexpr std::size_t segments_each = 16;

double cpu_seconds(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

/// Five seconds of stream in packets of one size, of which the first tenth warm up.
struct schedule {
    std::size_t packet;
    double packet_seconds = double(packet) / samp_rate;
    std::size_t packets = std::size_t(5 / packet_seconds);
    std::size_t warm_packets = packets / 10;
};

/// Gives each packet when it is due, as a radio's driver does.
class radio final : public gr::sync_block, private schedule
{
public:
    explicit radio(const schedule& plan)
        : gr::sync_block("radio",
                         gr::io_signature::make(0, 0, 0),
                         gr::io_signature::make(1, 1, sizeof(gr_complex))),
          schedule(plan)
    {
        set_output_multiple(int(packet));
        arrivals.reserve(packets);
    }

    int work(int /*noutput_items*/,
             gr_vector_const_void_star& /*inputs*/,
             gr_vector_void_star& outputs) override
    {
        const std::size_t sent = arrivals.size();
        if (sent == warm_packets || sent == packets) {
            others_cpu = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) -
                         cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - others_cpu;
        }
        if (sent == packets) {
            return WORK_DONE;
        }
        if (sent > 0) {
            std::this_thread::sleep_for(std::chrono::duration<double>(
                arrivals[0] + double(sent) * packet_seconds - now()));
        }
        arrivals.push_back(now());
        std::memcpy(outputs[0],
                    &d_noise.bytes()[sent % 100 * packet * sizeof(gr_complex)],
                    packet * sizeof(gr_complex));
        return int(packet);
    }

    std::vector<double> arrivals;
    double others_cpu = 0; ///< of all other threads, the driver's too, once warm

private:
    noise d_noise{ sample_type::cf32, 100 * packet };
};

class stopwatch final : public gr::sync_block
{
public:
    stopwatch()
        : gr::sync_block("stopwatch",
                         gr::io_signature::make(1, 1, segment_length * sizeof(float)),
                         gr::io_signature::make(0, 0, 0))
    {}

    int work(int count,
             gr_vector_const_void_star& /*inputs*/,
             gr_vector_void_star& /*outputs*/) override
    {
        arrivals.insert(arrivals.end(), count, now());
        return count;
    }

    std::vector<double> arrivals;
};

void measure(card& device, const std::string& name, const schedule& plan)
{
    const auto [packet, packet_seconds, packets, warm_packets] = plan;
    welch_psd::options options;
    options.nperseg = segment_length;
    options.averages = segments_each;
    options.device = device.name();
    const auto source = gnuradio::make_block_sptr<radio>(plan);
    const auto psd = welch_psd::make(options);
    const auto sink = gnuradio::make_block_sptr<stopwatch>();
    const auto graph = gr::make_top_block("latency");
    graph->connect(source, 0, psd, 0);
    graph->connect(psd, 0, sink, 0);
    graph->run();

    const std::size_t spectra =
        (packets * packet / (segment_length / 2) - 1) / segments_each;
    require_close(
        name + "'s count", std::abs(double(sink->arrivals.size()) - double(spectra)), 0);
    std::vector<double> delays;
    for (std::size_t k = 0; k < spectra; ++k) {
        const std::size_t last_packet =
            (((k + 1) * segments_each + 1) * segment_length / 2 - 1) / packet;
        if (last_packet >= warm_packets) {
            delays.push_back(1e3 * (sink->arrivals[k] - source->arrivals[last_packet]));
        }
    }
    const auto alone = gnuradio::make_block_sptr<radio>(plan);
    graph->disconnect_all();
    graph->connect(alone, 0, gr::blocks::null_sink::make(sizeof(gr_complex)), 0);
    graph->run();

    std::sort(delays.begin(), delays.end());
    const double percent = 100 / (double(packets - warm_packets) * packet_seconds);
    std::printf("%s: median %.2f ms, 99th percentile %.2f ms; %.1f%% of a core, "
                "where a null sink takes %.1f%%\n",
                name.c_str(),
                median(delays),
                delays[delays.size() * 99 / 100],
                percent * source->others_cpu,
                percent * alone->others_cpu);
}

void latency_cases(card& device, report& results)
{
    for (const std::size_t packet : { 2400, 16384 }) {
        if (const std::string name = "latency/" + std::to_string(packet);
            results.wants(name)) {
            measure(device, name, { packet });
        }
    }
}

const cases of_latency(latency_cases);

} // namespace
} // namespace gr::gpudsp::bench
