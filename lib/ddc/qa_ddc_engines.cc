// SPDX-License-Identifier: GPL-3.0-or-later
// Every kernel of the tuner against the definition, on noise that is cut at random
// places.

#include "ddc/options.h"
#include "ddc/reference.h"
#include "stream/qa_array_support.h"

namespace gr::gpudsp::ddc {
namespace {

using exact = std::complex<double>;

tuner_options bank_of(const std::string& device,
                      double samp_rate,
                      double out_rate,
                      std::size_t channels,
                      qa::random_source& random)
{
    tuner_options given;
    given.device = device;
    given.samp_rate = samp_rate;
    given.out_rate = out_rate;
    std::uniform_real_distribution<double> band(-samp_rate / 2, samp_rate / 2);
    given.frequencies = { samp_rate / 2, -0.01 * std::min(out_rate, samp_rate) };
    while (given.frequencies.size() < channels) {
        given.frequencies.push_back(band(random));
    }
    given.frequencies.resize(channels);
    return given;
}

/// Compares the first and last outputs, those at the blocks' seams, and some others.
void check(const tuner_options& given, double blocks, qa::random_source& random)
{
    const layout shape = settings(given).shape;
    BOOST_TEST_INFO_SCOPE(given.samp_rate << " to " << given.out_rate << " by "
                                          << shape.cut.size << " and " << shape.cut.bins);
    const auto length = std::size_t(blocks * shape.cut.hop);
    const std::vector<gr_complex> samples = qa::noise(random, length);
    const auto* start = reinterpret_cast<const std::byte*>(samples.data());
    const std::vector<qa::bytes> ports =
        qa::run_on_arrays(*tuner::make(given),
                          { { start, start + length * sizeof(gr_complex) } },
                          3,
                          random);
    const std::size_t width = shape.streams ? 1 : shape.channels();
    const std::size_t rows = shape.rate().output_at(length);
    BOOST_REQUIRE_EQUAL(ports.back().size(), rows * width * sizeof(gr_complex));

    const std::size_t seam = shape.rate().output_at(shape.cut.hop);
    std::vector<std::size_t> tried = { 0, rows - 1, seam % rows, (seam + 1) % rows };
    while (tried.size() < std::clamp<std::size_t>(200'000 / shape.cut.guard, 6, 60)) {
        tried.push_back(qa::uniform(random, 0, rows - 1));
    }
    std::vector<gr_complex> actual;
    std::vector<exact> expected;
    for (const std::size_t row : tried) {
        const std::size_t k =
            (shape.channels() - 1 + 7 * actual.size()) % shape.channels();
        const reference_channel channel{ static_cast<long double>(given.frequencies[k]) /
                                             given.samp_rate,
                                         shape.filters[k].bandwidth / given.samp_rate,
                                         shape.filters[k].transition / given.samp_rate };
        expected.push_back(channel.at(static_cast<long double>(row) *
                                          shape.cut.decimation / shape.cut.interpolation,
                                      std::int64_t(length),
                                      [&](std::size_t first, std::size_t count) {
                                          return std::vector<exact>(
                                              &samples[first], &samples[first] + count);
                                      }));
        const auto* port = reinterpret_cast<const gr_complex*>(ports[k / width].data());
        actual.push_back(port[row * width + k % width]);
    }
    BOOST_TEST(qa::relative_error(actual, expected) <= 1e-4);
}

} // namespace

BOOST_AUTO_TEST_SUITE(ddc_engines)

GPUDSP_TEST_ON_DEVICES(each_kind_of_ratio)
{
    qa::random_source random(1);
    for (const auto& [samp_rate, out_rate] : std::vector<std::pair<double, double>>{
             { 1e6, 1e6 },
             { 16e6, 1e6 },
             { 2.048e6, 48e3 },
             { 2.4e6, 44.1e3 },
             { 2359296, 250e3 }, // its transform is longer than its hop may be
             { 61.44e6, 12.5e3 },
             { 1e6, 1e6 / 101 },
             { 48e3, 37e3 },
             { 44.1e3, 48e3 },
             { 8e3, 192e3 },
             { 1, 0.25 },
             { 1, 7.0 / 3 } }) {
        tuner_options given = bank_of(device, samp_rate, out_rate, 19, random);
        check(given, 3.4, random);
        given.output = channel_output::streams;
        given.frequencies.resize(2);
        check(given, 0.7, random);
    }
}

GPUDSP_TEST_ON_DEVICES(every_inverse_size)
{
    qa::random_source random(2);
    for (double transition = 0.45e6; transition > 2e3; transition /= 2) {
        tuner_options given = bank_of(device, 16e6, 1e6, 35, random);
        given.bandwidth = { 1e5 };
        given.transition = { transition };
        check(given, 2.5, random);
    }
}

GPUDSP_TEST_ON_DEVICES(many_channels_and_many_blocks)
{
    qa::random_source random(3);
    check(bank_of(device, 3.2e6, 12.5e3, 16384, random), 3.2, random);
    check(bank_of(device, 8e6, 1e6, 1, random), device == "cuda" ? 9000 : 300, random);

    tuner_options mixed = bank_of(device, 3.2e6, 50e3, 100, random);
    mixed.bandwidth.emplace();
    while (mixed.bandwidth->size() < 100) {
        mixed.bandwidth->push_back(double(qa::uniform(random, 3000, 35000)));
    }
    check(mixed, 5.5, random);
}

// The stream repeats one stretch, of which the tone makes a whole number of turns. The
// channel's own frequency does not.
GPUDSP_TEST_ON_DEVICES(phase_holds_over_a_long_stream)
{
    constexpr std::int64_t period = 1 << 22;
    constexpr std::int64_t turns = 1'234'567;
    const std::int64_t length = std::int64_t(1) << (device == "cuda" ? 34 : 24);
    tuner_options given;
    given.device = device;
    given.samp_rate = 2.048e6;
    given.out_rate = 48e3;
    const double tone = given.samp_rate * turns / period;
    given.frequencies = { tone - 1234.56789 };
    std::vector<gr_complex> stretch(period);
    for (std::int64_t n = 0; n < period; ++n) {
        stretch[n] = std::polar(1.0, 2 * pi * double(n * turns % period) / period);
    }
    qa::device_with_queue place(device);
    const stream::device_array<gr_complex> in(*place.queue, stretch);
    const stream::device_array<gr_complex> out(*place.queue, period);
    place.queue->finish();
    const tuner::sptr subject = tuner::make(given);
    std::size_t latest = 0;
    for (std::int64_t done = 0; done <= length; done += period) {
        latest = subject->process(
            { in.data() },
            period,
            [&](std::size_t /*items*/) { return std::vector<void*>{ out.data() }; },
            { false, device != "cpu", place.queue->cuda_stream().get() });
    }
    const std::vector<gr_complex> last = stream::fetch(*place.queue, out.data(), latest);
    const std::uint64_t first = subject->items_out() - latest;
    const long double beat = static_cast<long double>(tone) - given.frequencies[0];
    double worst = 0;
    for (std::size_t m = 0; m < latest; ++m) {
        const auto angle = double(2 * pi * std::fmod(beat * (first + m) / 48e3L, 1.0L));
        worst = std::max(worst, std::abs(exact(last[m]) - std::polar(1.0, angle)));
    }
    BOOST_TEST(latest > 90'000U);
    BOOST_TEST(worst <= 1e-4);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::ddc
