// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/spectrometer.h>

namespace gr::gpudsp::fx {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = qa::options_of<spectrometer>(at.common);
    given.nfft = draw.any_length();
    given.taps = draw.between(1, 5);
    given.averages = draw.between(1, 6);
    given.nyquist = false;
    given.inputs = at.second.length() == 1 && draw.one_in(2) ? 2 : 1;
    // Stokes parameters may be negative, which no stream of floats here is.
    const bool is_cross = draw.one_in(3);
    given.products =
        is_cross ? spectrometer_products::cross : spectrometer_products::power;
    return { spectrometer::make(given), is_cross };
}

const qa::random_kind kind("spectrometer", random_block);

} // namespace
} // namespace gr::gpudsp::fx
