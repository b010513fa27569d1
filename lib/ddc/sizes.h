// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "ddc/blocks.h"
#include "stream/rate.h"

// Finds the ratio of the rates, and the transforms for it.
namespace gr::gpudsp::ddc {

/// In samples, at either rate.
constexpr double longest_filter = 0x1p23;

/// The fraction nearest to out_rate / samp_rate whose terms are small enough for
/// transforms. The ratio must lie from 2^-22 to 2^22.
stream::rational_rate nearest_ratio(double samp_rate, double out_rate);

geometry
choose_geometry(double samp_rate, stream::rational_rate ratio, double filter_seconds);

} // namespace gr::gpudsp::ddc
