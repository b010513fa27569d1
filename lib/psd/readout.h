// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <cmath>

namespace gr::gpudsp::psd {

/// Turns one bin's totals over an average into outputs. Both engines end with it.
struct readout {
    // The first output of each detector's port; null if the detector is not wanted.
    float* mean = nullptr;
    float* max = nullptr;
    float* min = nullptr;
    float* kurtosis = nullptr;

    unsigned nfft = 0;
    unsigned bins = 0;     ///< in an output; transform bins past them are left out
    unsigned rotation = 0; ///< the position of bin 0
    bool fold = false;     ///< whether bins take in their negative frequency's power
    bool db = false;
    unsigned averages = 0;
    double scale = 0;      ///< for one segment's power
    double mean_scale = 0; ///< for the sum of all

    GPUDSP_HOST_DEVICE std::size_t position(std::size_t output, unsigned bin) const
    {
        const unsigned rotated = bin + rotation;
        return output * bins + (rotated < nfft ? rotated : rotated - nfft);
    }

    template <typename Real>
    GPUDSP_HOST_DEVICE float linear(unsigned bin, Real scaled) const
    {
        const bool doubled = fold && bin != 0 && 2 * bin != nfft;
        return static_cast<float>(doubled ? scaled + scaled : scaled);
    }

    template <typename Real>
    GPUDSP_HOST_DEVICE float level(unsigned bin, Real scaled) const
    {
        constexpr float lowest_db = -300;
        constexpr float db_per_octave = 3.01029995664F;
        const float power = linear(bin, scaled);
        if (!db) {
            return power;
        }
#ifdef __CUDA_ARCH__
        const float decibels = db_per_octave * __log2f(power);
#else
        const float decibels = db_per_octave * std::log2(power);
#endif
        return decibels < lowest_db ? lowest_db : decibels; // NaN stays
    }

    template <typename Real>
    GPUDSP_HOST_DEVICE void put_mean(std::size_t at, unsigned bin, Real sum) const
    {
        if (mean != nullptr) {
            mean[at] = level(bin, sum * static_cast<Real>(mean_scale));
        }
    }

    /// Comparisons pass over a NaN, so the sum tells whether there was one.
    template <typename Real>
    GPUDSP_HOST_DEVICE void put_extremes(
        std::size_t at, unsigned bin, Real sum, float highest, float lowest) const
    {
        const bool invalid = std::isnan(sum);
        if (max != nullptr) {
            max[at] = level(bin, invalid ? sum : highest * static_cast<Real>(scale));
        }
        if (min != nullptr) {
            min[at] = level(bin, invalid ? sum : lowest * static_cast<Real>(scale));
        }
    }

    GPUDSP_HOST_DEVICE void put_kurtosis(std::size_t at, double sum, double squares) const
    {
        const double count = averages;
        kurtosis[at] = static_cast<float>((count + 1) / (count - 1) *
                                          (count * squares / (sum * sum) - 1));
    }
};

} // namespace gr::gpudsp::psd
