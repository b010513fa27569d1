// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/block.h"
#include "stream/qa_random_support.h"

namespace gr::gpudsp::analyzer {
namespace {

plan any_plan(qa::random_choices& draw)
{
    plan drawn;
    drawn.nfft = draw.one_of({ 64, 256, 60 });
    drawn.noverlap = draw.between(0, drawn.nfft / 2);
    drawn.glow_averages = draw.one_of({ 0, 1, 5 });
    drawn.spectrum_averages = draw.one_of({ 0, 16 });
    return drawn;
}

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = qa::options_of<analyzer_sink>(at.common);
    given.tuning = { 0, double(draw.between(100'000, 10'000'000)) };
    given.plan = any_plan(draw);
    given.focus.band_high = draw.one_of({ 0, 20'000 });
    const auto made = analyzer_sink::make(given);
    const std::size_t buffer = draw.one_of({ 0, 1000, 100'000 });
    made->resize_buffer(buffer);
    const auto arm = [made](bool is_armed) {
        const trigger_options mask{ { -1e4, 1e4 }, { -10, -12 }, false, false,
                                    true,          0.001,        0.01,  0.01 };
        made->arm(is_armed ? std::optional(mask) : std::nullopt);
    };
    const bool is_armed = draw.one_in(2);
    arm(is_armed);
    const plan next_plan = any_plan(draw);
    const focus next_focus{ 1, -60, 10, 0.25, 0.5, -10'000, 5'000 };
    qa::random_block drawn{ made };
    drawn.setters = {
        [=](bool other) { made->set_plan(other ? next_plan : given.plan, given.focus); },
        [=](bool other) { made->set_focus(other ? next_focus : given.focus); },
        [=](bool other) {
            made->retune(other ? 1e4 : 0, given.tuning.rate / (other ? 2 : 1));
        },
        [=](bool other) { arm(is_armed != other); },
        [=](bool other) { made->resize_buffer(other ? 30'000 : buffer); },
        [=](bool /*other*/) { made->results().take_readings(); },
    };
    return drawn;
}

const qa::random_kind kind("analyzer_sink", random_block);

} // namespace
} // namespace gr::gpudsp::analyzer
