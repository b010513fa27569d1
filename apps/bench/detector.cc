// SPDX-License-Identifier: GPL-3.0-or-later
#include "averaged_noise.h"
#include "cases.h"
#include "detector/options.h"
#include "detector/tracker.h"

#include <random>

namespace gr::gpudsp::bench {
namespace {

constexpr std::size_t burst_rows = 10;
constexpr std::size_t burst_channels = 20;

/// Noise of 16 averages, with a burst of 13 dB somewhere in each cell of a grid.
struct burst_grid {
    std::size_t channels;
    std::size_t bursts = 0;
    std::vector<float> power;

    burst_grid(std::size_t width, std::size_t pixels, std::size_t cell)
        : channels(width), power(pixels)
    {
        std::mt19937 random(1);
        fill_with_averaged_noise(power, random);
        for (std::size_t row = 0; row + cell <= pixels / channels; row += cell) {
            for (std::size_t low = 0; low + cell <= channels; low += cell, ++bursts) {
                const std::size_t first = (row + random() % (cell / 2)) * channels + low +
                                          random() % (cell / 2);
                for (std::size_t n = 0; n < burst_rows * burst_channels; ++n) {
                    power[first + n / burst_channels * channels + n % burst_channels] *=
                        21;
                }
            }
        }
    }
};

/// Pixels a second, from spectra on the device to signals on the host.
double detection_rate(card& device, const std::string& name, const burst_grid& input)
{
    constexpr std::size_t call_pixels = 1 << 23; // as from a ring
    const std::size_t rows = input.power.size() / input.channels;
    signal_detector::options options;
    options.channels = std::int64_t(input.channels);
    const auto engine = stream::make_engine(
        device.queue(), detector::settings(options).shape, call_pixels / input.channels);
    const stream::device_array<float> in(device.queue(), input.power);
    std::size_t found = 0;
    detector::tracker signals(int(input.channels),
                              [&found](const auto& /*seen*/) { ++found; });
    const double seconds = device.seconds([&] {
        found = 0;
        engine->restart();
        for (std::size_t done = 0; engine->backlog() > 0 || done < rows;) {
            const std::size_t count =
                std::min(engine->input_limit(SIZE_MAX), rows - done);
            auto* first = reinterpret_cast<std::byte*>(in.data() + done * input.channels);
            const stream::progress step = engine->process({ first }, count, {});
            device.queue().finish();
            engine->take_reports(step.produced,
                                 [&](const auto& tile) { signals.add(tile); });
            if (step.produced == 0 && !engine->can_flush()) {
                break;
            }
            if (step.produced == 0) {
                engine->flush();
            }
            done += step.consumed;
        }
    });
    require_close(name, std::abs(double(found) / double(input.bursts) - 1), 0.01);
    return double(input.power.size()) / seconds;
}

void detector_cases(card& device, report& results)
{
    const auto add = [&results](card& on,
                                const std::string& name,
                                std::size_t channels,
                                std::size_t pixels,
                                std::size_t cell) {
        if (results.wants(name)) {
            results.add({ name,
                          detection_rate(on, name, { channels, pixels, cell }),
                          "memory limit",
                          on.copy_rate() / sizeof(float) });
        }
    };
    if (device.is_gpu()) {
        add(device, "detector/1024", 1024, case_samples, 512);
        add(device, "detector/32768", 32768, case_samples, 512);
        add(device, "detector/1024/busy", 1024, case_samples, 64);
    }
    card host("cpu");
    add(host, "cpu/detector", 1024, case_samples / 8, 512);
}

const cases of_detector(detector_cases);

} // namespace
} // namespace gr::gpudsp::bench
