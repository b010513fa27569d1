// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/engine.h"

#include <gr-gpudsp/signal_detector.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::detector {

struct settings {
    layout shape;
    std::size_t period;

    explicit settings(const signal_detector_options& given);
};

float checked_sensitivity(double sensitivity);

} // namespace gr::gpudsp::detector
