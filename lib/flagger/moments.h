// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/drift.h"

// Winsorized statistics of the pixels that are still clear: the lines' levels, and the
// noise with its correlations.
namespace gr::gpudsp::flagger {

constexpr int far_lag = 8;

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
        const float unit = t.state().unit;
        const float* weights = t(field::weight) + s.first;
        const range parts = s.share(t.parts());
        int row = t.part_start(parts.begin);
        int count[Column::most] = {};
        int usable[Column::most] = {};
        float previous[Column::most] = {};
        float sums[5][Column::most] = {};
        for (int l = 0; row > 0 && l < s.width(); ++l) {
            previous[l] = float(clipped(t.pixels(row - 1)[s.first + l]));
        }
        for (int part = parts.begin; part < parts.end; ++part) {
            const int end = t.part_start(part + 1);
            int part_count[Column::most] = {};
            float part_sum[Column::most] = {};
            GPUDSP_UNROLL(8)
            for (; row < end; ++row) {
                // Reading past a row's end is safe, as the array has room behind its
                // last.
                const pixel* pixels = t.pixels(row) + s.first;
                for (int l = 0; l < s.width(); ++l) {
                    const auto x = float(clipped(pixels[l]));
                    const auto next = float(clipped(pixels[l + 1]));
                    const auto far = float(clipped(pixels[l + far_lag]));
                    part_count[l] += int(mark_of(pixels[l]) == clear);
                    usable[l] += int(mark_of(pixels[l]) < invalid);
                    part_sum[l] += x;
                    sums[1][l] += x * x;
                    sums[2][l] += x * previous[l];
                    sums[3][l] += x * next;
                    sums[4][l] += x * far;
                    previous[l] = x;
                }
            }
            for (int l = 0; l < s.width(); ++l) {
                t(part_field::count, part)[s.first + l] = float(part_count[l]);
                t(part_field::sum, part)[s.first + l] = part_sum[l] * unit / weights[l];
                count[l] += part_count[l];
                sums[0][l] += part_sum[l];
            }
        }
        for (int l = 0; l < s.width(); ++l) {
            for (auto& sum : sums) {
                sum[l] = s.join(sum[l]);
            }
            const int at = s.first + l;
            const auto clear_ones = float(s.join(count[l]));
            const float mean = sums[0][l] / clear_ones;
            const float variance = greater(sums[1][l] / clear_ones - mean * mean, 0.0F);
            t(field::count)[at] = clear_ones;
            t(field::usable)[at] = float(s.join(usable[l]));
            t(field::sum)[at] = sums[0][l];
            t(field::squares)[at] = sums[1][l];
            t(field::next_row)[at] = sums[2][l];
            t(field::next_channel)[at] = at + 1 < t.job.channels ? sums[3][l] : 0;
            t(field::far_channel)[at] = at + far_lag < t.job.channels ? sums[4][l] : 0;
            t(field::weights)[at] = clear_ones * weights[l];
            t(field::scatter)[at] =
                clear_ones >= 16 ? std::sqrt(variance) * unit / weights[l] : unknown;
        }
    }
};

/// Several sums of `term(pixel, sum)` over a row. Each of the `row_shares` takes every so
/// manyth channel.
template <int Sums, int Most, typename Term>
GPUDSP_INLINE void sum_row_shares(const tile& t, int row, strip<Most> s, const Term& term)
{
    if (row >= t.rows) {
        return;
    }
    constexpr int lanes = Most == 1 ? 1 : row_shares;
    const pixel* pixels = t.pixels(row);
    const int channels = t.job.channels;
    int sums[Sums][lanes] = {};
    GPUDSP_UNROLL(8)
    for (int first = s.first; first < channels; first += row_shares) {
        GPUDSP_VECTOR_LOOP
        for (int l = 0; l < lanes; ++l) {
            const auto p =
                pixel(either(first + l < channels, pixels[first + l], invalid));
            GPUDSP_FULLY_UNROLL
            for (int k = 0; k < Sums; ++k) {
                sums[k][l] += term(p, k);
            }
        }
    }
    for (int k = 0; k < Sums; ++k) {
        for (int l = 0; l < lanes; ++l) {
            t.row_scratch(row)[k * row_shares + s.first + l] = float(sums[k][l]);
        }
    }
}

GPUDSP_INLINE float row_total(const tile& t, int row, int sum)
{
    float total = 0;
    for (int share = 0; share < row_shares; ++share) {
        total += t.row_scratch(row)[sum * row_shares + share];
    }
    return total;
}

/// A row's clear pixels, its usable ones, and the sum of the clear.
struct sum_rows {
    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int row, strip<Most> s) const
    {
        const winsorizer clipped(t);
        sum_row_shares<3>(t, row, s, [&](pixel p, int sum) {
            return sum == 2 ? clipped(p) : int(mark_of(p) < (sum == 0 ? 1 : invalid));
        });
    }
};

/// The channels' fields from `count` to `weights`, each in `tile_shares`.
struct sum_tile {
    static constexpr int totals = int(field::weights) - int(field::count) + 1;

    GPUDSP_INLINE void operator()(const tile& t, int total, int share) const
    {
        const float* terms = t(field(int(field::count) + total));
        float sum = 0;
        GPUDSP_UNROLL(8)
        for (int channel = share; channel < t.job.channels; channel += tile_shares) {
            sum += terms[channel];
        }
        t.tables().totals[total][share] = sum;
    }
};

struct measure_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int /*at*/) const
    {
        float totals[sum_tile::totals] = {};
        GPUDSP_UNROLL(8)
        for (int share = 0; share < tile_shares; ++share) {
            for (int k = 0; k < sum_tile::totals; ++k) {
                totals[k] += t.tables().totals[k][share];
            }
        }
        tile_state& state = t.state();
        const float count = greater(totals[0], 1.0F);
        const float mean = state.mean = totals[1] * state.unit / count;
        state.weight = totals[0] > 0 ? totals[6] / count : 1;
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
        const tile_state& state = t.state();
        const float fit = t(field::fit, axis)[at];
        float& count = t(field::count, axis)[at];
        float& usable = t(field::usable, axis)[at];
        if (axis == 1) {
            count = row_total(t, at, 0);
            usable = row_total(t, at, 1);
        }
        const float sum = axis == 0 ? t(field::sum)[at] / t(field::weight)[at]
                                    : row_total(t, at, 2) / state.weight;
        const float usual = state.mean / state.weight;
        const float excess = (sum * state.unit + prior * usual) / (count + prior);
        if (axis == 0) {
            const float measured =
                neighbours(t(field::scatter), t.job.channels, at).median();
            t(field::sigma)[at] = channel_sigma(
                state, fit, known_or(measured / (1 + state.mean), state.sigma));
            t(field::excess)[at] = excess;
        }
        t(field::level, axis)[at] =
            usable > 0 ? fit + (log1pf(excess) - (axis == 0 ? 0 : log1pf(usual)))
                       : unknown;
        t(field::noise, axis)[at] =
            mean_sigma(line_sigma(t, axis, at), count + prior, state.near[axis]);
    }
};

} // namespace gr::gpudsp::flagger
