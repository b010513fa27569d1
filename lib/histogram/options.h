// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "histogram/engine.h"

#include <gr-gpudsp/persistence.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::histogram {

struct settings {
    layout shape;

    explicit settings(const persistence_options& given);
};

std::size_t checked_spectra(std::int64_t spectra);
void check_range(double min_db, double max_db);

} // namespace gr::gpudsp::histogram
