// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"
#include "totals/block.h"

namespace gr::gpudsp::totals {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.is_complex || at.first.length() < 16) {
        return {};
    }
    auto given = qa::options_of<spectrum_totals>(at.common);
    given.channels = at.first.length();
    given.period = draw.between(20, 2000);
    return { spectrum_totals::make(given) };
}

const qa::random_kind kind("spectrum_totals", random_block);

} // namespace
} // namespace gr::gpudsp::totals
