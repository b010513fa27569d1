// SPDX-License-Identifier: GPL-3.0-or-later
// Both spectrometer engines against the definition, and the block as C++ programs use it.

#include "common/qa_support.h"
#include "common/size_classes.h"
#include "fx/options.h"
#include "stream/qa_flowgraph_support.h"

namespace gr::gpudsp::fx {
namespace {

using products = spectrometer_products;
using spectrum = std::vector<std::complex<double>>;

/// The noise repeats after so many frames, so that the slow reference needs only those.
constexpr std::size_t period = 5;

spectrum frame_of(const std::complex<float>* samples,
                  const std::vector<float>& taps,
                  std::size_t nfft)
{
    spectrum folded(nfft);
    for (std::size_t n = 0; n < taps.size(); ++n) {
        folded[n % nfft] += double(taps[n]) * std::complex<double>(samples[n]);
    }
    return qa::reference_dft(folded);
}

/// Each port's value for one bin of a frame.
spectrum terms_of(const spectrum& x, products kind)
{
    if (kind == products::stokes) {
        const std::complex<double> both = 2.0 * std::conj(x[0]) * x[1];
        return { std::norm(x[0]) + std::norm(x[1]),
                 std::norm(x[0]) - std::norm(x[1]),
                 both.real(),
                 both.imag() };
    }
    spectrum terms;
    for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t j = i; j < (kind == products::cross ? x.size() : i + 1); ++j) {
            terms.push_back(std::conj(x[i]) * x[j]);
        }
    }
    return terms;
}

/// Each port's outputs, for inputs that lie one after the other.
std::vector<spectrum> expected_of(const layout& s,
                                  const psd::window& filter,
                                  const std::vector<std::complex<float>>& input,
                                  std::size_t averages,
                                  std::size_t outputs)
{
    std::vector expected(s.ports(), spectrum(outputs * s.nfft));
    for (std::size_t phase = 0; phase < period; ++phase) {
        std::vector<spectrum> frames;
        for (std::size_t i = 0; i < s.inputs; ++i) {
            frames.push_back(
                frame_of(&input[i * input.size() / s.inputs + phase * s.nfft],
                         filter.values,
                         s.nfft));
        }
        const auto frames_before = [phase](std::size_t end) {
            return (end + period - 1 - phase) / period;
        };
        spectrum x(s.inputs);
        for (std::size_t bin = 0; bin < s.nfft; ++bin) {
            for (std::size_t i = 0; i < s.inputs; ++i) {
                x[i] = frames[i][bin];
            }
            const spectrum terms = terms_of(x, s.products);
            for (std::size_t output = 0; output < outputs; ++output) {
                const double weight = double(frames_before((output + 1) * averages) -
                                             frames_before(output * averages)) /
                                      (double(averages) * filter.sum_of_squares);
                for (std::size_t port = 0; port < terms.size(); ++port) {
                    expected[port][output * s.nfft + bin] += weight * terms[port];
                }
            }
        }
    }
    return expected;
}

/// The stream goes in pieces of up to `most_frames`.
void check_engine(const std::string& device,
                  layout s,
                  std::size_t averages,
                  std::size_t outputs,
                  std::size_t most_frames)
{
    s.shift = false;
    BOOST_TEST_INFO_SCOPE("nfft " << s.nfft << ", " << s.taps << " taps, " << s.inputs
                                  << " inputs, " << s.ports() << " ports, " << averages
                                  << " averages");
    qa::random_source random(s.nfft + averages);
    std::vector<float> taps(s.taps * s.nfft);
    std::generate(taps.begin(), taps.end(), [&] {
        return std::uniform_real_distribution(0.5F, 1.0F)(random);
    });
    const psd::window filter(taps);
    const std::size_t length = (outputs * averages + s.taps - 1) * s.nfft;
    std::vector<std::complex<float>> input;
    for (std::size_t i = 0; i < s.inputs; ++i) {
        const auto cycle = qa::noise(random, period * s.nfft);
        for (std::size_t n = 0; n < length; ++n) {
            input.push_back(cycle[n % cycle.size()]);
        }
    }
    const auto expected = expected_of(s, filter, input, averages, outputs);

    qa::device_with_queue place(device);
    const auto engine = stream::make_engine(*place.queue, s, filter, 1.0);
    engine->set_averages(averages);
    const auto check = [&](auto value) {
        const auto actual = qa::stream_through<decltype(value)>(place,
                                                                *engine,
                                                                input,
                                                                s.ports(),
                                                                s.nfft,
                                                                most_frames * s.nfft,
                                                                random,
                                                                s.inputs);
        for (std::size_t port = 0; port < s.ports(); ++port) {
            BOOST_TEST_INFO("port " << port);
            BOOST_TEST(qa::relative_error(actual[port], expected[port]) <
                       (largest_factor(s.nfft, 7) <= 7 ? 2e-6 : 1e-5));
        }
    };
    s.is_complex() ? check(std::complex<float>()) : check(float());
}

layout
layout_of(std::size_t nfft, std::size_t inputs, products kind, std::size_t taps = 4)
{
    return { sample_type::cf32, nfft, taps, inputs, kind };
}

} // namespace

BOOST_AUTO_TEST_SUITE(fx_engines)

GPUDSP_TEST_ON_DEVICES(each_power_of_two_matches_the_definition)
{
    for (std::size_t nfft = 8; nfft <= 32768; nfft *= 2) {
        check_engine(device, layout_of(nfft, 1, products::power), 11, 3, 30);
        check_engine(device, layout_of(nfft, 2, products::stokes, 5), 11, 3, 30);
    }
}

GPUDSP_TEST_ON_DEVICES(each_count_of_inputs_has_all_its_products)
{
    // On a GPU these take a thread block, a cluster of them, and cuFFT.
    for (std::size_t inputs = 1; inputs <= most_inputs; ++inputs) {
        for (const std::size_t nfft : { 64, 4096, 9 }) {
            check_engine(device, layout_of(nfft, inputs, products::cross), 13, 2, 20);
        }
        check_engine(device, layout_of(256, inputs, products::power), 13, 2, 20);
        check_engine(device, layout_of(9, inputs, products::power), 13, 2, 20);
    }
}

GPUDSP_TEST_ON_DEVICES(random_sizes_of_each_class)
{
    qa::random_source random(1);
    for (const size_class& kind : { sizes::on_chip,
                                    sizes::prime,
                                    size_class{ 2, 100, 100 },
                                    size_class{ 16384, 100'000, 100'000 } }) {
        for (int n = 0; n < qa::sizes_to_try(device); ++n) {
            const auto wanted = products(qa::uniform(random, 0, 2));
            const std::size_t inputs =
                wanted == products::stokes ? 2 : qa::uniform(random, 1, most_inputs);
            const std::size_t taps = qa::uniform(random, 1, 9);
            const std::size_t averages = qa::uniform(random, 3, 9);
            check_engine(device,
                         layout_of(kind.draw(random), inputs, wanted, taps),
                         averages,
                         2,
                         12);
        }
    }
}

GPUDSP_TEST_ON_DEVICES(averages_span_any_number_of_launches)
{
    for (const std::size_t nfft : { 14, 64 }) {
        const layout stokes = layout_of(nfft, 2, products::stokes);
        check_engine(device, stokes, 1, 20'000, 15'000);
        check_engine(device, stokes, 3, 1000, 300);
        check_engine(device, stokes, 1001, 7, 2000);
        check_engine(device, layout_of(nfft, 1, products::power, 32), 50'000, 1, 20'000);
    }
    check_engine(device, layout_of(4096, 1, products::power), 1, 500, 400);
    check_engine(device, layout_of(4096, 8, products::cross), 150, 2, 200);
}

GPUDSP_TEST_ON_DEVICES(a_tone_reads_its_power_in_a_flowgraph)
{
    constexpr std::size_t size = 256;
    constexpr std::size_t bin = 10;
    spectrometer::options options;
    options.nfft = size;
    options.averages = 3;
    options.device = device;
    const auto block = spectrometer::make(options);

    constexpr std::size_t length = 6 * size;
    qa::bytes tone(length * sizeof(gr_complex));
    std::generate_n(
        reinterpret_cast<gr_complex*>(tone.data()), length, [n = 0.0]() mutable {
            return gr_complex(std::polar(1.0, 2 * M_PI * bin * n++ / size));
        });
    const qa::bytes output = qa::run_alone(block, { tone })[0];

    BOOST_REQUIRE_EQUAL(output.size(), size * sizeof(float));
    const auto* density = reinterpret_cast<const float*>(output.data());
    BOOST_CHECK_SMALL(density[size / 2 + bin] * block->rbw() - 1.0, 1e-6);
    BOOST_CHECK_EQUAL(block->frequencies()[size / 2 + bin], double(bin) / size);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::fx
