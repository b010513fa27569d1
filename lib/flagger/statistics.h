// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/batch.h"

#include <cmath>

namespace gr::gpudsp::flagger {

constexpr float unknown = NAN;
constexpr float least_sigma = 3e-4F; ///< far above rounding, so constant input is clean
constexpr float dip_caution = 1.25F; ///< how much surer than an excess a dip must be

template <typename Real>
GPUDSP_INLINE auto is_known(Real value)
{
    return value >= -INFINITY;
}

template <typename Real, typename Other>
GPUDSP_INLINE Real known_or(Real value, Other other)
{
    return is_known(value) ? value : Real(other);
}

/// Finite and above zero, or zero where that is data.
GPUDSP_INLINE bool is_valid(float power, bool zero_is_data)
{
    const auto bits = same_bits<unsigned>(power);
    return int(bits - 1 < 0x7f7fffffU) + int(bits << 1 < unsigned(zero_is_data)) != 0;
}

/// The sigma of the logarithm of gamma noise.
GPUDSP_INLINE float log_sigma(float sigma) { return sigma * (1 + 0.28F * sigma * sigma); }

/// The noise of a channel at this level. Rounding to steps that are larger than the
/// noise leaves errors of up to a step, which do not average out.
GPUDSP_INLINE float channel_sigma(const tile_state& state, float level, float measured)
{
    const float step = lesser(known_or(state.step / std::exp(level), 0), 1.0F);
    return greater(greater(state.sigma, 0.95F * measured), step - measured);
}

GPUDSP_INLINE float line_sigma(const tile& t, int axis, int at)
{
    return axis == 0 ? t(field::sigma)[at] : t.state().sigma / t.state().weight;
}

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
