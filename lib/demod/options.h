// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "demod/engine.h"

#include <gr-gpudsp/demodulator.h>

namespace gr::gpudsp::demod {

struct settings {
    layout shape;
    program channels;
    std::vector<double> delays; ///< in seconds

    /// Throws std::invalid_argument for a bad option.
    explicit settings(const demodulator_options& given);
};

} // namespace gr::gpudsp::demod
