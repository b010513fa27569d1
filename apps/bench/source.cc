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

/// The seconds that a source takes to give all of `contents` to a null sink.
double
run_once(const std::string& name, const gr::block_sptr& source, const noise& contents)
{
    const auto graph = gr::make_top_block("source");
    graph->connect(source, 0, gr::blocks::null_sink::make(sizeof(gr_complex)), 0);
    const double start = now();
    graph->run();
    const double seconds = now() - start;

    // The ring, which is mapped twice, still holds the end of the file.
    const gr::buffer_sptr ring = source->detail()->output(0);
    const std::size_t tail = ring->bufsize() * sizeof(gr_complex);
    const bool right = source->nitems_written(0) == contents.size() &&
                       std::memcmp(ring->write_pointer(),
                                   &*(contents.bytes().end() - std::ptrdiff_t(tail)),
                                   tail) == 0;
    require_close(name, right ? 0 : 1, 0);
    return seconds;
}

void source_case(card& /*device*/, report& results)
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
        ours[n] = run_once(name, recording_source::make(options), contents);
        stock[n] = run_once(
            name,
            gr::blocks::file_source::make(sizeof(gr_complex), options.path.c_str()),
            contents);
    }
    const auto samples = double(contents.size());
    results.add({ name, samples / median(ours), "file_source", samples / median(stock) });
}

const cases of_source(source_case);

} // namespace
} // namespace gr::gpudsp::bench
