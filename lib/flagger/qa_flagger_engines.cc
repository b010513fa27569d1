// SPDX-License-Identifier: GPL-3.0-or-later
// The Python tests hold the engines to the NumPy reference. These hold any device to the
// CPU at awkward shapes, and the rank operator to its definition.

#include "common/qa_support.h"
#include "flagger/options.h"

#include <numeric>

namespace gr::gpudsp::flagger {
namespace {

using mask = std::vector<std::uint8_t>;

/// Noise with patches of interference, dips, and a few invalid pixels.
std::vector<float> scene(std::size_t rows, std::size_t channels)
{
    qa::random_source random(rows);
    std::gamma_distribution<float> noise(4, 0.25F);
    std::vector<float> power(rows * channels);
    std::generate(power.begin(), power.end(), [&] { return noise(random); });
    for (std::size_t patch = 0; patch <= power.size() / 2000; ++patch) {
        const std::size_t first = qa::uniform(random, 0, power.size() - 1);
        const std::size_t span = qa::uniform(random, 1, patch % 2 == 0 ? 2 : 90);
        const std::size_t duration = qa::uniform(random, 1, patch % 2 == 0 ? 90 : 2);
        const float level = float(qa::uniform(random, 2, 30)) / 4;
        const bool is_dip = patch % 7 >= 5;
        for (std::size_t n = 0; n < span * duration; ++n) {
            float& pixel = power[(first + n / span * channels + n % span) % power.size()];
            pixel = is_dip ? pixel / 16 : pixel + level;
        }
        power[qa::uniform(random, 0, power.size() - 1)] = patch % 2 == 0 ? NAN : 0;
    }
    return power;
}

/// Drains the engine `room` spectra at a time.
mask flag(const std::string& device,
          const rfi_flagger::options& options,
          const std::vector<float>& power,
          std::size_t room)
{
    const qa::device_with_queue place(device);
    const std::size_t channels = options.channels;
    const std::size_t rows = power.size() / channels;
    const settings checked(options);
    const auto engine =
        stream::make_engine(*place.queue, checked.shape, checked.tune, 3 * options.block);
    const stream::device_array<float> in(*place.queue, power);
    const stream::device_array<std::byte> out(*place.queue, 5 * room * channels);
    place.queue->finish();
    mask flags;
    for (std::size_t first = 0; flags.size() < power.size(); engine->flush()) {
        const stream::progress done = engine->process(
            { reinterpret_cast<std::byte*>(in.data() + first * channels) },
            rows - first,
            { out.data(), 4 * room * channels, room });
        const mask part = stream::fetch(*place.queue,
                                        reinterpret_cast<std::uint8_t*>(out.data()) +
                                            4 * room * channels,
                                        room * channels);
        std::copy_n(part.begin(), done.produced * channels, std::back_inserter(flags));
        first += done.consumed;
    }
    return flags;
}

/// Adds to `grown` every run of one line of which at least 1 - eta is flagged.
void grow_line(const mask& found,
               mask& grown,
               std::size_t first,
               std::size_t stride,
               std::size_t length,
               double eta)
{
    for (std::size_t begin = 0; begin < length; ++begin) {
        double count = 0;
        for (std::size_t end = begin, done = begin; end < length; ++end) {
            count += found[first + end * stride];
            for (; count >= (1 - eta) * double(end - begin + 1) && done <= end; ++done) {
                grown[first + done * stride] = 1;
            }
        }
    }
}

} // namespace

BOOST_AUTO_TEST_SUITE(flagger_engines)

GPUDSP_TEST_ON_DEVICES(batches_and_room_leave_the_mask_as_it_is)
{
    for (const auto& [rows, channels, block] : { std::tuple(1, 16, 16),
                                                 { 333, 17, 16 },
                                                 { 1500, 100, 101 },
                                                 { 1100, 1024, 256 },
                                                 { 70, 5003, 32 } }) {
        rfi_flagger::options options;
        options.channels = channels;
        options.block = block;
        options.windows = block == 32 ? 9 : 7;
        options.protect = { { 3, 5 } };
        options.transients = block == 101;
        options.zero_is_data = block == 32;
        const std::vector<float> power = scene(rows, channels);
        const mask expected = flag("cpu", options, power, rows);
        const mask actual = flag(device, options, power, 77);
        const std::size_t different = std::inner_product(actual.begin(),
                                                         actual.end(),
                                                         expected.begin(),
                                                         0,
                                                         std::plus(),
                                                         std::not_equal_to());
        BOOST_TEST(different <= power.size() / 10000,
                   rows << " x " << channels << ": " << different << " differ");
        BOOST_TEST(std::count(actual.begin(), actual.end(), 1) > 0);
    }
}

GPUDSP_TEST_ON_DEVICES(the_rank_operator_meets_its_definition)
{
    constexpr std::size_t rows = 230;
    constexpr std::size_t channels = 150;
    std::vector<float> power = scene(rows, channels);
    std::replace_if(
        power.begin(), power.end(), [](float p) { return !(p > 0); }, 1);
    rfi_flagger::options options;
    options.channels = channels;
    options.sir = 0;
    const mask found = flag(device, options, power, rows);
    for (const double eta : { 1.0 / 32, 0.25, 0.5, 0.875 }) {
        mask expected = found;
        for (std::size_t channel = 0; channel < channels; ++channel) {
            grow_line(found, expected, channel, channels, rows, eta);
        }
        for (std::size_t row = 0; row < rows; ++row) {
            grow_line(found, expected, row * channels, 1, channels, eta);
        }
        options.sir = eta;
        BOOST_CHECK(expected != found);
        BOOST_CHECK(flag(device, options, power, rows) == expected);
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::flagger
