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
    return { persistence::make(given), false, true };
}

const qa::random_kind kind("persistence", random_block);

} // namespace
} // namespace gr::gpudsp::histogram
