// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_flowgraph_support.h"

#include <gr-gpudsp/signal_detector.h>

namespace gr::gpudsp::detector {
namespace {

using box = std::array<int, 4>; ///< first row, row after, first channel, channel after

std::vector<box> boxes_in(const std::string& device,
                          const std::vector<float>& power,
                          int channels,
                          double sensitivity = 1)
{
    auto given = qa::options_of<signal_detector>(qa::on(device));
    given.channels = channels;
    given.first_freq = 0.5;
    given.sensitivity = sensitivity;
    const auto subject = signal_detector::make(given);
    const auto* start = reinterpret_cast<const std::byte*>(power.data());
    qa::run_alone(subject, { qa::bytes(start, start + sizeof(float) * power.size()) });
    std::vector<box> found;
    for (const detected_signal& each : subject->take_signals()) {
        if (!each.ongoing) {
            found.push_back({ int(each.start),
                              int(each.start + each.length),
                              int(each.low),
                              int(each.high) });
        }
    }
    std::sort(found.begin(), found.end());
    return found;
}

std::vector<float> averaged_noise(qa::random_source& random, std::size_t pixels)
{
    std::gamma_distribution<float> averaged(16, 1.0F / 16);
    std::vector<float> power(pixels);
    std::generate(power.begin(), power.end(), [&] { return averaged(random); });
    return power;
}

} // namespace

BOOST_AUTO_TEST_SUITE(detector_boxes)

GPUDSP_TEST_ON_DEVICES(clear_boxes_are_exact_at_any_size)
{
    for (const auto& [channels, rows] :
         { std::pair(16, 700), { 100, 333 }, { 4099, 200 }, { 70'001, 45 } }) {
        qa::random_source random(channels);
        std::vector<float> power = averaged_noise(random, std::size_t(channels) * rows);
        const std::vector<box> drawn = {
            { 0, rows, 2, 4 },
            { 5, 30, channels / 2, channels / 2 + 3 },
            { rows - 10, rows, channels - 8, channels - 3 }
        };
        for (const auto& [start, stop, low, high] : drawn) {
            for (int n = 0; n < (stop - start) * (high - low); ++n) {
                power[(start + n / (high - low)) * channels + low + n % (high - low)] *=
                    100;
            }
        }
        BOOST_TEST_INFO(channels << " channels");
        BOOST_TEST((boxes_in(device, power, channels) == drawn));
    }
}

GPUDSP_TEST_ON_DEVICES(any_values_give_boxes_inside_the_stream)
{
    constexpr int channels = 200;
    constexpr int rows = 900;
    const std::array odd = { 0.0F,    -1.0F, NAN,    INFINITY, FLT_MAX,
                             FLT_MIN, 1e30F, 1e-30F, 3.0F,     40.0F };
    for (int seed = 0; seed < 6; ++seed) {
        qa::random_source random(seed);
        std::vector<float> power = averaged_noise(random, std::size_t(channels) * rows);
        for (int patch = 0; patch < 100 << seed; ++patch) {
            const float value = odd[random() % odd.size()];
            const std::size_t step = random() % 2 == 0 ? 1 : channels;
            const std::size_t first = random() % power.size();
            const std::size_t end =
                std::min(first + step * (random() % 300), power.size());
            for (std::size_t n = first; n < end; n += step) {
                power[n] = value;
            }
        }
        const std::vector<box> found =
            boxes_in(device, power, channels, 1 + 10 * (seed % 2));
        BOOST_TEST(!found.empty());
        for (const auto& [start, stop, low, high] : found) {
            BOOST_TEST((0 <= start && start < stop && stop <= rows && 0 <= low &&
                        low < high && high <= channels));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::detector
