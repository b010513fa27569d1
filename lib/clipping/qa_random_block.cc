// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/block.h"
#include "stream/qa_random_support.h"

namespace gr::gpudsp::clipping {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    // Rounding upstream could move a count.
    if (at.first.length() > 1 || !at.first.is_exact || draw.one_in(2)) {
        return {};
    }
    auto given = qa::options_of<clip_meter>(at.common);
    given.samples = draw.between(500, 20'000);
    return { clip_meter::make(given) };
}

const qa::random_kind kind("clip_meter", random_block);

} // namespace
} // namespace gr::gpudsp::clipping
