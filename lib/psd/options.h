// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/engine.h"

#include <gr-gpudsp/welch_psd.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::psd {

constexpr std::int64_t largest_nfft = 1 << 24;

struct settings {
    layout shape;
    std::size_t averages;
    psd::units units;
    psd::window window;

    explicit settings(const welch_psd_options& given);
};

/// `name` is the argument that has set the size.
void require_bins_fit(const std::string& name,
                      const layout& shape,
                      std::size_t bin_bytes);
std::size_t checked_averages(std::int64_t averages, const layout& shape);
double checked_rate(double samp_rate);

} // namespace gr::gpudsp::psd
