// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/continuity.h"
#include "flagger/first_levels.h"
#include "flagger/output.h"
#include "flagger/sum_threshold.h"
#include "flagger/transients.h"

namespace gr::gpudsp::flagger {

/// The rows that one cell takes of a channel. A small batch has too few channels to keep
/// a device busy, so they are cut into stretches.
inline int stretch_of(const batch& job, int cells_at_once)
{
    const int stretches = greater(cells_at_once / (job.tiles * job.channels), 1);
    return round_up(divide_up(job.most_rows, stretches), word_bits);
}

/// The flagger's stages, in order, for both engines. A `Runner` calls a stage for every
/// cell of a table that is tiles by lines by a width, in any order:
///
///     cells(stage, tiles, lines, width)    one cell a call
///     strips(stage, tiles, lines, width)   a strip of a line's cells a call
///     lanes(stage, tiles, lines, width)    a few of them, as `lanes`, a call
///     columns(stage)                       a `column` of a tile a call
///     sweeps(window)                       SumThreshold along each channel, then each
///     row
///
/// Its `cells_at_once` is how many it takes to keep the device busy. Every batch of an
/// engine must have the same stages.
template <typename Runner>
void search(const batch& job, const Runner& run)
{
    const int tiles = job.tiles;
    const int channels = job.channels;
    const int rows = job.most_rows;
    const int parts = job.most_parts();
    const auto fit = [&](range axes, phase when) {
        const int count = axes.end - axes.begin;
        const int width =
            greater(job.most_lines(axes.begin), job.most_lines(axes.end - 1));
        run.lanes(smooth_profile{ axes.begin }, tiles, count, width);
        run.cells(fit_profile{ axes.begin, when }, tiles, count, width);
    };
    const auto guess_rows = [&](bool crude) {
        run.lanes(sample_row{ crude }, tiles, rows, group);
        run.cells(guess_row_level{ crude }, tiles, 1, rows);
    };

    run.cells(sample_noise{}, tiles, 1, samples);
    run.cells(gather_noise{}, tiles, 1, group);
    run.cells(guess_noise{}, tiles, 1, 1);
    guess_rows(true);
    run.lanes(measure_part{}, tiles, parts, channels);
    run.cells(measure_change{}, tiles, parts, job.cells());
    run.cells(measure_common_change{}, tiles, 1, parts);
    run.cells(sum_changes{}, tiles, 1, job.cells());
    run.cells(cluster_parts{}, tiles, 1, channels);
    run.cells(choose_level{}, tiles, 1, channels);
    fit({ 0, 1 }, phase::survey);
    run.cells(tabulate_scales{}, tiles, 1, channels);
    guess_rows(false);
    fit({ 1, 2 }, phase::survey);

    for (int pass = 0; pass < job.tune.passes; ++pass) {
        const bool last = pass == job.tune.passes - 1;
        const int step = last ? 1 : 2; // early passes skip every other window
        run.cells(set_limits{ last }, tiles, 1, job.tune.windows);
        run.strips(make_pixels{}, tiles, rows / row_run, channels);
        for (int window = step; window < job.tune.windows; window += step) {
            run.sweeps(window);
        }
        run.columns(sum_channels{});
        run.strips(sum_rows{}, tiles, rows, row_shares);
        run.cells(sum_tile{}, tiles, sum_tile::totals, tile_shares);
        run.cells(measure_noise{}, tiles, 1, 1);
        run.cells(measure_levels{}, tiles, 2, greater(channels, rows));
        if (!last) {
            run.cells(sum_cell{}, tiles, parts, job.cells());
            run.cells(refit_drift{}, tiles, 1, job.cells());
        }
        fit({ 0, 2 }, pass == 0 ? phase::first_pass : phase::later_pass);
        if (!last || job.tune.replace == flagger_replace::background) {
            run.cells(tabulate_scales{}, tiles, 1, channels);
        }
    }

    if (job.tune.transients) {
        const int stretch = stretch_of(job, run.cells_at_once);
        run.strips(mark_lasting{ stretch }, tiles, divide_up(rows, stretch), channels);
        run.strips(count_brief{}, tiles, rows, row_shares);
        run.cells(total_brief{}, tiles, 1, rows);
        run.strips(spare_brief{}, tiles, rows / row_run, channels);
    }
    run.cells(remember_channels{}, 1, 1, channels);
    run.cells(weigh_carriers{}, tiles, 1, channels);
    run.strips(pack_channels{}, tiles, rows / word_bits, channels);
    run.cells(hand_on_margin{}, tiles, 1, channels);
    run.cells(stitch_blocks{}, tiles, 1, channels);
    if (job.tune.eta > 0) {
        run.cells(pack_rows{}, tiles, job.block, job.pitch / word_bits);
        for (int axis = 0; axis < 2; ++axis) {
            const int words = divide_up(job.most_lines(1 - axis), word_bits);
            run.cells(carry_credits{ axis }, tiles, 2, job.most_lines(axis));
            run.cells(grow_flags{ axis }, tiles, words, job.most_lines(axis));
        }
    }
    run.columns(count_flags{});
}

} // namespace gr::gpudsp::flagger
