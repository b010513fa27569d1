// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "fourier/engine.h"

#include <gr-gpudsp/fft.h>
#include <gr-gpudsp/fft2d.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::fourier {

struct settings {
    layout shape;

    explicit settings(const fft_options& given);
    explicit settings(const fft2d_options& given);
};

void check_window(const std::vector<double>& window, const layout& shape);

} // namespace gr::gpudsp::fourier
