// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "fx/engine.h"

#include <gr-gpudsp/spectrometer.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::fx {

struct settings {
    layout shape;
    std::size_t averages;
    double samp_rate;
    psd::window filter;

    explicit settings(const spectrometer_options& given);
};

/// A named window times a sinc that is one channel wide, or the values that are given.
psd::window filter_of(const window_spec& window, const layout& shape);

} // namespace gr::gpudsp::fx
