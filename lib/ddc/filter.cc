// SPDX-License-Identifier: GPL-3.0-or-later
#include "ddc/filter.h"

#include <cmath>
#include <vector>

namespace gr::gpudsp::ddc {
namespace {

constexpr int edge_steps = 4096;

/// The gain at even steps, from the stop band's edge to the pass band's.
std::vector<double> rising_edge()
{
    constexpr double beta = 9.3; // the window is beta / pi cycles long on either side
    std::vector<double> gains(edge_steps + 1);
    for (int step = 0; step < edge_steps; ++step) {
        const double place = (2 * step + 1.0) / edge_steps - 1;
        const double root = std::sqrt(1 - place * place);
        gains[step + 1] = gains[step] + std::sinh(beta * root) / root;
    }
    for (double& gain : gains) {
        gain /= gains.back();
    }
    return gains;
}

} // namespace

float low_pass::gain(double offset) const
{
    static const std::vector<double> edge = rising_edge();
    const double place =
        (1 - (std::abs(offset) - bandwidth / 2) / transition) * edge_steps;
    if (place <= 0 || place >= edge_steps) {
        return place > 0 ? 1 : 0;
    }
    const int step = int(place);
    return float(edge[step] + (edge[step + 1] - edge[step]) * (place - step));
}

} // namespace gr::gpudsp::ddc
