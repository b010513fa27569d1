// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/local_cubic.h"

// From the lines' levels to the background, and to the evidence against whole lines.
// Bandpass and gain are fitted alike, as the profiles of the two axes. A stage's line of
// cells is one of those, from `first_axis` on.
namespace gr::gpudsp::flagger {

constexpr float line_z = 5.5F;
constexpr float faintest_line = 0.2F; ///< in sigmas of a pixel

constexpr float most_evidence = 1.5F; ///< so that a carrier is soon released

enum class phase { survey, first_pass, later_pass };

struct smooth_profile {
    int first_axis;

    template <typename Real>
    GPUDSP_INLINE void operator()(const tile& t, int line, lanes<Real> cells) const
    {
        const int axis = first_axis + line;
        const int length = t.lines(axis);
        if (cells.first >= length) {
            return;
        }
        const float* levels = t(field::level, axis);
        const auto near = neighbours(levels, length, cells);
        const auto curve = local_cubic(
            near, cells.read(length, [&](int at) { return t(field::noise, axis)[at]; }));
        const Real own = cells.read(
            length, [&](int at) { return float(at - first_neighbour(length, at)); });
        Real fitted = {};
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < group; ++i) {
            fitted = own == float(i) ? curve(i) : fitted;
        }
        cells.write(length, fitted, [&](int at, float level) {
            t(field::narrow, axis)[at] = greater(hollow(levels, length, at), level);
        });
        cells.write(length, (near - curve).roughness(), [&](int at, float rough) {
            t(field::rough, axis)[at] = rough;
        });
    }

private:
    /// The foot of a spectral line rises faster than a cubic can. But unlike a carrier it
    /// lies under every chord across it. So does a filter's skirt at the band's edge,
    /// where the profile is mirrored.
    GPUDSP_INLINE static float hollow(const float* levels, int length, int at)
    {
        const int last = length - 1;
        float lowest = INFINITY;
        for (int d = 1; d <= lesser(group / 2, last); ++d) {
            const float left = levels[std::abs(at - d)];
            lowest = lesser((left + levels[last - std::abs(last - at - d)]) / 2, lowest);
        }
        return lowest < INFINITY ? lesser(lowest, levels[at]) : unknown;
    }
};

struct fit_profile {
    int first_axis;
    phase when;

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
        kept = known_or(fit, when != phase::survey ? kept : axis == 0 ? unknown : 0);
        if (axis == 1) {
            t(field::scale, 1)[at] = std::exp(-kept);
            judge_spectrum(t, at, level - fit, noise);
        } else if (when == phase::survey) {
            t(field::floor)[at] -= fit;
            t(field::sigma)[at] = channel_sigma(t.state(), fit, t.state().sigma);
            t(field::whole)[at] = 0;
        } else {
            judge_channel(t, at, level - fit, noise);
        }
    }

private:
    GPUDSP_INLINE void
    judge_spectrum(const tile& t, int at, float above, float noise) const
    {
        const float sure = when == phase::survey ? 0 : evidence(t, 1, at, above, noise);
        const bool is_lost = when != phase::survey &&
                             16 * t(field::count, 1)[at] < t(field::usable, 1)[at];
        t(field::whole, 1)[at] = is_lost || sure > 1 || sure < -dip_caution ? 1 : 0;
    }

    GPUDSP_INLINE void
    judge_channel(const tile& t, int at, float above, float noise) const
    {
        float& whole = t(field::whole)[at];
        whole = greater(evidence(t, 0, at, above, noise), whole);
        if (is_busy(t, 0, at)) {
            // What a burst leaves unflagged is no evidence against the rest. A carrier
            // never pauses, and one that is well above the fit needs none.
            const float floor = t(field::floor)[at];
            whole = floor > 0.6F * t(field::sigma)[at] ? most_evidence
                    : floor > 0                        ? whole
                                                       : 0;
        }
        if (when == phase::first_pass) {
            t(field::above)[at] = above;
            t(field::above_noise)[at] = noise;
        }
    }

    /// The local cubic, and a line's own level as far as the profile there is rougher
    /// than noise. What rises over the median of a quarter of the profile is a wide
    /// signal: by 3 dB for the bandpass, which may have humps, and by 1 dB for the gain,
    /// or by anything where most of a spectrum is flagged. A notch in the bandpass is the
    /// receiver's, and one in the gain is a dip.
    GPUDSP_INLINE float
    background(const tile& t, int axis, int at, float level, float noise) const
    {
        const int length = t.lines(axis);
        const float* narrow = t(field::narrow, axis);
        const float* roughs = t(field::rough, axis);
        const float usually = far_apart(roughs, length, at).median();
        // A cubic is less sure at the ends of its values.
        const float aside =
            float(2 * (at - first_neighbour(length, at))) / (group - 1) - 1;
        const float rough = greater(roughs[at], usually) * (1 + aside * aside);
        const float allowance =
            (axis == 0 ? 4.5F : 6.0F) * greater(rough - 1.8F * noise, 0.0F);
        float own =
            narrow[at] + bounded(known_or(level - narrow[at], 0), -allowance, allowance);
        const float wide = far_apart(narrow, length, at).median();
        if (axis == 0) {
            own = fminf(own, level + 3 * noise);
            return own <= wide + 0.69F ? own : wide;
        }
        own = own <= wide + (is_busy(t, axis, at) ? 0 : 0.23F) ? own : wide;
        const values around = far_apart(narrow, length, at, 1);
        const float low = lesser(own, narrow[at]);
        const float depth = around.median(4) - low;
        const float beyond_noise = depth - 5 * greater(usually, noise);
        const bool is_dip = beyond_noise > 0 &&
                            beyond_noise > spread_over(narrow, length).roughness() &&
                            has_wall(narrow, length, at, -1, low, depth / 2) &&
                            has_wall(narrow, length, at, 1, low, depth / 2);
        return is_dip ? around.median() : own;
    }

    /// Whether a profile rises by `height` within two places, in the quarter of it to one
    /// side of a `low` one. A dip ends so, and a gain that wanders does not.
    GPUDSP_INLINE static bool
    has_wall(const float* profile, int length, int at, int side, float low, float height)
    {
        const int room = lesser(side < 0 ? at : length - 1 - at, length / 4);
        for (int step = 1; step <= room; ++step) {
            const int top = at + side * step;
            if (profile[top] - (step <= 2 ? low : profile[top - 2 * side]) > height) {
                return true;
            }
        }
        return false;
    }

    GPUDSP_INLINE bool is_busy(const tile& t, int axis, int at) const
    {
        return when != phase::survey &&
               2 * t(field::count, axis)[at] < t(field::usable, axis)[at];
    }

    /// How far a line's clear pixels stand out, where 1 is enough. Of a line that is
    /// mostly flagged already, little decides the rest.
    GPUDSP_INLINE float
    evidence(const tile& t, int axis, int at, float above, float noise) const
    {
        const float sensitivity = t.job.tune.sensitivity;
        const float z = is_busy(t, axis, at) ? 3 : line_z;
        const float least = faintest_line * line_sigma(t, axis, at) / sensitivity;
        const float found =
            expm1f(above) / greater(quantile(noise, z / sensitivity), least);
        return t(field::count, axis)[at] > 0 ? known_or(found, 0) : 0;
    }
};

} // namespace gr::gpudsp::flagger
