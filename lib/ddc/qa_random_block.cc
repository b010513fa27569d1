// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/tuner.h>

namespace gr::gpudsp::ddc {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = qa::options_of<tuner>(at.common);
    given.samp_rate = 1e6;
    given.freq_tag = ""; // a tuner before it tags a retune, and blocks alone get no tags
    given.out_rate = draw.one_of({ 62.5e3, 125e3, 375e3, 1.25e6 });
    given.output = draw.one_in(2) ? channel_output::streams : channel_output::vector;
    const bool is_wide = given.output == channel_output::vector && given.out_rate < 2e5;
    given.frequencies.resize(is_wide ? draw.one_of({ 3, 16 }) : draw.between(1, 2));
    for (double& hz : given.frequencies) {
        hz = double(draw.between(0, 1'000'000)) - 5e5;
    }
    const auto made = tuner::make(given);
    const std::vector<double>& first = given.frequencies;
    const std::vector reversed(first.rbegin(), first.rend());
    qa::random_block drawn{ made, true };
    // The centre may have left a channel outside the band, where none can be set.
    drawn.setters = {
        [=](bool other) { made->set_center_freq(other ? 2e5 : 0); },
        [=](bool other) {
            made->set_center_freq(0);
            made->set_frequency(0, other ? 1234.5 : first[0]);
        },
        [=](bool other) {
            made->set_center_freq(0);
            made->set_frequencies(other ? reversed : first);
        },
    };
    return drawn;
}

const qa::random_kind kind("tuner", random_block);

} // namespace
} // namespace gr::gpudsp::ddc
