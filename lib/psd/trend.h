// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/portable.h"

#include <cstddef>

namespace gr::gpudsp::psd {

/// The line that detrending takes from one part, real or imaginary, of a segment.
struct trend {
    double mean;
    double slope;

    /// Time counts samples from the segment's middle, which makes the two independent.
    GPUDSP_HOST_DEVICE static double time_of(unsigned sample, unsigned length)
    {
        return sample - 0.5 * (length - 1);
    }

    /// By least squares, from the sums of the samples and of their products with time.
    GPUDSP_HOST_DEVICE static trend
    fit(double sum, double moment, double length, bool slopes)
    {
        const double squared_times = length * (length * length - 1) / 12;
        return { sum / length, slopes && length > 1 ? moment / squared_times : 0 };
    }

    GPUDSP_HOST_DEVICE double at(double time) const { return mean + slope * time; }
};

} // namespace gr::gpudsp::psd
