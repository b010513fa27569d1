// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

namespace gr::gpudsp::flagger {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.is_complex || at.first.length() < 16) {
        return {};
    }
    const std::int64_t spectra = 16 + at.first.items() / draw.between(8, 40);
    return { qa::make_flagger(at.common, at.first.length(), spectra), false, true };
}

const qa::random_kind kind("rfi_flagger", random_block);

} // namespace
} // namespace gr::gpudsp::flagger
