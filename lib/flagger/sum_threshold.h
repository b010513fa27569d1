// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/drift.h"

#include <type_traits>

// SumThreshold (Offringa et al., 2010): windows of 1, 2, 4 and more pixels slide along
// both axes, and one whose sum is too high or too low is flagged. The sweeps themselves
// are each engine's own.
namespace gr::gpudsp::flagger {

/// The limits of one window length. Early passes only clear the way for statistics, so
/// they are a little more cautious.
struct set_limits {
    bool last_pass;

    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int window) const
    {
        // The part of the limit that a flagged pixel counts for. Noise would widen every
        // flag if it were all; the shortest and longest windows gain more than that
        // costs.
        const float fill =
            window == 1 ? 1 : bounded(0.15F * float(window) + 0.05F, 0.7F, 1.0F);
        constexpr float most_limit = 2 * most_units;
        const tuning& tune = t.job.tune;
        tile_state& state = t.state();
        const float unit = quantile(state.sigma, 6) / most_units;
        const float z = tune.threshold / tune.sensitivity * (last_pass ? 1 : 1.2F) *
                        std::pow(1.41421356F / tune.ratio, float(window));
        const auto width = float(1 << window);
        for (int axis = 0; axis < 2; ++axis) {
            const float sigma = mean_sigma(
                state.sigma, width, state.near[axis], axis == 0 ? 0 : state.far);
            const float limit = lesser(quantile(sigma, z) / unit, most_limit);
            const float low = lesser(dip_caution * z * sigma / unit, most_limit + 1);
            state.limits[window][axis] = { int(std::floor(limit * width)),
                                           -int(std::floor(low * width)),
                                           int(std::floor(limit * fill)) };
        }
        if (window == 0) {
            state.unit = unit;
            state.first_limit = quantile(state.sigma, z);
            state.first_low = -dip_caution * z * state.sigma;
            state.low = int(std::rint(quantile(state.sigma, -3.5F) / unit));
            state.high = int(std::rint(quantile(state.sigma, 3.5F) / unit));
        }
    }
};

/// Removes the background from a few rows, and applies the window of one pixel.
struct make_pixels {
    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int line, strip<Most> s) const
    {
        if (line * row_run >= t.rows) {
            return;
        }
        const tile_state& state = t.state();
        const float per_unit = 1 / state.unit;
        const float limit = state.first_limit;
        const float low = state.first_low;
        const float lift = state.lift;
        const bool zero_is_data = t.job.tune.zero_is_data;
        const part_scales scales(t, line * row_run);
        const float* __restrict__ weights = t(field::weight) + s.first;
        const std::uint8_t* __restrict__ is_protected = t.job.is_protected + s.first;
        GPUDSP_UNROLL(16)
        for (int i = 0; i < row_run; ++i) {
            const int row = lesser(line * row_run + i, t.rows - 1);
            const float gain = read_only(t(field::scale, 1) + row);
            const float onward = scales.onward(row);
            const float* __restrict__ power = t.power(row) + s.first;
            pixel* __restrict__ out = t.pixels(row) + s.first;
            for (int l = 0; l < s.width(); ++l) {
                const float value = read_only(power + l);
                const float scale = scales.at(s.first + l, onward);
                const float excess =
                    ((value + lift) * scale * gain - 1) * read_only(weights + l);
                const float units =
                    bounded(excess * per_unit, -float(most_units), float(most_units));
                const int found =
                    (int(units + 512.5F) - 512) * 2 * dip +
                    either(excess > limit, flagged, int(excess < low) * (dip + flagged));
                const int marked = either(read_only(is_protected + l) != 0,
                                          protected_pixel,
                                          either(scale != 0, found, clear));
                out[l] = pixel(either(is_valid(value, zero_is_data), marked, invalid));
            }
        }
    }
};

/// One window length along one axis.
class sweep
{
public:
    GPUDSP_INLINE sweep(const tile& t, int window, int axis)
        : d_limit(t.state().limits[window][axis].sum),
          d_low(t.state().limits[window][axis].low),
          d_width(1 << window),
          d_fill(small(t.state().limits[window][axis].fill)),
          d_mark(small(2 * window + axis))
    {}

    GPUDSP_INLINE int width() const { return d_width; }

    template <typename Sum>
    GPUDSP_INLINE bool is_over(Sum sum) const
    {
        return sum > Sum(d_limit);
    }

    template <typename Sum>
    GPUDSP_INLINE bool is_under(Sum sum) const
    {
        return sum < Sum(d_low);
    }

    /// A flagged dip counts for as much below the background as an excess does above.
    GPUDSP_INLINE small worth(pixel p) const
    {
        using natural = std::make_unsigned_t<small>;
        const auto if_dip = small(pixel(p * (0x8000 / dip)) >> 15);
        return either<small>(
            natural(mark_of(p) - 1) < natural(d_mark - 1), d_fill ^ if_dip, units_of(p));
    }

    /// Flags the windows that start at `first` + n on a line, for each bit n of `over`
    /// and of `under`. All before `done` is flagged already, and so it stays.
    GPUDSP_INLINE void flag_windows(pixel* line,
                                    std::size_t stride,
                                    int first,
                                    std::uint32_t over,
                                    std::uint32_t under,
                                    int& done) const
    {
        for (std::uint32_t hits = over | under; hits != 0; hits &= hits - 1) {
            const int n = zeros_from(hits, 0);
            const int mark = d_mark + ((over >> n & 1) != 0 ? 0 : dip);
            for (done = greater(first + n, done); done < first + n + d_width; ++done) {
                flag(line[done * stride], mark);
            }
        }
    }

private:
    int d_limit;
    int d_low;
    int d_width;
    small d_fill;
    small d_mark;
};

} // namespace gr::gpudsp::flagger
