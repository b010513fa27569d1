// SPDX-License-Identifier: GPL-3.0-or-later
#include "cases.h"
#include "common/samples.h"
#include "flowgraph.h"
#include "fx/options.h"

#include <gnuradio/blocks/add_blk.h>
#include <gnuradio/blocks/complex_to_mag_squared.h>
#include <gnuradio/blocks/integrate.h>
#include <gnuradio/blocks/multiply_const_v.h>
#include <gnuradio/blocks/skiphead.h>
#include <gnuradio/blocks/stream_to_vector.h>
#include <gnuradio/fft/fft_v.h>
#include <gnuradio/hier_block2.h>
#include <gr-gpudsp/rfi_flagger.h>

namespace gr::gpudsp::bench {
namespace {

using products = spectrometer_products;

spectrometer::options spectrometer_of(std::int64_t nfft,
                                      std::int64_t inputs = 1,
                                      products kind = products::power,
                                      sample_type input = sample_type::cf32)
{
    spectrometer::options given;
    given.nfft = nfft;
    given.inputs = inputs;
    given.products = kind;
    given.input = input;
    return given;
}

/// One bin of one output of each port, by the definition. Input i begins at sample
/// `i * stride` of the reader.
std::vector<std::complex<double>> defined_products(const fx::settings& checked,
                                                   const sample_reader& samples,
                                                   std::size_t stride,
                                                   std::uint64_t output,
                                                   std::size_t bin)
{
    const fx::layout& s = checked.shape;
    const std::vector<float>& taps = checked.filter.values;
    const auto turns = phasors(bin, s.nfft);
    const double scale = (is_real(s.input) ? 2 : 1) /
                         (checked.filter.sum_of_squares * double(checked.averages));
    std::vector<std::complex<double>> means(s.ports());
    for (std::size_t frame = 0; frame < checked.averages; ++frame) {
        std::vector<std::complex<double>> x(s.inputs);
        for (std::size_t i = 0; i < s.inputs; ++i) {
            const auto values = samples(
                i * stride + (output * checked.averages + frame) * s.nfft, taps.size());
            for (std::size_t n = 0; n < taps.size(); ++n) {
                x[i] += double(taps[n]) * values[n] * turns[n % s.nfft];
            }
        }
        auto mean = means.begin();
        if (s.products == products::stokes) {
            const std::complex<double> both = 2.0 * std::conj(x[0]) * x[1];
            for (const double term : { std::norm(x[0]) + std::norm(x[1]),
                                       std::norm(x[0]) - std::norm(x[1]),
                                       both.real(),
                                       both.imag() }) {
                *mean++ += scale * term;
            }
            continue;
        }
        for (std::size_t i = 0; i < s.inputs; ++i) {
            for (std::size_t j = i; j < (s.is_complex() ? s.inputs : i + 1); ++j) {
                *mean++ += scale * std::conj(x[i]) * x[j];
            }
        }
    }
    return means;
}

void spectrometer_on_card(card& device,
                          report& results,
                          const std::string& variant,
                          const spectrometer::options& given)
{
    const std::string name = "spectrometer/" + variant;
    if (!results.wants(name)) {
        return;
    }
    const fx::settings checked(given);
    const fx::layout& s = checked.shape;
    const std::size_t length = case_samples / s.inputs;
    const std::size_t outputs = (length / s.nfft - s.taps + 1) / checked.averages;
    const std::size_t port_bytes = outputs * s.bins() * s.bin_bytes();
    const card::samples& in = device.noise_of(s.input);
    const stream::device_array<std::byte> out(device.queue(), s.ports() * port_bytes);
    const auto engine = stream::make_engine(device.queue(), s, checked.filter, 1.0);
    engine->set_averages(checked.averages);
    const double seconds = device.seconds([&] {
        engine->restart();
        engine->process({ in.device.data(), length * sample_bytes(s.input) },
                        length,
                        { out.data(), port_bytes });
    });

    const std::size_t bin = s.nfft / 3;
    const auto expected = defined_products(
        checked,
        [&](std::uint64_t first, std::size_t count) {
            return in.host.values(first, count);
        },
        length,
        outputs - 1,
        bin);
    const std::size_t place = (outputs - 1) * s.bins() + s.frames().rotation() + bin;
    for (std::size_t port = 0; port < s.ports(); ++port) {
        auto bytes = stream::fetch(device.queue(),
                                   out.data() + port * port_bytes + place * s.bin_bytes(),
                                   s.bin_bytes());
        bytes.resize(sizeof(gr_complex));
        require_close(
            name,
            std::abs((points_of(bytes, false)[0] - expected[port]) / expected[0]),
            1e-5);
    }
    const auto samples = double(length * s.inputs);
    const double bytes =
        samples * double(sample_bytes(s.input)) + double(s.ports() * port_bytes);
    results.add({ name,
                  samples / seconds,
                  "memory limit",
                  samples * device.copy_rate() / bytes });
}

row stokes_into_flagger(card& device, const std::string& name, std::int64_t nfft)
{
    spectrometer::options given =
        spectrometer_of(nfft, 2, products::stokes, sample_type::ri8);
    given.nyquist = false;
    rfi_flagger::options flags;
    flags.channels = nfft / 2;
    flags.device = given.device = device.name();
    const auto stokes = spectrometer::make(given);
    const flowgraph_result run =
        run_flowgraph(given.input, feed::once, { stokes, rfi_flagger::make(flags) });
    run.require_outputs(name, (run.samples / nfft - given.taps + 1) / given.averages);
    require_close(name + "'s upload",
                  std::abs(double(stokes->bytes_uploaded()) - 2 * double(run.samples)),
                  0);

    // Each feed's uniform noise has a one-sided density of 2/3. A few bins may be
    // flagged.
    const auto* bins = reinterpret_cast<const float*>(run.last_output.data());
    double sum = 0;
    for (std::int64_t bin = 0; bin < flags.channels; ++bin) {
        sum += std::isnan(bins[bin]) ? 0 : bins[bin];
    }
    require_close(name, std::abs(sum / double(flags.channels) * 0.75 - 1), 0.05);
    return { name, 2 * run.rate, "pinned upload", device.upload_rate() };
}

/// The same spectra from GNU Radio's own blocks, with a branch for each row of the
/// filter.
gr::basic_block_sptr stock_spectrometer(const fx::settings& checked)
{
    const std::size_t nfft = checked.shape.nfft;
    const int item = int(nfft * sizeof(gr_complex));
    auto all = gr::make_hier_block2("stock",
                                    gr::io_signature::make(1, 1, sizeof(gr_complex)),
                                    gr::io_signature::make(1, 1, item / 2));
    const auto rows = gr::blocks::stream_to_vector::make(sizeof(gr_complex), nfft);
    rows->set_min_output_buffer(long(4 * checked.shape.taps));
    const auto sum = gr::blocks::add_ff::make(2 * nfft);
    all->connect(all->self(), 0, rows, 0);
    for (std::size_t row = 0; row < checked.shape.taps; ++row) {
        std::vector<float> taps(2 * nfft);
        for (std::size_t i = 0; i < taps.size(); ++i) {
            taps[i] = checked.filter.values[row * nfft + i / 2];
        }
        gr::basic_block_sptr from = rows;
        if (row > 0) {
            from = gr::blocks::skiphead::make(item, row);
            all->connect(rows, 0, from, 0);
        }
        const auto product = gr::blocks::multiply_const_vff::make(taps);
        all->connect(from, 0, product, 0);
        all->connect(product, 0, sum, int(row));
    }
    const auto transform = gr::fft::fft_v<gr_complex, true>::make(int(nfft), {}, true);
    const auto power = gr::blocks::complex_to_mag_squared::make(nfft);
    const auto total = gr::blocks::integrate_ff::make(int(checked.averages), nfft);
    all->connect(sum, 0, transform, 0);
    all->connect(transform, 0, power, 0);
    all->connect(power, 0, total, 0);
    all->connect(total, 0, all->self(), 0);
    return all;
}

row spectrometer_on_cpu(const std::string& name)
{
    spectrometer::options given = spectrometer_of(4096);
    given.device = "cpu";
    const fx::settings checked(given);
    const auto rate_of = [&](const gr::basic_block_sptr& block, double scale) {
        const flowgraph_result run = run_flowgraph(given.input, feed::once, { block });
        const std::size_t bin = given.nfft / 3;
        const auto expected =
            defined_products(checked, run.input(), 0, run.outputs - 1, bin);
        const auto* bins = reinterpret_cast<const float*>(run.last_output.data());
        require_close(
            name, std::abs(bins[given.nfft / 2 + bin] * scale / expected[0] - 1.0), 1e-5);
        return run.cpu_rate;
    };
    return { name,
             rate_of(spectrometer::make(given), 1),
             "in-tree blocks, per CPU-second",
             rate_of(stock_spectrometer(checked),
                     1 / (checked.filter.sum_of_squares * double(given.averages))) };
}

void spectrometers_on_card(card& device, report& results)
{
    const auto add = [&](const std::string& variant, const spectrometer::options& given) {
        spectrometer_on_card(device, results, variant, given);
    };
    for (const std::int64_t nfft : { 256, 1000, 1024, 4096, 8192, 16384, 65536 }) {
        add(std::to_string(nfft), spectrometer_of(nfft));
    }
    spectrometer::options given = spectrometer_of(4096);
    given.taps = 16;
    add("16-taps", given);
    given = spectrometer_of(4096);
    given.averages = 1;
    add("1-average", given);
    add("stokes", spectrometer_of(4096, 2, products::stokes));
    add("stokes/ri8", spectrometer_of(4096, 2, products::stokes, sample_type::ri8));
    add("stokes/1024", spectrometer_of(1024, 2, products::stokes));
    add("stokes/8192", spectrometer_of(8192, 2, products::stokes));
    add("stokes/16384", spectrometer_of(16384, 2, products::stokes));
    add("cross/4", spectrometer_of(4096, 4, products::cross));
    add("cross/8", spectrometer_of(4096, 8, products::cross));
    add("cross/8/1024", spectrometer_of(1024, 8, products::cross));
}

void spectrometer_cases(card& device, report& results)
{
    if (device.is_gpu()) {
        spectrometers_on_card(device, results);
        for (const std::int64_t nfft : { 4096, 8192 }) {
            const std::string name = "flowgraph/spectrometer/" + std::to_string(nfft);
            if (results.wants(name)) {
                results.add(stokes_into_flagger(device, name, nfft));
            }
        }
    }
    if (const std::string name = "cpu/spectrometer"; results.wants(name)) {
        results.add(spectrometer_on_cpu(name));
    }
}

const cases of_spectrometer(spectrometer_cases);

} // namespace
} // namespace gr::gpudsp::bench
