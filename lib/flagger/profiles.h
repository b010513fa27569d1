// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/batch.h"
#include "flagger/statistics.h"

// From the lines' levels to the background, and to the lines that are flagged whole.
// Bandpass and gain are fitted alike, as the profiles of the two axes. A stage's line of
// cells is one of those, from `first_axis` on.
namespace gr::gpudsp::flagger {

constexpr float line_z = 5.5F;

enum class phase { survey, early, last };

struct smooth_profile {
    int first_axis;

    GPUDSP_INLINE void operator()(const tile& t, int line, int at) const
    {
        const int axis = first_axis + line;
        if (at < t.lines(axis)) {
            t(field::narrow, axis)[at] =
                median(neighbours(t(field::level, axis), t.lines(axis), at));
        }
    }
};

struct fit_profile {
    int first_axis;
    phase when;
    bool first_pass;

    GPUDSP_INLINE void operator()(const tile& t, int line, int at) const
    {
        const int axis = first_axis + line;
        if (at >= t.lines(axis)) {
            return;
        }
        const float level = t(field::level, axis)[at];
        const float noise = t(field::noise, axis)[at];
        const float fit = background(t, axis, at, level, noise);
        float& kept = t(field::fit, axis)[at];
        if (is_known(fit)) {
            kept = fit;
        } else if (when == phase::survey) {
            kept = axis == 0 ? unknown : 0;
        }
        t(field::scale, axis)[at] = std::exp(-kept);

        if (when == phase::survey) {
            t(field::whole, axis)[at] =
                float(axis == 0 && t.job.is_protected[at] != 0 ? protected_pixel : clear);
            if (axis == 0) {
                t(field::floor)[at] = level - fit;
            }
        } else if (stands_out(t, axis, at, level - fit, noise)) {
            t(field::whole, axis)[at] = flagged;
        }
        if (first_pass && axis == 0) {
            t(field::above)[at] = level - fit;
            t(field::above_noise)[at] = noise;
        }
    }

private:
    /// A running median, which keeps steps and slopes. It follows a line's own level as
    /// far as the profile there is rougher than noise, and down into notches. What rises
    /// over the median of a quarter of the profile is a wide signal: by 3 dB for the
    /// bandpass, which may have humps, and by 1 dB for the gain, or by anything where
    /// most of a spectrum is flagged.
    GPUDSP_INLINE float
    background(const tile& t, int axis, int at, float level, float noise) const
    {
        const int length = t.lines(axis);
        const float* narrow = t(field::narrow, axis);
        const float roughness = neighbours(t(field::level, axis), length, at).roughness();
        const float allowance = 4.5F * greater(roughness - 1.8F * noise, 0.0F);
        const float own =
            fminf(narrow[at] + lesser(greater(level - narrow[at], 0.0F), allowance),
                  level + 3 * noise);
        const int stride = greater(length / 56, 1);
        const float wide = median([&](int i) {
            return narrow[bounded(at + (i - group / 2) * stride, 0, length - 1)];
        });
        const float gain_hump = is_busy(t, axis, at) ? 0 : 0.23F;
        return own <= wide + (axis == 0 ? 0.69F : gain_hump) ? own : wide;
    }

    GPUDSP_INLINE bool is_busy(const tile& t, int axis, int at) const
    {
        return when != phase::survey &&
               2 * t(field::count, axis)[at] < t(field::usable, axis)[at];
    }

    /// Of a line that is mostly flagged already, little evidence decides the rest.
    /// Before the last pass, only a carrier that never pauses is certain.
    GPUDSP_INLINE bool
    stands_out(const tile& t, int axis, int at, float above, float noise) const
    {
        const float count = t(field::count, axis)[at];
        const float sensitivity = t.job.tune.sensitivity;
        const float z = is_busy(t, axis, at) ? 3 : line_z;
        const float least = 0.2F * t.state().sigma / sensitivity;
        return count > 0 &&
               expm1f(above) > greater(quantile(noise, z / sensitivity), least) &&
               (when == phase::last || (axis == 0 && t(field::floor)[at] > 0.6F * above));
    }
};

/// The one stage that goes through a batch's tiles in order: a running mean of how far
/// each channel lies above the background.
struct remember_channels {
    GPUDSP_INLINE void operator()(const tile& first, int /*line*/, int channel) const
    {
        constexpr float span = 4096; // spectra
        const batch& job = first.job;
        float mean = job.remembers ? job.memory[channel] : 0;
        float rows = job.remembers ? job.memory[job.channels + channel] : 0;
        GPUDSP_UNROLL(8)
        for (int index = 0; index < job.tiles; ++index) {
            const tile t(job, index);
            const float above = read_only(t(field::above) + channel);
            const float sigma = read_only(&t.state().sigma);
            if (is_known(above)) {
                const auto more = float(t.own_rows);
                rows = lesser(rows + more, greater(span, more));
                mean += (lesser(above, sigma) - mean) * more / rows;
            }
            t(field::remembered)[channel] = mean;
            t(field::remembered_rows)[channel] = rows;
        }
        job.memory[channel] = mean;
        job.memory[job.channels + channel] = rows;
    }
};

/// A weak carrier must beat the noise, its neighbours' scatter and the error that a
/// running median makes on a slope. It is dropped once a tile clearly lacks it.
struct find_weak_carriers {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const tile_state& state = t.state();
        const float mean = t(field::remembered)[channel];
        const float noise =
            mean_sigma(state.sigma, t(field::remembered_rows)[channel], state.near[0]);
        const auto around = [&](field name) {
            return neighbours(t(name), t.job.channels, channel);
        };
        const float least = greater(quantile(noise, line_z), 0.1F * state.sigma);
        const float sensed = mean * t.job.tune.sensitivity;
        if (sensed > least &&
            t(field::above)[channel] > mean - 3 * t(field::above_noise)[channel] &&
            mean > greater(least, 5 * around(field::remembered).roughness()) /
                           t.job.tune.sensitivity +
                       around(field::fit).range() / 2) {
            t(field::whole)[channel] = flagged;
        }
    }
};

} // namespace gr::gpudsp::flagger
