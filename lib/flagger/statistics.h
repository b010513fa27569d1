// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/bits.h"

#include <climits>
#include <cmath>

namespace gr::gpudsp::flagger {

constexpr float unknown = NAN;
constexpr float least_sigma = 3e-4F; ///< far above rounding, so constant input is clean
constexpr int group = 15;            ///< values in a median

GPUDSP_INLINE bool is_known(float value) { return !std::isnan(value); }
GPUDSP_INLINE bool is_valid(float power)
{
    return same_bits<unsigned>(power) - 1 < 0x7f7fffffU; // above zero, and finite
}

/// The lower median of the known values among value(0) to value(count - 1). It selects
/// by rank, with no branches.
template <typename Values>
GPUDSP_INLINE float median(Values&& value, int count = group)
{
    // Turns a float's bits into an integer that sorts as the float does, and back.
    const auto in_order = [](int bits) { return bits ^ (bits >> 31 & INT_MAX); };
    constexpr int lanes = group + 1;
    float values[lanes];
    GPUDSP_UNROLL(16)
    for (int i = 0; i < lanes; ++i) {
        values[i] = i < count ? value(i) : unknown;
    }
    int keys[lanes];
    int known = 0;
    GPUDSP_VECTOR_LOOP
    for (int i = 0; i < lanes; ++i) {
        const int bits = same_bits<int>(values[i]);
        const bool is_number = (bits & INT_MAX) <= 0x7f800000;
        keys[i] = either(is_number, in_order(bits), INT_MAX);
        known += int(is_number);
    }
    int best = INT_MIN;
    GPUDSP_VECTOR_LOOP
    for (const int key : keys) {
        int below = 0;
        GPUDSP_FULLY_UNROLL
        for (int j = 0; j < group; ++j) {
            below += int(keys[j] < key);
        }
        best = greater(either(2 * below < known, key, INT_MIN), best);
    }
    return same_bits<float>(in_order(best)); // NaN if none is known
}

/// The values around one of a profile's, mirrored at its ends.
class neighbours
{
public:
    GPUDSP_INLINE neighbours(const float* profile, int length, int centre)
    {
        const int last = length - 1;
        const bool inside = centre >= group / 2 && centre + group / 2 <= last;
        GPUDSP_UNROLL(16)
        for (int i = 0; i < group; ++i) {
            const int at = centre + i - group / 2;
            d_values[i] =
                profile[inside ? at : greater(last - std::abs(last - std::abs(at)), 0)];
        }
    }

    GPUDSP_INLINE float operator()(int i) const { return d_values[i]; }

    /// The usual step from a value to the next or, as a ripple shows better, next but
    /// one.
    GPUDSP_INLINE float roughness() const
    {
        const auto steps = [this](int lag) {
            return median(
                [&](int i) { return std::abs(d_values[i + lag] - d_values[i]); },
                group - lag);
        };
        return fmaxf(steps(1), steps(2));
    }

    GPUDSP_INLINE float range() const
    {
        float low = INFINITY;
        float high = -INFINITY;
        for (const float value : d_values) {
            low = lesser(value, low);
            high = greater(value, high);
        }
        return high - low;
    }

private:
    float d_values[group] = {};
};

/// The excess that gamma noise of this sigma passes as rarely as a Gaussian passes z
/// (Wilson and Hilferty, 1931). Averaged power is such noise, at any depth.
GPUDSP_INLINE float quantile(float sigma, float z)
{
    const float d = greater(z * sigma / 3 - sigma * sigma / 9, -1.0F);
    return d * (3 + d * (3 + d)); // (1 + d)^3 - 1
}

/// The sigma of a mean of `count` pixels. Correlation that comes from a window or from
/// overlap falls off as near^(lag^2).
GPUDSP_INLINE float mean_sigma(float sigma, float count, float near, float far = 0)
{
    float inflation = 1 + far * lesser(count - 1, 32.0F);
    float correlation = 1;
    float factor = near;
    for (int lag = 1; lag <= 4; ++lag) {
        correlation *= factor;
        factor *= near * near;
        inflation += 2 * correlation * greater(1 - float(lag) / count, 0.0F);
    }
    return sigma * std::sqrt(inflation / count);
}

} // namespace gr::gpudsp::flagger
