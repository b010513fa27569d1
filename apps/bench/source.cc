// SPDX-License-Identifier: GPL-3.0-or-later
#include "cases.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/blocks/file_source.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/buffer.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/recording_source.h>

namespace gr::gpudsp::bench {
namespace {

/// The seconds that a source takes to give a null sink all that is `expected`.
template <typename Bytes>
double
run_once(const std::string& name, const gr::block_sptr& source, const Bytes& expected)
{
    const std::size_t item = source->output_signature()->sizeof_stream_item(0);
    const auto graph = gr::make_top_block("source");
    graph->connect(source, 0, gr::blocks::null_sink::make(item), 0);
    const double start = now();
    graph->run();
    const double seconds = now() - start;

    // The ring, which is mapped twice, still holds the end of the file.
    const gr::buffer_sptr ring = source->detail()->output(0);
    const std::size_t tail = ring->bufsize() * item;
    const bool right = source->nitems_written(0) * item == expected.size() &&
                       std::memcmp(ring->write_pointer(),
                                   &*(expected.end() - std::ptrdiff_t(tail)),
                                   tail) == 0;
    require_close(name, right ? 0 : 1, 0);
    return seconds;
}

void source_file_case(report& results)
{
    const std::string name = "source/file";
    if (!results.wants(name)) {
        return;
    }
    const noise contents(sample_type::cf32, 4 * case_samples);
    const noise_file file(contents);
    recording_source::options options;
    options.path = file.path();
    std::vector<double> ours(5);
    std::vector<double> stock(5);
    for (std::size_t n = 0; n < ours.size(); ++n) {
        ours[n] = run_once(name, recording_source::make(options), contents.bytes());
        stock[n] = run_once(
            name,
            gr::blocks::file_source::make(sizeof(gr_complex), options.path.c_str()),
            contents.bytes());
    }
    const auto samples = double(contents.size());
    results.add({ name, samples / median(ours), "file_source", samples / median(stock) });
}

/// The first of two polarisations of ci8, as in a DADA file. Rates count both.
void polarisation_case(report& results, const std::string& name, bool inverted)
{
    if (!results.wants(name)) {
        return;
    }
    const noise contents(sample_type::ci8, 4 * case_samples);
    const noise_file file(contents);
    const auto* stored = reinterpret_cast<const std::int8_t*>(contents.bytes().data());
    std::vector<std::int8_t> expected(contents.size());
    for (std::size_t n = 0; n < expected.size(); n += 2) {
        const std::int8_t imaginary = stored[2 * n + 1];
        expected[n] = stored[2 * n];
        expected[n + 1] = inverted ? std::int8_t(std::min(-imaginary, 127)) : imaginary;
    }
    recording_source::options raw;
    raw.path = file.path();
    raw.datatype = "ci8";
    recording_source::options pair = raw;
    pair.channels = 2;
    pair.inverted = inverted;
    std::vector<double> ours(5);
    std::vector<double> plain(5);
    for (std::size_t n = 0; n < ours.size(); ++n) {
        ours[n] = run_once(name, recording_source::make(pair), expected);
        plain[n] = run_once(name, recording_source::make(raw), contents.bytes());
    }
    const auto samples = double(contents.size());
    results.add({ name, samples / median(ours), "a raw file", samples / median(plain) });
}

void source_cases(card& /*device*/, report& results)
{
    source_file_case(results);
    polarisation_case(results, "source/polarisation", false);
    polarisation_case(results, "source/polarisation/inverted", true);
}

const cases of_source(source_cases);

} // namespace
} // namespace gr::gpudsp::bench
