// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ddc/engine.h"

#include <gr-gpudsp/tuner.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::ddc {

struct settings {
    layout shape;
    double filter_seconds;

    explicit settings(const tuner_options& given);
};

void check_centre(double centre);
void check_frequency(const std::string& name,
                     double hz,
                     double centre,
                     const layout& shape);
void check_frequencies(const std::vector<double>& all,
                       double centre,
                       const layout& shape);

} // namespace gr::gpudsp::ddc
