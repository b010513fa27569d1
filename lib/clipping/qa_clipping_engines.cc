// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/engine.h"
#include "common/qa_support.h"

namespace gr::gpudsp::clipping {
namespace {

/// Holds the engine to counts by a rule on the stored numbers, over runs of `run`.
template <typename Stored, typename Make, typename Rule>
void check_counts(const std::string& device,
                  gr::gpudsp::sample_type type,
                  std::size_t run,
                  Make make,
                  Rule codes_from_limit)
{
    qa::random_source random(run);
    std::vector<Stored> samples(5 * run);
    std::vector<std::uint32_t> expected(5 * 3);
    for (std::size_t n = 0; n < samples.size(); ++n) {
        samples[n] = make(random);
        const int codes = codes_from_limit(samples[n]);
        expected[n / run * 3] += 1;
        expected[n / run * 3 + 1] += codes == 0;
        expected[n / run * 3 + 2] += codes == 1 || codes == 2;
    }
    qa::device_with_queue place(device);
    const auto engine = stream::make_engine(*place.queue, layout{ type, run });
    const auto actual =
        qa::stream_through<std::uint32_t>(place, *engine, samples, 1, 3, 2 * run, random);
    BOOST_TEST(actual[0] == expected, boost::test_tools::per_element());
}

} // namespace

BOOST_AUTO_TEST_SUITE(clipping_engines)

GPUDSP_TEST_ON_DEVICES(every_count_is_exact)
{
    using bytes = std::array<std::uint8_t, 2>;
    for (const std::size_t run : { 1, 33, 4096, 70'001 }) {
        check_counts<bytes>(
            device,
            sample_type::cu8,
            run,
            [](auto& random) {
                return bytes{ std::uint8_t(random()), std::uint8_t(random()) };
            },
            [](bytes pair) {
                return std::min<int>({ pair[0], pair[1], 255 - pair[0], 255 - pair[1] });
            });
        // Lone codes near either limit, in a stream that is otherwise quiet.
        check_counts<std::int8_t>(
            device,
            sample_type::ri8,
            run,
            [](auto& random) {
                return std::int8_t(random() % 2000 == 0 ? 123 + random() % 11 : 0);
            },
            [](int value) { return std::max(127 - std::abs(value), 0); });
        check_counts<std::int16_t>(
            device,
            sample_type::ri16,
            run,
            [](auto& random) { return std::int16_t(random()); },
            [](int value) { return std::max(127 - std::abs(value) / 256, 0); });
        // I is a code of 8 bits or beyond them, and Q is either nothing or a half.
        check_counts<std::complex<float>>(
            device,
            sample_type::cf32,
            run,
            [](auto& random) {
                return std::complex<float>(float(120 + random() % 12) / -128,
                                           float(random() % 2) / 2);
            },
            [](std::complex<float> value) {
                const int code = int(-128 * value.real());
                const bool is_cut = value.imag() > 0 && code <= 128;
                return code < 127 ? 127 - code : is_cut ? 0 : -1;
            });
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::clipping
