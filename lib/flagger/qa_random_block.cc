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
    auto given = qa::options_of<rfi_flagger>(at.common);
    given.channels = at.first.length();
    given.block = spectra;
    given.replace = flagger_replace::keep;
    given.transients = draw.between(0, 1) == 1;
    given.zero_is_data = draw.between(0, 1) == 1;
    const auto made = rfi_flagger::make(given);
    qa::random_block drawn{ made, false, true };
    drawn.setters = { [=](bool other) { made->set_sensitivity(other ? 3 : 1); } };
    return drawn;
}

const qa::random_kind kind("rfi_flagger", random_block);

} // namespace
} // namespace gr::gpudsp::flagger
