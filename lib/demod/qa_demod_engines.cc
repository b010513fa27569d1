// SPDX-License-Identifier: GPL-3.0-or-later
// Every kernel of the demodulator, on known signals that are cut at random places.

#include "stream/qa_array_support.h"

#include <gr-gpudsp/demodulator.h>

namespace gr::gpudsp::demod {
namespace {

constexpr double rate = 24e3;
constexpr double onset = 0.2;
constexpr double settled = 0.65;

double pitch_of(std::size_t channel) { return 500 + 13.7 * double(channel % 100); }

/// A tone at half of full modulation. FM also carries a tone of 88.5 Hz.
gr_complex modulated(demodulator_mode mode, double pitch, double time)
{
    const double angle = 2 * pi * pitch * time;
    const double swing =
        1250 / pitch * std::sin(angle) + 300 / 88.5 * std::sin(2 * pi * 88.5 * time);
    return gr_complex(
        mode == demodulator_mode::nfm ? std::polar(0.3, swing)
        : mode == demodulator_mode::am
            ? std::polar(0.3 + 0.15 * std::cos(angle), 1.0)
            : std::polar(0.5, mode == demodulator_mode::usb ? angle : -angle));
}

double expected_audio(const demodulator_options& given, std::size_t channel, double time)
{
    const double pitch = pitch_of(channel);
    const double voice = 0.5 * std::cos(2 * pi * pitch * time);
    if (given.mode[channel] != demodulator_mode::nfm) {
        return voice;
    }
    const double droop = std::sin(pi * pitch / rate) / (pi * pitch / rate);
    return voice * droop +
           (given.highpass[0] ? 0 : 0.12 * std::cos(2 * pi * 88.5 * time));
}

/// The channels take the modes in turn, and come on together.
void check(demodulator_options given,
           const std::vector<demodulator_mode>& modes,
           double seconds,
           qa::random_source& random)
{
    const auto channels = std::size_t(given.channels);
    BOOST_TEST_INFO_SCOPE(channels << " channels of " << modes.size() << " modes");
    given.samp_rate = rate;
    given.mode.resize(channels);
    given.ctcss.resize(channels);
    for (std::size_t k = 0; k < channels; ++k) {
        given.mode[k] = modes[k % modes.size()];
        given.ctcss[k] =
            given.squelch_db[0] && given.mode[k] == demodulator_mode::nfm ? 88.5 : 0;
    }
    const auto rows = std::size_t(seconds * rate) + 5;
    qa::bytes input(rows * channels * sizeof(gr_complex));
    auto* samples = reinterpret_cast<gr_complex*>(input.data());
    for (auto i = std::size_t(onset * rate) * channels; i < rows * channels; ++i) {
        const std::size_t row = i / channels;
        const std::size_t k = i % channels;
        samples[i] = k < 100 ? modulated(given.mode[k], pitch_of(k), double(row) / rate)
                             : samples[i - 100];
    }
    const demodulator::sptr subject = demodulator::make(given);
    const std::vector<qa::bytes> ports =
        qa::run_on_arrays(*subject, { input }, 5, random);
    const std::size_t width = given.output == channel_output::streams ? 1 : channels;
    const std::size_t outputs = rows / std::size_t(rate / subject->audio_rate());
    BOOST_REQUIRE_EQUAL(ports.back().size(), outputs * width * sizeof(float));

    const std::vector<double> delays = subject->delays();
    double worst = 0;
    for (std::size_t k = 0; k < channels; k += k < 40 ? 1 : 37) {
        const auto* port = reinterpret_cast<const float*>(ports[k / width].data());
        for (std::size_t m = 0; m < outputs; ++m) {
            const double time = double(m) / subject->audio_rate();
            const float audio = port[m * width + k % width];
            const double miss = time >= settled
                                    ? audio - expected_audio(given, k, time - delays[k])
                                : time < onset - 1e-3 ? audio
                                                      : 0;
            worst = std::abs(miss) <= worst ? worst : std::abs(miss);
            BOOST_REQUIRE(std::isfinite(worst));
        }
    }
    BOOST_TEST(worst <= 2.5e-3);
}

demodulator_options some_channels(const std::string& device, std::int64_t channels)
{
    demodulator_options given;
    given.device = device;
    given.channels = channels;
    return given;
}

const std::vector all_kinds = { demodulator_mode::nfm,
                                demodulator_mode::am,
                                demodulator_mode::usb,
                                demodulator_mode::lsb };

} // namespace

BOOST_AUTO_TEST_SUITE(demod_engines)

GPUDSP_TEST_ON_DEVICES(each_mode_with_and_without_filters)
{
    qa::random_source random(1);
    for (const double audio_rate : { 24e3, 8e3 }) {
        for (const std::int64_t channels : { 1, 37 }) {
            demodulator_options given = some_channels(device, channels);
            given.audio_rate = audio_rate;
            check(given, { demodulator_mode::nfm }, 0.8, random);
            check(given, { demodulator_mode::am, demodulator_mode::nfm }, 0.8, random);
            check(given, all_kinds, 0.8, random);
            given.output = channel_output::streams;
            given.highpass = { 300 };
            check(given, all_kinds, 0.8, random);
        }
    }
}

GPUDSP_TEST_ON_DEVICES(squelches_tones_and_agc)
{
    qa::random_source random(2);
    demodulator_options given = some_channels(device, 21);
    given.squelch_db = { -30 };
    given.agc = true;
    check(given, { demodulator_mode::nfm }, 0.9, random);
    check(given, all_kinds, 0.9, random);
    given.audio_rate = 12e3;
    given.floor_channels = { { { 1, 2, 3, 4, 5 } } };
    given.output = channel_output::streams;
    check(given, all_kinds, 0.9, random);
}

GPUDSP_TEST_ON_DEVICES(several_batches)
{
    qa::random_source random(3);
    demodulator_options given = some_channels(device, device == "cuda" ? 1501 : 101);
    given.squelch_db = { -30 };
    given.audio_rate = 8e3;
    check(given, all_kinds, 1, random);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::demod
