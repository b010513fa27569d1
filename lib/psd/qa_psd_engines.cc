// SPDX-License-Identifier: GPL-3.0-or-later
// Both PSD engines against the definition, and the block as C++ programs use it.

#include "common/qa_support.h"
#include "common/size_classes.h"
#include "psd/engine.h"

#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/welch_psd.h>

namespace gr::gpudsp::psd {
namespace {

constexpr std::array all_detectors = {
    psd_detector::mean, psd_detector::max, psd_detector::min, psd_detector::kurtosis
};

/// |X|^2 of one Hann-windowed segment.
std::vector<double> segment_power(const std::complex<float>* samples, const layout& shape)
{
    std::vector<std::complex<double>> points(samples, samples + shape.nperseg);
    const auto length = double(shape.nperseg);
    const auto mean = std::accumulate(points.begin(), points.end(), std::complex(0.0));
    const auto time = [length](std::size_t n) { return double(n) - (length - 1) / 2; };
    std::complex<double> moment;
    double squared_times = 0;
    for (std::size_t n = 0; n < shape.nperseg; ++n) {
        moment += time(n) * points[n];
        squared_times += time(n) * time(n);
    }
    for (std::size_t n = 0; n < shape.nperseg; ++n) {
        points[n] -= shape.detrend != psd_detrend::none ? mean / length : 0;
        points[n] -=
            shape.detrend == psd_detrend::linear ? time(n) * moment / squared_times : 0;
        points[n] *= std::pow(std::sin(M_PI * double(n) / length), 2);
    }
    points.resize(shape.nfft);
    std::vector<double> power;
    for (const auto& bin : qa::reference_dft(points)) {
        power.push_back(std::norm(bin));
    }
    return power;
}

/// Streams noise that repeats every few segments, so that the slow reference needs only
/// those, and checks each of the layout's detectors.
void check_engine(const std::string& device,
                  const layout& shape,
                  std::size_t averages,
                  std::size_t outputs,
                  std::size_t largest_step)
{
    constexpr std::size_t period = 3;
    qa::random_source random(shape.nfft + averages);
    const auto cycle = qa::noise(random, period * shape.hop);
    const std::size_t segments = std::max(outputs * averages, period);
    std::vector<std::complex<float>> input((segments - 1) * shape.hop + shape.nperseg);
    for (std::size_t n = 0; n < input.size(); ++n) {
        input[n] = cycle[n % cycle.size()];
    }
    std::array<std::vector<double>, period> power;
    for (std::size_t s = 0; s < period; ++s) {
        power[s] = segment_power(&input[s * shape.hop], shape);
    }

    std::array<std::vector<double>, 4> expected;
    const auto count = double(averages);
    for (std::size_t at = 0; at < outputs * shape.nfft; ++at) {
        double sum = 0;
        double squares = 0;
        double highest = 0;
        double lowest = HUGE_VAL;
        for (std::size_t s = 0; s < averages; ++s) {
            const double p =
                power[(at / shape.nfft * averages + s) % period][at % shape.nfft];
            sum += p;
            squares += p * p;
            highest = std::max(highest, p);
            lowest = std::min(lowest, p);
        }
        expected[0].push_back(sum / count);
        expected[1].push_back(highest);
        expected[2].push_back(lowest);
        expected[3].push_back((count + 1) / (count - 1) *
                              (count * squares / sum / sum - 1));
    }

    qa::device_with_queue place(device);
    const auto engine = stream::make_engine(*place.queue, shape);
    engine->set_averages(averages);
    engine->set_window(window(window_shape::hann, shape.nperseg));
    engine->set_units({ psd_scaling::none, 1, false });
    const std::size_t ports = shape.detectors.size();
    const auto actual = qa::stream_through<float>(
        place, *engine, input, ports, shape.nfft, largest_step, random);
    for (std::size_t port = 0; port < ports; ++port) {
        BOOST_TEST_INFO("nfft " << shape.nfft << ", " << averages << " averages, port "
                                << port << " of " << ports);
        BOOST_TEST(qa::relative_error(actual[port], expected[port]) <
                   (all_detectors[port] == psd_detector::kurtosis ? 1e-4 : 2e-6));
    }
}

layout layout_of(std::size_t nfft, std::size_t detectors)
{
    layout shape;
    shape.nperseg = nfft;
    shape.hop = nfft / 2;
    shape.nfft = nfft;
    shape.detectors.assign(all_detectors.begin(), all_detectors.begin() + detectors);
    shape.shift = false;
    return shape;
}

} // namespace

BOOST_AUTO_TEST_SUITE(psd_engines)

GPUDSP_TEST_ON_DEVICES(random_sizes_of_each_class)
{
    qa::random_source random(1);
    for (const size_class& kind : { sizes::on_chip,
                                    sizes::large,
                                    sizes::prime,
                                    sizes::largest_on_chip,
                                    size_class{ 16, 40000, 40000 } }) {
        for (int n = 0; n < qa::sizes_to_try(device); ++n) {
            layout shape =
                layout_of(kind.draw(random), std::array{ 1, 1, 3, 4 }.at(n % 4));
            shape.nperseg -= n % 2 * qa::uniform(random, 0, shape.nfft / 2);
            shape.hop = qa::uniform(random, shape.nperseg / 4, shape.nperseg + 9);
            shape.detrend = psd_detrend(n % 3);
            check_engine(device, shape, qa::uniform(random, 3, 9), 2, 9 * shape.nfft);
        }
    }
}

GPUDSP_TEST_ON_DEVICES(each_kernel_matches_the_definition)
{
    for (const std::size_t detectors : { 1, 3, 4 }) {
        for (std::size_t nfft = 8; nfft <= 65536; nfft *= 2) {
            check_engine(device, layout_of(nfft, detectors), 11, 3, 30 * nfft);
        }
        check_engine(device, layout_of(1200, detectors), 11, 5, 36'000);
    }
}

GPUDSP_TEST_ON_DEVICES(a_padded_segment_is_summed_in_slices)
{
    for (const auto& [nperseg, nfft] : { std::pair(40, 32768),
                                         { 512, 65536 },
                                         { 3000, 65536 },
                                         { 700, 60000 },
                                         { 30000, 65536 } }) {
        for (const std::size_t detectors : { 1, 4 }) {
            layout shape = layout_of(nfft, detectors);
            shape.nperseg = nperseg;
            shape.hop = nperseg / 2;
            shape.detrend = detectors == 1 ? psd_detrend::linear : psd_detrend::none;
            check_engine(device, shape, 13, 2, 8 * shape.nperseg);
        }
    }
}

GPUDSP_TEST_ON_DEVICES(averages_span_any_number_of_launches)
{
    for (const std::size_t nfft : { 14, 60, 64 }) {
        check_engine(device, layout_of(nfft, 1), 1, 3000, 20'000);
        check_engine(device, layout_of(nfft, 4), 2, 1000, 20'000);
        check_engine(device, layout_of(nfft, 4), 1000, 7, 100'000);
        check_engine(device, layout_of(nfft, 1), 50'000, 1, 1'000'000);
    }
}

GPUDSP_TEST_ON_DEVICES(segments_are_detrended_and_padded)
{
    for (const std::size_t nfft : { 250, 256, 257, 2048, 16384, 40000 }) {
        for (const auto detrend : { psd_detrend::constant, psd_detrend::linear }) {
            layout shape = layout_of(nfft, 1);
            shape.nperseg = nfft - 55;
            shape.hop = 77;
            shape.detrend = detrend;
            check_engine(device, shape, 5, 9, 2000);
        }
    }
}

GPUDSP_TEST_ON_DEVICES(a_unit_tone_reads_one_in_a_flowgraph)
{
    constexpr std::size_t size = 256;
    constexpr std::size_t bin = 10;
    welch_psd::options options;
    options.nperseg = size;
    options.averages = 3;
    options.scaling = psd_scaling::spectrum;
    options.device = device;
    const auto block = welch_psd::make(options);

    std::vector<gr_complex> tone(2 * size);
    for (std::size_t n = 0; n < tone.size(); ++n) {
        tone[n] = gr_complex(std::polar(1.0, 2 * M_PI * double(bin * n) / size));
    }
    const auto graph = gr::make_top_block("tone");
    const auto sink = gr::blocks::vector_sink_f::make(size);
    graph->connect(gr::blocks::vector_source_c::make(tone), 0, block, 0);
    graph->connect(block, 0, sink, 0);
    graph->run();

    BOOST_REQUIRE_EQUAL(sink->data().size(), size);
    BOOST_CHECK_SMALL(sink->data()[size / 2 + bin] - 1.0, 1e-6);
    BOOST_CHECK_EQUAL(block->frequencies()[size / 2 + bin], double(bin) / size);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::psd
