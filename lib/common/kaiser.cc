// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/kaiser.h"

#include "common/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gr::gpudsp {
namespace {

double kaiser_beta(double attenuation)
{
    if (attenuation > 50) {
        return 0.1102 * (attenuation - 8.7);
    }
    const double excess = std::max(attenuation - 21, 0.0);
    return 0.5842 * std::pow(excess, 0.4) + 0.07886 * excess;
}

} // namespace

std::vector<double> kaiser_low_pass(std::size_t length, double cutoff, double attenuation)
{
    const double beta = kaiser_beta(attenuation);
    const double middle = double(length - 1) / 2;
    std::vector<double> taps(length);
    for (std::size_t n = 0; 2 * n < length; ++n) {
        const double offset = middle - double(n);
        const double angle = 2 * pi * offset * cutoff;
        taps[n] = taps[length - 1 - n] =
            (offset == 0 ? 1 : std::sin(angle) / angle) *
            std::cyl_bessel_i(0, beta * std::sqrt(1 - std::pow(offset / middle, 2)));
    }
    const double gain = std::accumulate(taps.begin(), taps.end(), 0.0);
    for (double& tap : taps) {
        tap /= gain;
    }
    return taps;
}

} // namespace gr::gpudsp
