// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/persistence.h>

namespace gr::gpudsp::histogram {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    // Rounding upstream could move a count.
    if (at.first.is_complex || !at.first.is_exact) {
        return {};
    }
    auto given = qa::options_of<persistence>(at.common);
    given.channels = at.first.length();
    given.columns = given.channels < 4 ? 1 : 4;
    given.levels = draw.one_of({ 16, 64 }) / *given.columns;
    given.min_db = -20;
    given.max_db = draw.one_of({ 0, 10 });
    given.spectra = 1 + at.first.items() / draw.between(20, 1000);
    const auto made = persistence::make(given);
    qa::random_block drawn{ made, false, true };
    drawn.setters = {
        [=](bool other) { made->set_range(other ? -5 : given.min_db, given.max_db); },
        [=](bool other) { made->set_spectra(given.spectra + (other ? 7 : 0)); },
        [=](bool other) {
            made->set_span(other ? given.channels / 2 : 0, given.channels - 1);
        },
    };
    drawn.setters_drop_output = true;
    return drawn;
}

const qa::random_kind kind("persistence", random_block);

} // namespace
} // namespace gr::gpudsp::histogram
