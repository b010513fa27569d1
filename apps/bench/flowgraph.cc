// SPDX-License-Identifier: GPL-3.0-or-later
#include "flowgraph.h"

#include "card.h"
#include "common/samples.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/blocks/stream_to_vector.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/sync_block.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/recording_source.h>

#include <ctime>
#include <thread>

namespace gr::gpudsp::bench {
namespace {

constexpr double interval_seconds = 0.1;
constexpr std::size_t warm_intervals = 2;
constexpr std::size_t timed_intervals = 7;

struct mark {
    double time = now();
    double cpu_time = double(std::clock()) / CLOCKS_PER_SEC;
    double samples = 0;

    explicit mark(std::uint64_t given) : samples(double(given)) {}
};

/// The rates between marks.
flowgraph_result rates_of(const std::vector<mark>& marks)
{
    std::vector<double> rates;
    std::vector<double> cpu_rates;
    for (std::size_t i = warm_intervals; i + 1 < marks.size(); ++i) {
        const double samples = marks[i + 1].samples - marks[i].samples;
        rates.push_back(samples / (marks[i + 1].time - marks[i].time));
        cpu_rates.push_back(samples / (marks[i + 1].cpu_time - marks[i].cpu_time));
    }
    if (rates.size() < timed_intervals) {
        throw std::runtime_error("a flowgraph ended early");
    }
    return { median(rates), median(cpu_rates), 0, 0, {}, nullptr };
}

/// Repeats one ring's worth of noise, and times how fast that is taken.
class noise_source final : public gr::sync_block
{
public:
    noise_source(sample_type type,
                 feed how,
                 int item_bytes,
                 std::uint64_t least_samples,
                 std::uint64_t seed = 1)
        : gr::sync_block("noise_source",
                         gr::io_signature::make(0, 0, 0),
                         gr::io_signature::make(1, 1, item_bytes)),
          d_length(item_bytes / sample_bytes(type)),
          d_type(type),
          d_feed(how),
          d_least_samples(least_samples),
          d_seed(seed)
    {}

    bool start() override
    {
        d_noise = std::make_shared<noise>(
            d_type, detail()->output(0)->bufsize() * d_length, d_seed);
        return true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star& /*inputs*/,
             gr_vector_void_star& outputs) override
    {
        const std::uint64_t written = nitems_written(0) * d_length;
        if (d_marks.empty() || now() >= d_marks.back().time + interval_seconds) {
            d_marks.emplace_back(written);
        }
        if (d_marks.size() > warm_intervals + timed_intervals &&
            written >= d_least_samples) {
            return WORK_DONE;
        }
        if (d_feed == feed::once && written >= d_noise->size()) {
            return noutput_items;
        }
        const std::size_t at = written % d_noise->size();
        const std::size_t count =
            std::min<std::size_t>(noutput_items * d_length, d_noise->size() - at);
        const std::size_t item = sample_bytes(d_type);
        std::memcpy(outputs[0], &d_noise->bytes()[at * item], count * item);
        return static_cast<int>(count / d_length);
    }

    const std::vector<mark>& marks() const { return d_marks; }
    std::shared_ptr<const noise> contents() const { return d_noise; }

private:
    std::size_t d_length; ///< samples an item
    sample_type d_type;
    feed d_feed;
    std::uint64_t d_least_samples;
    std::uint64_t d_seed;
    std::shared_ptr<const noise> d_noise;
    std::vector<mark> d_marks;
};

using connector = std::function<void(const gr::basic_block_sptr& source)>;

flowgraph_result run_on_ring(gr::top_block& graph,
                             const std::shared_ptr<noise_source>& source,
                             std::size_t length,
                             const connector& connect)
{
    connect(source);
    graph.run();
    flowgraph_result result = rates_of(source->marks());
    result.samples = source->nitems_written(0) * length;
    result.ring = source->contents();
    return result;
}

flowgraph_result run_on_file(gr::top_block& graph,
                             sample_type type,
                             std::size_t length,
                             const connector& connect)
{
    const auto contents =
        std::make_shared<noise>(type, 1024 * mebibyte / sample_bytes(type));
    const noise_file file(*contents);
    recording_source::options options;
    options.path = file.path();
    options.datatype = name_of(type);
    options.loop = true;
    const auto source = recording_source::make(options);
    if (length > 1) {
        const auto vectors =
            gr::blocks::stream_to_vector::make(sample_bytes(type), length);
        graph.connect(source, 0, vectors, 0);
        connect(vectors);
    } else {
        connect(source);
    }
    graph.start();
    std::vector<mark> marks;
    while (marks.size() <= warm_intervals + timed_intervals) {
        marks.emplace_back(source->nitems_written(0));
        std::this_thread::sleep_for(std::chrono::duration<double>(interval_seconds));
    }
    source->set_loop(false);
    graph.wait();
    flowgraph_result result = rates_of(marks);
    result.samples = source->nitems_written(0);
    result.ring = contents;
    return result;
}

} // namespace

sample_reader flowgraph_result::input() const
{
    return [this](std::uint64_t first, std::size_t count) {
        return ring->values(first, count);
    };
}

void flowgraph_result::require_outputs(const std::string& name,
                                       std::uint64_t expected) const
{
    require_close(name + "'s count", std::abs(double(outputs) - double(expected)), 0);
}

flowgraph_result run_flowgraph(sample_type type,
                               feed how,
                               const std::vector<gr::basic_block_sptr>& chain,
                               const flowgraph_extras& extras)
{
    const int ports = extras.ports;
    const auto graph = gr::make_top_block("bench");
    for (std::size_t n = 1; n < chain.size(); ++n) {
        for (int port = 0; port < ports; ++port) {
            graph->connect(chain[n - 1], port, chain[n], port);
        }
    }
    const int item = chain.back()->output_signature()->sizeof_stream_item(0);
    const auto sink = gr::blocks::null_sink::make(item);
    for (int port = 0; port < ports; ++port) {
        graph->connect(chain.back(), port, sink, port);
    }
    const connector connect = [&](const gr::basic_block_sptr& source) {
        graph->connect(source, 0, chain.front(), 0);
        if (const auto& other = extras.beside) {
            const int other_item = other->output_signature()->sizeof_stream_item(0);
            graph->connect(source, 0, other, 0);
            graph->connect(other, 0, gr::blocks::null_sink::make(other_item), 0);
        }
    };
    const int in_bytes = chain.front()->input_signature()->sizeof_stream_item(0);
    const std::size_t length = in_bytes / sample_bytes(type);
    const gr::basic_block_sptr& front = chain.front();
    for (int port = 1; port < front->input_signature()->min_streams(); ++port) {
        graph->connect(gnuradio::make_block_sptr<noise_source>(
                           type, how, in_bytes, UINT64_MAX, port + 1),
                       0,
                       front,
                       port);
    }
    for (int port = ports; port < front->output_signature()->min_streams(); ++port) {
        const int bytes = front->output_signature()->sizeof_stream_item(port);
        graph->connect(front, port, gr::blocks::null_sink::make(bytes), 0);
    }
    flowgraph_result result;
    if (how == feed::file) {
        result = run_on_file(*graph, type, length, connect);
    } else {
        const auto source = gnuradio::make_block_sptr<noise_source>(
            type, how, in_bytes, extras.least_samples);
        result = run_on_ring(*graph, source, length, connect);
    }
    result.outputs = sink->nitems_read(0);
    // The sink's ring still holds what it read last.
    const gr::buffer_sptr ring = sink->detail()->input(0)->buffer();
    const auto* output = reinterpret_cast<const std::byte*>(ring->base()) +
                         (result.outputs - 1) % ring->bufsize() * item;
    result.last_output.assign(output, output + item);
    return result;
}

void add_with_file(report& results,
                   const std::string& name,
                   const std::string& file_name,
                   const std::function<row(const std::string& name, feed how)>& measure)
{
    for (const auto& [each, how] :
         { std::pair(name, feed::once), { file_name, feed::file } }) {
        if (results.wants(each)) {
            results.add(measure(each, how));
        }
    }
}

} // namespace gr::gpudsp::bench
