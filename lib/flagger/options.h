// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/engine.h"

#include <gr-gpudsp/rfi_flagger.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::flagger {

struct settings {
    layout shape;
    tuning tune;

    explicit settings(const rfi_flagger_options& given);
};

float checked_sensitivity(double sensitivity);

} // namespace gr::gpudsp::flagger
