// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

namespace gr::gpudsp::psd {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = qa::options_of<welch_psd>(at.common);
    given.nperseg = draw.any_length();
    given.noverlap = draw.between(0, given.nperseg * 3 / 4);
    given.averages = draw.between(1, 4);
    given.nyquist = false;
    if (draw.one_in(4)) {
        given.detectors = { psd_detector::max, psd_detector::mean };
    }
    const auto made = welch_psd::make(given);
    qa::random_block drawn{ made };
    drawn.setters = {
        [=](bool other) { made->set_averages(other ? 7 : given.averages); },
        [=](bool other) {
            made->set_window(other ? window_shape::flattop : given.window);
        },
        [=](bool other) { made->set_samp_rate(other ? 3 : given.samp_rate); },
        [=](bool other) { made->set_scaling(other ? psd_scaling::none : given.scaling); },
        [=](bool other) { made->set_db(other); },
    };
    return drawn;
}

const qa::random_kind kind("welch_psd", random_block);

} // namespace
} // namespace gr::gpudsp::psd
