// SPDX-License-Identifier: GPL-3.0-or-later
#include "aoflagger.h"
#include "averaged_noise.h"
#include "cases.h"
#include "flagger/options.h"

#include <random>

namespace gr::gpudsp::bench {
namespace {

/// Noise of 16 averages with interference of 3 to 100 sigma on about 6% of it:
/// carriers, bursts across the band, and patches.
struct scene {
    std::size_t channels;
    std::vector<float> power;
    std::vector<bool> truth;

    scene(std::size_t width, std::size_t pixels)
        : channels(width), power(pixels), truth(pixels)
    {
        std::mt19937 random(1);
        fill_with_averaged_noise(power, random);
        const std::size_t rows = pixels / channels;
        const auto add = [&](std::size_t duration, std::size_t span) {
            const std::size_t first = random() % (rows - duration + 1) * channels +
                                      random() % (channels - span + 1);
            const float level = 0.75F * std::pow(33.0F, float(random() % 100) / 100);
            for (std::size_t n = 0; n < duration * span; ++n) {
                const std::size_t at = first + n / span * channels + n % span;
                power[at] += level;
                truth[at] = true;
            }
        };
        for (std::size_t n = 0; n < channels / 50; ++n) {
            add(rows, 1);
        }
        for (std::size_t n = 0; n < rows / 50; ++n) {
            add(1, channels);
        }
        for (std::size_t n = 0; n < pixels / 5000; ++n) {
            add(1 + random() % 20, 1 + random() % 16);
        }
    }
};

/// Pixels a second, with spectra and mask both put out.
double engine_rate(card& device, const std::string& name, const scene& input)
{
    const std::size_t pixels = input.power.size();
    const std::size_t rows = pixels / input.channels;
    rfi_flagger::options options;
    options.channels = std::int64_t(input.channels);
    const flagger::settings checked(options);
    const auto engine =
        stream::make_engine(device.queue(), checked.shape, checked.tune, rows);
    const stream::device_array<float> in(device.queue(), input.power);
    const stream::device_array<std::byte> out(device.queue(), 5 * pixels);
    // The last block waits for more input, and does not count.
    std::size_t produced = 0;
    const double seconds = device.seconds([&] {
        engine->restart();
        engine->forget_reports();
        produced =
            input.channels * engine
                                 ->process({ reinterpret_cast<std::byte*>(in.data()) },
                                           rows,
                                           { out.data(), 4 * pixels })
                                 .produced;
    });

    const auto mask = stream::fetch(device.queue(), out.data() + 4 * pixels, pixels);
    double wrong = 0;
    double interference = 0;
    for (std::size_t n = 0; n < produced; ++n) {
        wrong += (mask[n] != std::byte(0)) != input.truth[n] ? 1 : 0;
        interference += input.truth[n] ? 1 : 0;
    }
    require_close(name, wrong / interference, 0.15);
    return double(produced) / seconds;
}

void flagger_cases(card& device, report& results)
{
    // Each pixel is read, and written with its flag.
    constexpr double pixel_bytes = 9;
    const auto on_card =
        [&](std::size_t channels, std::size_t pixels, const std::string& variant) {
            const std::string name = "flagger/" + std::to_string(channels) + variant;
            if (device.is_gpu() && results.wants(name)) {
                results.add({ name,
                              engine_rate(device, name, { channels, pixels }),
                              "memory limit",
                              device.copy_rate() / pixel_bytes });
            }
        };
    for (const std::size_t channels : { 64, 1024, 4096, 65536 }) {
        on_card(channels, case_samples, "");
    }
    on_card(4096, 4 * case_samples, "/long");

    if (const std::string name = "cpu/flagger"; results.wants(name)) {
        card host("cpu");
        const double rate = engine_rate(host, name, { 1024, case_samples / 8 });
        const auto peer = aoflagger_rate(scene(1024, 1 << 20).power, 1024);
        results.add({ name,
                      rate,
                      peer ? "AOFlagger, one core" : "memory limit",
                      peer ? *peer : host.copy_rate() / pixel_bytes });
    }
}

const cases of_flagger(flagger_cases);

} // namespace
} // namespace gr::gpudsp::bench
