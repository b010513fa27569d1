// SPDX-License-Identifier: GPL-3.0-or-later
#include "ddc/options.h"

#include "common/arguments.h"
#include "ddc/sizes.h"

namespace gr::gpudsp::ddc {
namespace {

constexpr std::size_t most_channels = 16384;
constexpr std::size_t most_bins = 1 << 27; ///< of all channels together
constexpr double most_interpolation = 65536;
constexpr double usual_bandwidth = 0.7;
constexpr double usual_transition = 0.2;
constexpr double slack = 1 + 1e-9;

stream::rational_rate checked_ratio(const tuner_options& given)
{
    const double samp_rate = positive("samp_rate", given.samp_rate);
    const double out_rate = positive("out_rate", given.out_rate);
    // The filter is at least so many outputs long.
    const bool is_usual = !given.bandwidth && !given.transition;
    const double fewest_outputs =
        low_pass::cycles / (is_usual ? usual_bandwidth * usual_transition : 0.5);
    const double least = samp_rate / std::floor(longest_filter / fewest_outputs);
    const stream::rational_rate ratio = nearest_ratio(
        samp_rate, std::clamp(out_rate, least, samp_rate * most_interpolation));
    if (const double nearest = ratio.output_rate(samp_rate);
        std::abs(nearest - out_rate) > 2e-15 * out_rate) {
        refuse("out_rate",
               exactly(out_rate),
               "cannot be had from samp_rate=" + exactly(samp_rate) +
                   "; the nearest that can is " + exactly(nearest));
    }
    return ratio;
}

std::vector<low_pass> checked_filters(const tuner_options& given)
{
    const std::size_t channels = given.frequencies.size();
    const double usual =
        std::min(usual_bandwidth * given.out_rate, 0.8 * given.samp_rate);
    const channel_values bandwidths(
        "bandwidth", given.bandwidth.value_or(std::vector{ usual }), channels);
    const channel_values transitions(
        "transition", given.transition.value_or(std::vector{ 0.0 }), channels);
    const double narrowest =
        low_pass::cycles * std::max(given.samp_rate, given.out_rate) / longest_filter;
    std::vector<low_pass> filters;
    for (std::size_t k = 0; k < channels; ++k) {
        const double bandwidth = positive(bandwidths.name(k), bandwidths[k]);
        const double transition = given.transition
                                      ? positive(transitions.name(k), transitions[k])
                                      : usual_transition * bandwidth;
        const auto refuse_width = [&](const std::string& rule, double limit) {
            refuse(bandwidths.name(k),
                   bandwidth,
                   "with transition=" + exactly(transition) + ", bandwidth + " + rule +
                       exactly(limit));
        };
        if (bandwidth + 2 * transition > given.out_rate * slack) {
            refuse_width("2 * transition may not pass out_rate=", given.out_rate);
        }
        if (bandwidth + transition > given.samp_rate * slack) {
            refuse_width("transition may not pass samp_rate=", given.samp_rate);
        }
        if (transition * slack < narrowest) {
            refuse(transitions.name(k),
                   transition,
                   "must be at least " + exactly(narrowest) +
                       " at these rates, as a filter may have 2^23 samples");
        }
        filters.push_back({ bandwidth, transition });
    }
    return filters;
}

} // namespace

void check_centre(double centre)
{
    if (!std::isfinite(centre)) {
        refuse("center_freq", centre, "must be finite");
    }
}

void check_frequency(const std::string& name,
                     double hz,
                     double centre,
                     const layout& shape)
{
    if (!shape.is_in_band(hz - centre)) {
        refuse(name,
               hz,
               "must lie in the band, from " + exactly(centre - shape.samp_rate / 2) +
                   " to " + exactly(centre + shape.samp_rate / 2) +
                   " (center_freq, and half of samp_rate either way)");
    }
}

void check_frequencies(const std::vector<double>& all, double centre, const layout& shape)
{
    if (all.size() != shape.channels()) {
        refuse("frequencies",
               describe(all),
               "must keep its length of " + std::to_string(shape.channels()));
    }
    for (std::size_t k = 0; k < all.size(); ++k) {
        check_frequency("frequencies[" + std::to_string(k) + "]", all[k], centre, shape);
    }
}

settings::settings(const tuner_options& given)
{
    if (given.frequencies.empty() || given.frequencies.size() > most_channels) {
        refuse("frequencies",
               describe(given.frequencies),
               "must have from 1 to " + std::to_string(most_channels) + " values");
    }
    const stream::rational_rate ratio = checked_ratio(given);
    shape.input = given.input;
    shape.samp_rate = given.samp_rate;
    shape.streams = given.output == channel_output::streams;
    shape.filters = checked_filters(given);
    check_centre(given.center_freq);
    check_frequencies(given.frequencies, given.center_freq, shape);

    filter_seconds = 0;
    for (const low_pass& filter : shape.filters) {
        filter_seconds = std::max(filter_seconds, filter.seconds());
    }
    shape.cut = choose_geometry(given.samp_rate, ratio, filter_seconds);
    if (const std::size_t most = most_bins / shape.cut.bins; shape.channels() > most) {
        refuse("frequencies",
               describe(given.frequencies),
               "at these rates and this transition, may have at most " +
                   std::to_string(most) + " values");
    }
}

} // namespace gr::gpudsp::ddc
