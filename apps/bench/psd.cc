// SPDX-License-Identifier: GPL-3.0-or-later
#include "cases.h"
#include "common/samples.h"
#include "cuda/discovery.h"
#include "flowgraph.h"
#include "psd/engine.h"
#include "sizes.h"

#include <gnuradio/blocks/complex_to_mag_squared.h>
#include <gnuradio/blocks/integrate.h>
#include <gnuradio/blocks/stream_to_vector.h>
#include <gnuradio/fft/fft_v.h>
#include <gr-gpudsp/welch_psd.h>

#include <numeric>

namespace gr::gpudsp::bench {
namespace {

constexpr std::size_t stream_nfft = 4096;
constexpr std::size_t stream_averages = 256;
constexpr std::size_t usual_averages = 16;

using input_reader = std::function<std::vector<std::complex<double>>(std::uint64_t)>;

/// Checks one output of density, by the definition: each bin against the noise's level,
/// and one bin exactly. `segment` gives the samples of the output's nth segment.
void check_density(const std::string& name,
                   const float* density,
                   std::size_t nfft,
                   std::size_t averages,
                   const input_reader& segment,
                   bool one_sided = false)
{
    constexpr double noise_density = 2.0 / 3;
    const std::size_t bin = nfft / 3;
    const std::size_t length = segment(0).size();
    auto weights = phasors(bin, nfft);
    for (std::size_t n = 0; n < length; ++n) {
        weights[n] *= std::pow(std::sin(pi * double(n) / double(length)), 2);
    }
    double expected = 0;
    for (std::size_t s = 0; s < averages; ++s) {
        const auto samples = segment(s);
        expected += std::norm(std::inner_product(
            samples.begin(), samples.end(), weights.begin(), std::complex(0.0)));
    }
    expected /= 0.375 * double(length * averages); // Hann's mean square is 3 / 8
    const double actual = one_sided ? density[bin] / 2 : density[nfft / 2 + bin];
    require_close(name, std::abs(actual / expected - 1), 1e-5);

    const std::size_t bins = one_sided ? nfft / 2 : nfft;
    const double level = std::accumulate(density, density + bins, 0.0) / double(bins);
    require_close(name, std::abs(level / noise_density - 1), 0.1);
}

psd::layout half_overlap(std::size_t nfft, sample_type input = sample_type::cf32)
{
    return { input, nfft, nfft - nfft / 2, nfft };
}

/// With no `wanted_averages`, all segments are averaged.
row time_psd(card& device,
             const std::string& name,
             const psd::layout& shape,
             std::optional<std::size_t> wanted_averages,
             std::size_t samples)
{
    const std::size_t nfft = shape.nfft;
    const std::size_t segments = (samples - shape.nperseg) / shape.hop + 1;
    const std::size_t averages = wanted_averages.value_or(segments);
    const std::size_t outputs = segments / averages;
    const std::size_t bins = shape.bins();
    const card::samples& in = device.noise_of(shape.input);
    const stream::device_array<float> out(device.queue(),
                                          shape.detectors.size() * outputs * bins);
    const auto engine = stream::make_engine(device.queue(), shape);
    engine->set_averages(averages);
    engine->set_window(psd::window(window_shape::hann, shape.nperseg));
    const double seconds = device.seconds([&] {
        engine->restart();
        engine->process(
            { in.device.data(), 0 },
            samples,
            { reinterpret_cast<std::byte*>(out.data()), outputs * bins * sizeof(float) });
    });
    const auto last =
        stream::fetch(device.queue(), out.data() + (outputs - 1) * bins, bins);
    const auto segment = [&](std::size_t s) {
        return in.host.values(((outputs - 1) * averages + s) * shape.hop, shape.nperseg);
    };
    check_density(name, last.data(), nfft, averages, segment, is_real(shape.input));
    const double library = device.seconds(device.cufft({ int(nfft) }, false, segments));
    return { name, double(samples) / seconds, "bare cuFFT", double(samples) / library };
}

void on_card(card& device,
             report& results,
             const psd::layout& shape,
             const std::string& variant = "",
             std::optional<std::size_t> wanted_averages = usual_averages)
{
    const std::string name = "psd/" + std::to_string(shape.nfft) + variant;
    if (results.wants(name)) {
        results.add(time_psd(device, name, shape, wanted_averages, case_samples));
    }
}

void variants_on_card(card& device, report& results)
{
    const auto with = [](sample_type input) { return half_overlap(stream_nfft, input); };
    on_card(device, results, with(sample_type::rf32), "/rf32");
    on_card(device, results, with(sample_type::ci8), "/ci8");
    on_card(device, results, with(sample_type::ci16), "/ci16");
    on_card(device, results, with(sample_type::cf64), "/cf64");
    psd::layout shape = half_overlap(stream_nfft);
    on_card(device, results, shape, "/1-average", 1);
    shape.hop = stream_nfft / 4;
    on_card(device, results, shape, "/75-overlap");
    shape = half_overlap(stream_nfft);
    shape.detectors = { psd_detector::mean, psd_detector::max, psd_detector::min };
    on_card(device, results, shape, "/3-detectors");
    shape.detectors.push_back(psd_detector::kurtosis);
    on_card(device, results, shape, "/4-detectors");
    if (const std::string name = "psd/padded"; results.wants(name)) {
        results.add(time_psd(
            device, name, { sample_type::cf32, 512, 256, 65536 }, std::nullopt, 256'000));
    }
}

welch_psd::options stream_options(const std::string& device)
{
    welch_psd::options options;
    options.nperseg = stream_nfft;
    options.averages = stream_averages;
    options.device = device;
    return options;
}

flowgraph_result
run_checked(const std::string& name, const welch_psd::options& options, feed how)
{
    flowgraph_result run =
        run_flowgraph(options.input, how, { welch_psd::make(options) });
    const std::size_t hop = stream_nfft - options.noverlap.value_or(stream_nfft / 2);
    const std::uint64_t outputs =
        ((run.samples - stream_nfft) / hop + 1) / stream_averages;
    run.require_outputs(name, outputs);
    check_density(name,
                  reinterpret_cast<const float*>(run.last_output.data()),
                  stream_nfft,
                  stream_averages,
                  [&](std::size_t s) {
                      return run.ring->values(((outputs - 1) * stream_averages + s) * hop,
                                              stream_nfft);
                  });
    return run;
}

void in_flowgraphs(card& device, report& results)
{
    const auto measure = [&device](sample_type type) {
        return [&device, type](const std::string& name, feed how) {
            welch_psd::options options = stream_options(device.name());
            options.input = type;
            return row{ name,
                        run_checked(name, options, how).rate,
                        "pinned upload",
                        device.upload_rate() / double(sample_bytes(type)) };
        };
    };
    add_with_file(results, "flowgraph/psd", "file/psd", measure(sample_type::cf32));
    add_with_file(
        results, "flowgraph/psd/ci8", "file/psd/ci8", measure(sample_type::ci8));
    if (const std::string name = "flowgraph/psd/writing"; results.wants(name)) {
        results.add(measure(sample_type::cf32)(name, feed::always));
    }
}

row psd_on_cpu(const std::string& name, feed how)
{
    welch_psd::options options = stream_options("cpu");
    options.noverlap = 0;
    const std::vector<gr::basic_block_sptr> in_tree = {
        gr::blocks::stream_to_vector::make(sizeof(gr_complex), stream_nfft),
        gr::fft::fft_v<gr_complex, true>::make(
            stream_nfft, psd::window(window_shape::hann, stream_nfft).values, true),
        gr::blocks::complex_to_mag_squared::make(stream_nfft),
        gr::blocks::integrate_ff::make(stream_averages, stream_nfft),
    };
    return { name,
             run_checked(name, options, how).cpu_rate,
             "in-tree blocks, per CPU-second",
             run_flowgraph(sample_type::cf32, how, in_tree).cpu_rate };
}

/// Prints the most that a block takes on the card, over its detectors and averages.
void card_memory(card& device)
{
    if constexpr (cuda::built) {
        using detector = psd_detector;
        welch_psd::options options = stream_options(device.name());
        std::size_t most = 0;
        for (const auto& detectors :
             { std::vector{ detector::mean },
               { detector::mean, detector::max, detector::min, detector::kurtosis } }) {
            for (const std::int64_t averages : { 2, 256, 0x7fffffff }) {
                options.detectors = detectors;
                options.averages = averages;
                const std::size_t before = cuda::used_bytes(device.queue());
                const auto block = welch_psd::make(options);
                most = std::max(most, cuda::used_bytes(device.queue()) - before);
            }
            std::printf("memory/psd: at most %zu MiB on the card with %zu detector(s)\n",
                        most / mebibyte,
                        detectors.size());
        }
    }
}

void psd_cases(card& device, report& results)
{
    if (device.is_gpu()) {
        for (const std::size_t nfft : { 256,
                                        512,
                                        1024,
                                        2048,
                                        4096,
                                        8192,
                                        16384,
                                        65536,
                                        1 << 20,
                                        1000,
                                        1200,
                                        4099 }) {
            on_card(device, results, half_overlap(nfft));
            on_card(device, results, half_overlap(nfft), "/all", std::nullopt);
        }
        variants_on_card(device, results);
        in_flowgraphs(device, results);
        if (results.wants("memory/psd")) {
            card_memory(device);
        }
    }
    add_with_file(results, "cpu/psd", "file/psd/cpu", psd_on_cpu);
}

const cases of_psd(psd_cases);

} // namespace

sized_job psd_of_any_size()
{
    return { [](stream::queue& work, std::size_t size) {
                stream::make_engine(work, half_overlap(size));
            },
             [](card& device, const std::string& name, std::size_t size) {
                 return time_psd(
                     device, name, half_overlap(size), usual_averages, case_samples);
             } };
}

} // namespace gr::gpudsp::bench
