// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/signal_detector.h>

namespace gr::gpudsp::detector {
namespace {

// At a high sensitivity, noise is full of signals to group.
qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.is_complex || at.first.length() < 16) {
        return {};
    }
    auto given = qa::options_of<signal_detector>(at.common);
    given.channels = at.first.length();
    given.sensitivity = draw.one_of({ 1.0, 5.0, 50.0 });
    given.block = draw.between(16, 64);
    given.period = draw.between(0, 100);
    const auto made = signal_detector::make(given);
    qa::random_block drawn{ made };
    drawn.setters = { [=](bool other) {
        made->set_sensitivity(other ? 10 : given.sensitivity);
    } };
    return drawn;
}

const qa::random_kind kind("signal_detector", random_block);

} // namespace
} // namespace gr::gpudsp::detector
