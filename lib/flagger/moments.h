// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/batch.h"
#include "flagger/statistics.h"

// Winsorized statistics of the pixels that are still clear: the lines' levels, and the
// noise with its correlations.
namespace gr::gpudsp::flagger {

constexpr int far_lag = 8;
constexpr int tile_parts = 64;

class winsorizer
{
public:
    GPUDSP_INLINE explicit winsorizer(const tile& t)
        : d_low(t.state().low), d_high(t.state().high)
    {}

    /// A clear pixel's units, within bounds; 0 for any other.
    GPUDSP_INLINE int operator()(pixel p) const
    {
        return either(mark_of(p) == clear, bounded(units_of(p), d_low, d_high), 0);
    }

private:
    int d_low;
    int d_high;
};

struct sum_channels {
    template <typename Column>
    GPUDSP_INLINE void operator()(const tile& t, Column s) const
    {
        const winsorizer clipped(t);
        const int to_the_edge = t.job.channels - s.first;
        const range rows = s.share(t.rows);
        int count[Column::most] = {};
        int usable[Column::most] = {};
        float previous[Column::most] = {};
        float sums[5][Column::most] = {};
        for (int l = 0; rows.begin > 0 && l < s.width(); ++l) {
            previous[l] = float(clipped(t.pixels(rows.begin - 1)[s.first + l]));
        }
        GPUDSP_UNROLL(8)
        for (int row = rows.begin; row < rows.end; ++row) {
            // Reading past a row's end is safe, as the array has room behind its last.
            const pixel* pixels = t.pixels(row) + s.first;
            for (int l = 0; l < s.width(); ++l) {
                const auto x = float(clipped(pixels[l]));
                const auto next = float(clipped(pixels[l + 1]));
                const auto far = float(clipped(pixels[l + far_lag]));
                count[l] += int(mark_of(pixels[l]) == clear);
                usable[l] += int(mark_of(pixels[l]) < invalid);
                sums[0][l] += x;
                sums[1][l] += x * x;
                sums[2][l] += x * previous[l];
                sums[3][l] += x * next;
                sums[4][l] += x * far;
                previous[l] = x;
            }
        }
        for (int l = 0; l < s.width(); ++l) {
            for (auto& sum : sums) {
                sum[l] = s.join(sum[l]);
            }
            t(field::count)[s.first + l] = float(s.join(count[l]));
            t(field::usable)[s.first + l] = float(s.join(usable[l]));
            t(field::sum)[s.first + l] = sums[0][l];
            t(field::squares)[s.first + l] = sums[1][l];
            t(field::next_row)[s.first + l] = sums[2][l];
            t(field::next_channel)[s.first + l] = l + 1 < to_the_edge ? sums[3][l] : 0;
            t(field::far_channel)[s.first + l] =
                l + far_lag < to_the_edge ? sums[4][l] : 0;
        }
    }
};

/// Each of a row's `row_parts` takes every so manyth channel.
struct sum_rows {
    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int row, strip<Most> s) const
    {
        if (row >= t.rows) {
            return;
        }
        constexpr int lanes = Most == 1 ? 1 : row_parts;
        const winsorizer clipped(t);
        const pixel* pixels = t.pixels(row);
        const int channels = t.job.channels;
        int sums[3][lanes] = {};
        GPUDSP_UNROLL(8)
        for (int first = s.first; first < channels; first += row_parts) {
            GPUDSP_VECTOR_LOOP
            for (int l = 0; l < lanes; ++l) {
                const auto p =
                    pixel(either(first + l < channels, pixels[first + l], invalid));
                sums[0][l] += int(mark_of(p) == clear);
                sums[1][l] += int(mark_of(p) < invalid);
                sums[2][l] += clipped(p);
            }
        }
        for (int k = 0; k < 3; ++k) {
            for (int l = 0; l < lanes; ++l) {
                t.row_scratch(row)[k * row_parts + s.first + l] = float(sums[k][l]);
            }
        }
    }
};

/// The channels' count, and then their five sums, each in `tile_parts`.
struct sum_tile {
    static constexpr int totals = 6;

    GPUDSP_INLINE void operator()(const tile& t, int total, int part) const
    {
        const float* values =
            t(total == 0 ? field::count : field(int(field::sum) + total - 1));
        float sum = 0;
        GPUDSP_UNROLL(8)
        for (int channel = part; channel < t.job.channels; channel += tile_parts) {
            sum += values[channel];
        }
        t.scratch()[total * tile_parts + part] = sum;
    }
};

struct measure_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int /*at*/) const
    {
        float totals[sum_tile::totals] = {};
        GPUDSP_UNROLL(8)
        for (int part = 0; part < tile_parts; ++part) {
            for (int k = 0; k < sum_tile::totals; ++k) {
                totals[k] += t.scratch()[k * tile_parts + part];
            }
        }
        tile_state& state = t.state();
        const float count = greater(totals[0], 1.0F);
        const float mean = state.mean = totals[1] * state.unit / count;
        const auto covariance = [&](int k) {
            return totals[k] * state.unit * state.unit / count - mean * mean;
        };
        if (count >= 64) {
            const float variance = greater(covariance(2), least_sigma * least_sigma);
            state.sigma = bounded(
                std::sqrt(greater(covariance(2), 0.0F)) / (1 + mean), least_sigma, 2.0F);
            state.near[0] = bounded(covariance(3) / variance, 0.0F, 0.9F);
            state.near[1] = bounded(covariance(4) / variance, 0.0F, 0.9F);
            state.far =
                bounded(covariance(5) / variance - 2 / std::sqrt(count), 0.0F, 0.1F);
        }
    }
};

/// A line with few clear pixels stays near its background. The bandpass takes the tile's
/// mean excess, so the gain must not.
struct measure_levels {
    GPUDSP_INLINE void operator()(const tile& t, int axis, int at) const
    {
        constexpr float prior = 8; // pixels
        if (at >= t.lines(axis)) {
            return;
        }
        float& count = t(field::count, axis)[at];
        float& usable = t(field::usable, axis)[at];
        const auto total = [&](int k) {
            float sum = 0;
            for (int part = 0; part < row_parts; ++part) {
                sum += t.row_scratch(at)[k * row_parts + part];
            }
            return sum;
        };
        if (axis == 1) {
            count = total(0);
            usable = total(1);
        }
        const tile_state& state = t.state();
        const float sum = (axis == 0 ? t(field::sum)[at] : total(2)) * state.unit;
        const float excess = log1pf((sum + prior * state.mean) / (count + prior)) -
                             (axis == 0 ? 0 : log1pf(state.mean));
        t(field::level, axis)[at] =
            usable > 0 ? t(field::fit, axis)[at] + excess : unknown;
        t(field::noise, axis)[at] =
            mean_sigma(state.sigma, count + prior, state.near[axis]);
    }
};

} // namespace gr::gpudsp::flagger
