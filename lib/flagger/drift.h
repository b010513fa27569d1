// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/local_cubic.h"

// How the bandpass changes in the course of a tile: a coarse grid of levels, with
// straight lines between the middles of its parts and cells.
namespace gr::gpudsp::flagger {

constexpr int row_run = 16; ///< rows that lie on one of those lines

/// The sigma of a pixel's level, which is no less than rounding makes it.
GPUDSP_INLINE float scatter_at(const tile& t, float level)
{
    return greater(log_sigma(t.state().sigma),
                   lesser(t.state().step / std::exp(level), 1.0F) / 2);
}

/// Two neighbouring knots of those that divide a length equally.
struct knot_pair {
    int left;
    int right;
    float per_place;

    /// The pair for `run` places from `first` on.
    GPUDSP_INLINE knot_pair(int knots, int length, int first, int run)
        : left(bounded(((2 * first + run) * knots - length) / (2 * length),
                       0,
                       greater(knots - 2, 0))),
          right(lesser(left + 1, knots - 1)),
          per_place(float(knots) / float(length))
    {}

    /// 0 at the left knot, and 1 at the right.
    GPUDSP_INLINE float onward(int place) const
    {
        return (float(place) + 0.5F) * per_place - 0.5F - float(left);
    }
};

class channel_drift
{
public:
    GPUDSP_INLINE channel_drift(const tile& t, int channel)
        : d_tables(t.tables()),
          d_cells(t.job.cells(), t.job.channels, channel, 1),
          d_onward(d_cells.onward(channel))
    {}

    GPUDSP_INLINE float operator()(int part) const
    {
        const float* drift = d_tables.drift[part];
        return drift[d_cells.left] +
               (drift[d_cells.right] - drift[d_cells.left]) * d_onward;
    }

private:
    const tile_tables& d_tables;
    knot_pair d_cells;
    float d_onward;
};

/// One over the bandpass in a run of rows, or 0 where none is known.
struct part_scales : knot_pair {
    const float* __restrict__ before;
    const float* __restrict__ after;

    GPUDSP_INLINE part_scales(const tile& t, int row)
        : knot_pair(t.parts(), t.rows, row / row_run * row_run, row_run),
          before(t(part_field::scale, left)),
          after(t(part_field::scale, right))
    {}

    GPUDSP_INLINE float at(int channel, float how_far) const
    {
        const float first = read_only(before + channel);
        return first + (read_only(after + channel) - first) * how_far;
    }
};

/// Keeps a cell's drift about its mean, as far as it is more than noise. So a steady
/// receiver has none, and the grid costs it no sensitivity. A drift whose sigma is under
/// `least` is dropped.
GPUDSP_INLINE void keep_significant(const tile& t, int cell, float noise, float least = 0)
{
    auto& drift = t.tables().drift;
    const int parts = t.parts();
    float mean = 0;
    for (int part = 0; part < parts; ++part) {
        mean += drift[part][cell] / float(parts);
    }
    float variance = 0;
    for (int part = 0; part < parts; ++part) {
        drift[part][cell] -= mean;
        variance += drift[part][cell] * drift[part][cell] / float(parts);
    }
    const float kept =
        std::sqrt(variance) < least ? 0 : greater(1 - noise * noise / variance, 0.0F);
    for (int part = 0; part < parts; ++part) {
        drift[part][cell] *= kept;
    }
}

/// How a cell's level changes from one part to the next. Interference spoils only the
/// changes at its two ends, however long it lasts.
struct measure_change {
    GPUDSP_INLINE void operator()(const tile& t, int part, int cell) const
    {
        if (part >= t.parts()) {
            return;
        }
        const int first = t.job.cell_start(cell);
        const int end = t.job.cell_start(cell + 1);
        const auto levels = [&](int of_part) {
            return values([&](int i) {
                const int channel = spread(first, end, i);
                const float level = t(part_field::level, of_part)[channel];
                return t.job.is_protected[channel] == 0 ? level : unknown;
            });
        };
        const float sigma = scatter_at(t, levels(t.parts() / 2).median());
        if (part == 0) {
            t.tables().change_noise[cell] =
                0.11F * sigma * std::sqrt(group / float(lesser(end - first, group)));
            return;
        }
        const values changes = levels(part) - levels(part - 1);
        t.tables().changes[part - 1][cell] =
            changes.mean_near(changes.median(), 1.3F * sigma);
    }
};

struct measure_common_change {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int part) const
    {
        if (part + 1 < t.parts()) {
            const values cells = spread_over(t.tables().changes[part], t.job.cells());
            const float middle = cells.median();
            const float reach = 4 * (cells - middle).sizes().median();
            t.tables().common_change[part] = known_or(cells.mean_near(middle, reach), 0);
        }
    }
};

/// Sums a cell's changes. A sudden one is no drift, and their trend stands in for it: a
/// cubic, or a constant where so many are sudden that it fits the rest better.
struct sum_changes {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int cell) const
    {
        tile_tables& tables = t.tables();
        const float noise = tables.change_noise[cell];
        const values common([&](int i) { return tables.common_change[i]; },
                            t.parts() - 1);
        const values changes([&](int i) { return tables.changes[i][cell] - common(i); },
                             t.parts() - 1);
        const values curve = local_cubic(changes, noise);
        const float constant = changes.median();
        const float off_curve = (changes - curve).sizes().median(3);
        const float off_constant = (changes - constant).sizes().median(3);
        const bool is_curved = off_curve < off_constant - noise;
        const values trend([&](int i) { return is_curved ? curve(i) : constant; },
                           t.parts() - 1);
        const float most = 4 * greater(3 * lesser(off_curve, off_constant), noise) +
                           std::abs(constant) + (trend.most() - trend.least()) / 2;
        float sum = 0;
        float common_sum = 0;
        GPUDSP_FULLY_UNROLL
        for (int part = 0; part < group; ++part) {
            tables.drift[part][cell] = sum;
            if (cell == 0) {
                tables.common[part] = common_sum;
            }
            const bool is_steady = std::abs(changes(part) - trend(part)) <= most;
            sum += known_or(is_steady ? changes(part) : trend(part), 0);
            common_sum += common(part);
        }
        // Changes that are as erratic as their sums are large come from a busy band.
        keep_significant(
            t, cell, 1.5F * noise, 2.5F * (changes.usual_step(1) - 1.5F * noise));
    }
};

/// What the clear pixels of a cell and a part have left, beyond their channels' means.
struct sum_cell {
    GPUDSP_INLINE void operator()(const tile& t, int part, int cell) const
    {
        if (part >= t.parts()) {
            return;
        }
        constexpr int enough = 128; // channels
        const int stride = divide_up(t.job.channels, enough * t.job.cells());
        const int end = t.job.cell_start(cell + 1);
        float sum = 0;
        float total = 0;
        GPUDSP_UNROLL(8)
        for (int at = round_up(t.job.cell_start(cell), stride); at < end; at += stride) {
            const float count = t(part_field::count, part)[at];
            sum += t(part_field::sum, part)[at] - count * t(field::excess)[at];
            total += count;
        }
        t.tables().changes[part][cell] = sum;
        t.tables().counts[part][cell] = total;
    }
};

/// Adds that to the drift, but for what all cells share: the gain takes that.
struct refit_drift {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int cell) const
    {
        constexpr float prior = 16; // pixels
        tile_tables& tables = t.tables();
        float pixels = prior;
        for (int part = 0; part < t.parts(); ++part) {
            float sum = 0;
            float total = 0;
            GPUDSP_UNROLL(8)
            for (int other = 0; other < t.job.cells(); ++other) {
                sum += tables.changes[part][other];
                total += tables.counts[part][other];
            }
            const float count = tables.counts[part][cell];
            tables.drift[part][cell] +=
                (tables.changes[part][cell] - count * sum / greater(total, 1.0F)) /
                (count + prior);
            pixels += count / float(t.parts());
        }
        const tile_state& state = t.state();
        keep_significant(
            t,
            cell,
            1.5F * std::sqrt(1 + 2 * state.near[1]) *
                mean_sigma(state.sigma / state.weight, pixels, state.near[0]));
    }
};

/// Joins a channel's bandpass and drift, for the stages that visit every pixel.
struct tabulate_scales {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const channel_drift drift(t, channel);
        const float fit = t(field::fit)[channel];
        const float scale = known_or(std::exp(-fit), 0);
        for (int part = 0; part < t.parts(); ++part) {
            t(part_field::scale, part)[channel] = scale * std::exp(-drift(part));
        }
        t(field::weight)[channel] = t.state().sigma / t(field::sigma)[channel];
    }
};

} // namespace gr::gpudsp::flagger
