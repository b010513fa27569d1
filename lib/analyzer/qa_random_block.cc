// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/block.h"
#include "stream/qa_random_support.h"

namespace gr::gpudsp::analyzer {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = qa::options_of<analyzer_sink>(at.common);
    given.tuning = { 0, double(draw.between(100'000, 10'000'000)) };
    given.plan.nfft = draw.one_of({ 64, 256, 60 });
    given.plan.noverlap = draw.between(0, given.plan.nfft / 2);
    given.plan.glow_averages = draw.one_of({ 0, 1, 5 });
    given.plan.spectrum_averages = draw.one_of({ 0, 16 });
    given.focus.band_high = draw.one_of({ 0, 20'000 });
    const auto made = analyzer_sink::make(given);
    made->resize_buffer(draw.one_of({ 0, 1000, 100'000 }));
    if (draw.one_in(2)) {
        made->arm(
            { { { -1e4, 1e4 }, { -10, -12 }, false, false, true, 0.001, 0.01, 0.01 } });
    }
    return { made };
}

const qa::random_kind kind("analyzer_sink", random_block);

} // namespace
} // namespace gr::gpudsp::analyzer
