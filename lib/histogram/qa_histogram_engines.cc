// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/qa_support.h"
#include "histogram/engine.h"

namespace gr::gpudsp::histogram {
namespace {

void check(const std::string& device, const layout& s, std::size_t outputs)
{
    qa::random_source random(s.channels);
    const std::size_t rows = outputs * s.spectra;
    std::vector<float> power(rows * s.channels);
    std::uniform_real_distribution<float> decibels(-140, 20);
    std::generate(power.begin(), power.end(), [&] {
        return std::pow(10.0F, decibels(random) / 10);
    });
    for (const float odd : { NAN, INFINITY, 0.0F, -1.0F }) {
        power[qa::uniform(random, 0, power.size() - 1)] = odd;
    }

    const std::size_t cells = std::size_t(s.levels) * s.columns;
    std::vector<float> expected(outputs * cells);
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::int64_t column = 0; column < s.columns; ++column) {
            const float* first = &power[row * s.channels + s.first];
            double db = NAN;
            std::int64_t channel = column * s.span / s.columns;
            do {
                db = std::fmax(db, 10 * std::log10(double(first[channel])));
            } while (++channel < (column + 1) * s.span / s.columns);
            const double level =
                std::floor((db - s.min_db) / (s.max_db - s.min_db) * s.levels);
            if (!std::isnan(level)) {
                ++expected[row / s.spectra * cells +
                           std::size_t(std::clamp(level, 0.0, s.levels - 1.0)) *
                               s.columns +
                           column];
            }
        }
    }
    for (float& count : expected) {
        count /= float(s.spectra);
    }

    const qa::device_with_queue place(device);
    const auto engine = stream::make_engine(*place.queue, s);
    const stream::device_array<float> in(*place.queue, power);
    const stream::device_array<float> out(*place.queue, expected.size());
    for (stream::progress done; done.consumed < rows;) {
        done += engine->process(
            { reinterpret_cast<std::byte*>(in.data() + done.consumed * s.channels) },
            qa::uniform(random, 1, std::min(rows - done.consumed, 3 * s.spectra)),
            { reinterpret_cast<std::byte*>(out.data() + done.produced * cells) });
    }
    BOOST_CHECK(stream::fetch(*place.queue, out.data(), expected.size()) == expected);
}

} // namespace

BOOST_AUTO_TEST_SUITE(histogram_engines)

GPUDSP_TEST_ON_DEVICES(every_count_is_exact)
{
    check(device, { 1, 1, 1, 0, 1, -120, 0, 1 }, 9);
    check(device, { 1024, 1024, 256, 0, 1024, -120, 0, 50 }, 7);
    check(device, { 1000, 77, 100, 0, 1000, -100.5, -3, 1 }, 40);
    check(device, { 20000, 33, 64, 11, 19000, -10, 30, 13 }, 5);
    check(device, { 500, 200, 1000, 100, 37, -60, -59, 21 }, 5);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::histogram
