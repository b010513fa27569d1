// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <vector>

// Filters by Kaiser's empirical formulas, for an attenuation in dB.
namespace gr::gpudsp {

/// A filter's length times the width of its transition.
constexpr double kaiser_cycles(double attenuation)
{
    return (attenuation - 7.95) / 14.36;
}

/// A sinc of unit gain that is 6 dB down at `cutoff` cycles a sample, of two taps or
/// more.
std::vector<double>
kaiser_low_pass(std::size_t length, double cutoff, double attenuation);

} // namespace gr::gpudsp
