// SPDX-License-Identifier: GPL-3.0-or-later
#include "demod/options.h"

#include "common/arguments.h"
#include "common/samples.h"
#include "demod/audio_filter.h"

#include <map>

namespace gr::gpudsp::demod {
namespace {

constexpr std::int64_t most_channels = 65536;
constexpr double most_decimation = 1024;
constexpr double highest_rate = 1e8;
constexpr std::size_t most_taps = 1 << 16;
constexpr std::size_t most_held_points = 1 << 28;
constexpr double frame_rate = 100;
constexpr double fewest_frame_samples = 32;

std::size_t checked_decimation(const demodulator_options& given)
{
    const double audio_rate =
        positive("audio_rate", given.audio_rate.value_or(given.samp_rate));
    const double ratio = given.samp_rate / audio_rate;
    const double whole = std::clamp(std::round(ratio), 1.0, most_decimation);
    if (std::abs(ratio - whole) > 1e-9 * whole) {
        refuse("audio_rate",
               audio_rate,
               "must be samp_rate over a whole number up to 1024; the nearest is " +
                   exactly(given.samp_rate / whole));
    }
    return std::size_t(whole);
}

std::vector<int> checked_floor_channels(const demodulator_options& given)
{
    std::vector<int> all;
    if (!given.floor_channels) {
        return all;
    }
    const channel_values lists("floor_channels", *given.floor_channels, given.channels);
    for (std::int64_t k = 0; k < given.channels; ++k) {
        const std::vector<std::int64_t> list = lists[k];
        if (list.empty() || list.size() > most_floor_channels ||
            list.size() != lists[0].size()) {
            refuse(lists.name(k),
                   describe(list),
                   "must list from 1 to 32 channels, and equally many for each");
        }
        for (const std::int64_t other : list) {
            all.push_back(int(in_range(lists.name(k), other, 0, given.channels - 1)));
        }
    }
    return all;
}

layout checked_layout(const demodulator_options& given)
{
    if (given.input != sample_type::cf32) {
        refuse("input", "'" + name_of(given.input) + "'", "must be cf32");
    }
    layout shape;
    shape.channels = in_range("channels", given.channels, 1, most_channels);
    if (positive("samp_rate", given.samp_rate) > highest_rate) {
        refuse("samp_rate", given.samp_rate, "must be at most 1e8");
    }
    shape.decimation = checked_decimation(given);
    shape.frame_samples =
        std::lround(std::max(given.samp_rate / frame_rate, fewest_frame_samples));
    shape.longest_filter =
        std::size_t(audio_filter::most_seconds * given.samp_rate +
                    audio_filter::most_outputs * double(shape.decimation));
    if (const std::size_t most = most_held_points / shape.longest_filter;
        shape.channels > most) {
        refuse("channels",
               given.channels,
               "at these rates, must be at most " + std::to_string(most));
    }
    shape.streams = given.output == channel_output::streams;
    shape.mutes = given.mute;
    shape.floor_channels = checked_floor_channels(given);
    return shape;
}

/// Checks each channel's own options, and makes its plan.
class channel_planner
{
public:
    channel_planner(const demodulator_options& given, const layout& shape)
        : d_given(given),
          d_shape(shape),
          d_audio_rate(given.samp_rate / double(shape.decimation)),
          d_frame_seconds(double(shape.frame_samples) / given.samp_rate),
          d_modes("mode", given.mode, shape.channels),
          d_deviations("deviation", given.deviation, shape.channels),
          d_deemphases("deemphasis", given.deemphasis, shape.channels),
          d_squelches("squelch_db", given.squelch_db, shape.channels),
          d_tones("ctcss", given.ctcss, shape.channels),
          d_highpasses("highpass", given.highpass, shape.channels),
          d_hangs("hang", given.hang, shape.channels)
    {}

    void add(std::size_t k, settings& to)
    {
        const demodulator_mode mode = d_modes[k];
        channel_plan plan{};
        plan.kind = mode == demodulator_mode::am ? detector::envelope
                    : mode == demodulator_mode::nfm || mode == demodulator_mode::wfm
                        ? detector::frequency
                        : detector::sideband;
        plan.is_levelled = plan.kind == detector::envelope ||
                           (plan.kind == detector::sideband && d_given.agc);
        const double deviation = positive(
            d_deviations.name(k),
            d_deviations[k].value_or(mode == demodulator_mode::wfm ? 75e3 : 2500));
        plan.gain = float(d_given.samp_rate / (2 * pi * deviation));
        plan_squelch(k, plan);

        const audio_filter filter = checked_filter(k, plan.kind);
        if (d_filters.count(filter) == 0) {
            d_filters[filter] = add_taps(filter, plan.planes(), to.channels.taps);
        }
        std::tie(plan.first_tap, plan.depth) = d_filters[filter];
        to.channels.plans.push_back(plan);
        // Against an output's first sample, where its tags and its index stand.
        const double lag =
            filter.delay() - double(d_shape.decimation - 1) +
            (plan.kind == detector::frequency ? 0.5 : 0) +
            (plan.is_levelled ? level_delay(int(d_shape.frame_samples)) : 0);
        to.delays.push_back(lag / d_given.samp_rate);
    }

private:
    using numbers = channel_values<std::optional<double>>;

    void plan_squelch(std::size_t k, channel_plan& plan) const
    {
        const double hang = within(d_hangs.name(k), d_hangs[k], 0, 3600);
        plan.hang = std::max(int(std::lround(hang / d_frame_seconds)), 1);
        if (const std::optional<double> decibels = d_squelches[k]) {
            plan.has_squelch = true;
            plan.open_power = float(
                std::pow(10, within(d_squelches.name(k), *decibels, -300, 300) / 10));
        }
        const double tone = d_tones[k].value_or(0);
        if (tone == 0) {
            return;
        }
        within(d_tones.name(k), tone, 60, 300);
        if (plan.kind != detector::frequency || d_given.samp_rate < 3200) {
            refuse(d_tones.name(k),
                   tone,
                   "needs the mode nfm or wfm, and 3200 samples a second");
        }
        // No two standard tones are nearer than this.
        const double spacing = std::max(2.3, 0.014 * tone);
        plan.tone_step = unsigned(std::llround(tone / d_given.samp_rate * 0x1p32));
        plan.guard_step = unsigned(std::llround(spacing * d_frame_seconds * 0x1p32));
        plan.least_tone = 0.03F / plan.gain;
    }

    audio_filter checked_filter(std::size_t k, detector kind) const
    {
        const demodulator_mode mode = d_modes[k];
        const double deemphasis =
            within(d_deemphases.name(k),
                   d_deemphases[k].value_or(mode == demodulator_mode::wfm ? 75e-6 : 0),
                   0,
                   audio_filter::longest_deemphasis);
        const double highpass = d_highpasses[k].value_or(0);
        if (highpass != 0) {
            within(d_highpasses.name(k),
                   highpass,
                   audio_filter::lowest_highpass,
                   d_audio_rate / 4);
        }
        if (kind == detector::sideband &&
            d_audio_rate < audio_filter::lowest_sideband_rate) {
            refuse("audio_rate", d_audio_rate, "must be at least 6000 for usb and lsb");
        }
        const audio_filter filter(mode,
                                  d_given.samp_rate,
                                  d_audio_rate,
                                  kind == detector::frequency ? deemphasis : 0,
                                  highpass);
        if (filter.length() > most_taps) {
            refuse("samp_rate",
                   d_given.samp_rate,
                   "needs an audio filter of over 65536 taps; tune to a lower rate");
        }
        return filter;
    }

    /// Lays a filter out as channel_plan says. Returns its first tap and its depth.
    std::pair<int, int>
    add_taps(const audio_filter& filter, int planes, std::vector<float>& all) const
    {
        if (filter.length() == 1) {
            return { 0, 0 };
        }
        const std::size_t step = d_shape.decimation;
        std::vector<std::complex<double>> taps = filter.taps();
        const std::size_t depth =
            round_up<std::size_t>(divide_up(taps.size(), step), depth_step);
        taps.resize(depth * step);
        const std::size_t first = all.size();
        for (std::size_t row = 0; row < planes * step; ++row) {
            for (std::size_t i = 0; i < depth; ++i) {
                const std::complex<double> tap =
                    taps[taps.size() - 1 - i * step - row % step];
                all.push_back(float(row < step ? tap.real() : -tap.imag()));
            }
        }
        return { int(first), int(depth) };
    }

    const demodulator_options& d_given;
    const layout& d_shape;
    const double d_audio_rate;
    const double d_frame_seconds;
    const channel_values<demodulator_mode> d_modes;
    const numbers d_deviations;
    const numbers d_deemphases;
    const numbers d_squelches;
    const numbers d_tones;
    const numbers d_highpasses;
    const channel_values<double> d_hangs;
    std::map<audio_filter, std::pair<int, int>> d_filters; ///< channels share equal ones
};

} // namespace

settings::settings(const demodulator_options& given) : shape(checked_layout(given))
{
    channel_planner planner(given, shape);
    for (std::size_t k = 0; k < shape.channels; ++k) {
        planner.add(k, *this);
    }
}

} // namespace gr::gpudsp::demod
