// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/spectrometer.h>

namespace gr::gpudsp::fx {
namespace {

spectrometer::options any_options(qa::random_choices& draw, const qa::random_place& at)
{
    auto given = qa::options_of<spectrometer>(at.common);
    given.nfft = draw.any_length();
    given.taps = draw.between(1, 5);
    given.averages = draw.between(1, 6);
    given.nyquist = false;
    return given;
}

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = any_options(draw, at);
    given.inputs = at.second.length() == 1 && draw.one_in(2) ? 2 : 1;
    const bool is_cross = draw.one_in(3);
    given.products =
        is_cross ? spectrometer_products::cross : spectrometer_products::power;
    return { spectrometer::make(given), is_cross };
}

qa::random_block random_stokes(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() * at.second.length() > 1 || draw.one_in(2)) {
        return {};
    }
    auto given = any_options(draw, at);
    given.inputs = 2;
    given.products = spectrometer_products::stokes;
    qa::random_block drawn{ spectrometer::make(given) };
    drawn.has_differences = true;
    return drawn;
}

const qa::random_kind kind("spectrometer", random_block);
const qa::random_kind stokes_kind("stokes", random_stokes);

} // namespace
} // namespace gr::gpudsp::fx
