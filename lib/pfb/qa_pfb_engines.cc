// SPDX-License-Identifier: GPL-3.0-or-later
// Every kernel of the channelizer against the formula, cut at random places.

#include "common/qa_support.h"
#include "common/size_classes.h"
#include "pfb/engine.h"

#include <numeric>

namespace gr::gpudsp::pfb {
namespace {

using exact = std::complex<double>;

struct trial {
    std::size_t channels;
    std::size_t decimation;
    std::size_t taps;
    std::size_t rows;
    bool complex_taps = false;
    std::vector<int> map = {}; ///< all channels if empty
    bool streams = false;
    std::size_t batch = 1;
};

/// Output `row` of one channel: mix, filter, decimate, and turn by the in-tree phase.
exact formula(const trial& t,
              const std::vector<exact>& roots,
              const std::vector<exact>& taps,
              const exact* samples,
              std::size_t channel,
              std::size_t row)
{
    const std::size_t newest = (row + 1) * t.decimation - 1;
    exact sum;
    for (std::size_t l = 0; l < taps.size() && l <= newest; ++l) {
        sum += taps[l] * samples[newest - l] * roots[channel * (newest - l) % t.channels];
    }
    return sum * roots[channel * (t.decimation + 1) % t.channels];
}

template <typename Real = float>
void check(const std::string& device, trial t)
{
    using point = std::complex<Real>;
    BOOST_TEST_INFO_SCOPE("M=" << t.channels << " D=" << t.decimation << " L=" << t.taps);
    qa::random_source random(t.channels * t.decimation + t.taps);
    if (t.map.empty()) {
        t.map.resize(t.channels);
        std::iota(t.map.begin(), t.map.end(), 0);
    }
    std::vector<exact> taps;
    for (const point tap : qa::noise<Real>(random, t.taps)) {
        taps.emplace_back(tap.real(), t.complex_taps ? tap.imag() : 0);
    }
    const bool wide = std::is_same_v<Real, double>;
    const layout shape{ wide ? sample_type::cf64 : sample_type::cf32,
                        t.channels,
                        t.decimation,
                        t.batch,
                        t.map.size(),
                        t.streams };
    qa::device_with_queue place(device);
    const auto engine = stream::make_engine(*place.queue, shape);
    engine->set_taps({ taps, wide });
    engine->set_map(t.map);

    const std::size_t length = (t.rows + 1) * t.decimation - 1;
    const auto input = qa::noise<Real>(random, t.batch * length);
    const std::size_t item = t.streams ? 1 : shape.width;
    const auto ports = qa::stream_through<point>(
        place, *engine, input, shape.output_ports(), item, length, random, t.batch);
    BOOST_REQUIRE_EQUAL(ports.back().size(), t.rows * item);

    // A wrong column spoils a whole row, and a wrong slot a whole channel. So every row
    // and every channel is tried, but not every pair.
    std::vector<exact> roots;
    for (std::size_t n = 0; n < t.channels; ++n) {
        roots.push_back(std::polar(1.0, -2 * pi * double(n) / double(t.channels)));
    }
    const std::vector<exact> samples(input.begin(), input.end());
    std::vector<point> actual;
    std::vector<exact> expected;
    const std::size_t entries = std::min(shape.width, (std::size_t(1) << 22) / t.taps);
    for (std::size_t port = 0; port < t.batch; ++port) {
        for (std::size_t n = 0; n < std::max(t.rows, entries); ++n) {
            const std::size_t row = n % t.rows;
            const std::size_t entry = n * 7919 % shape.width;
            actual.push_back(t.streams ? ports[port * shape.width + entry][row]
                                       : ports[port][row * shape.width + entry]);
            expected.push_back(
                formula(t, roots, taps, &samples[port * length], t.map[entry], row));
        }
    }
    BOOST_TEST(qa::relative_error(actual, expected) <= (wide ? 1e-12 : 2e-6));
}

} // namespace

BOOST_AUTO_TEST_SUITE(pfb_engines)

GPUDSP_TEST_ON_DEVICES(every_radix_and_fixed_size)
{
    for (const std::size_t channels : { 2,    3,    4,    5,   6,    7,    8,    9,
                                        10,   11,   12,   13,  14,   15,   16,   20,
                                        64,   128,  143,  256, 512,  1000, 1024, 2048,
                                        2187, 3600, 4096, 17,  1021, 8192 }) {
        check(device, { channels, channels, 17 * channels, 45 + 20000 / channels });
    }
}

GPUDSP_TEST_ON_DEVICES(random_sizes_of_each_class)
{
    qa::random_source random(1);
    for (const size_class& kind : { size_class{ 64, 4096, 13 },
                                    size_class{ 17, 2000, 0 },
                                    size_class{ 4096, 65536, 7 } }) {
        for (int n = 0; n < qa::sizes_to_try(device); ++n) {
            const std::size_t channels = kind.draw(random);
            const std::size_t decimation =
                n % 4 == 1 ? qa::uniform(random, channels / 2, channels)
                           : channels / (1 + n % 2);
            check(device,
                  { channels,
                    decimation,
                    qa::uniform(random, 3 * channels, 9 * channels),
                    31,
                    n % 3 == 2,
                    {},
                    false,
                    1U + n / 4 });
        }
    }
}

GPUDSP_TEST_ON_DEVICES(large_banks)
{
    for (std::size_t channels = 2048; channels <= 65536; channels *= 2) {
        check(device, { channels, channels, 4 * channels - 3, 29 });
        check(device,
              { channels,
                channels / 2,
                3 * channels,
                110,
                false,
                { 5, int(channels) - 1, 0 },
                true,
                2 });
        check(device, { channels, channels - 1, 3 * channels, 15 });
        check(device, { channels, 1, channels, 15 });
    }
}

GPUDSP_TEST_ON_DEVICES(oversampling)
{
    check(device, { 10, 5, 170, 3000 });
    check(device, { 64, 48, 64 * 17, 700 });
    check(device, { 64, 47, 64 * 17, 300 });
    check(device, { 12, 7, 12 * 20 + 5, 3000 });
    check(device, { 16, 1, 100, 3000 });
    check(device, { 128, 8, 1000, 3000 });
    check(device, { 1024, 512, 1024 * 17, 300 });
    check(device, { 34, 17, 600, 500 });
    check(device, { 19, 4, 600, 3000 });
}

GPUDSP_TEST_ON_DEVICES(filter_lengths)
{
    for (const std::size_t taps : { 1, 5, 8, 9, 49, 135, 137, 264, 1600, 4097 }) {
        check(device, { 8, 8, taps, 1500 });
        check(device, { 8, 6, taps, 1500 });
    }
    check(device, { 64, 64, 3, 200 });
    check(device, { 2, 2, 12001, 7000 });
}

GPUDSP_TEST_ON_DEVICES(complex_taps_and_double_precision)
{
    for (const std::size_t channels : { 6, 23, 64, 1024, 2048, 4096 }) {
        const std::size_t rows = 60 + 9000 / channels;
        check(device, { channels, channels / 2, 9 * channels - 1, rows, true });
        check<double>(device, { channels, channels, 9 * channels - 1, rows });
        check<double>(device, { channels, channels / 2, 3 * channels, rows, true });
    }
}

GPUDSP_TEST_ON_DEVICES(maps_streams_and_batches)
{
    for (const std::size_t channels : { 12, 31, 256, 2048 }) {
        const std::vector<int> map = { int(channels) - 1, 3, 3, 0, 7 };
        for (const bool streams : { false, true }) {
            check(device,
                  { channels, channels / 2, 5 * channels, 200, false, map, streams, 3 });
        }
        check(device, { channels, channels, 5 * channels, 100, false, {}, false, 2 });
    }
    check(device, { 4, 4, 20, 999, false, std::vector(700, 2) });
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::pfb
