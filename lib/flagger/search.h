// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/first_estimates.h"
#include "flagger/moments.h"
#include "flagger/output.h"
#include "flagger/profiles.h"
#include "flagger/rank_operator.h"
#include "flagger/sum_threshold.h"

namespace gr::gpudsp::flagger {

/// The flagger's stages, in order, for both engines. A `Runner` calls a stage for every
/// cell of a table that is tiles by lines by a width, in any order:
///
///     cells(stage, tiles, lines, width)    one cell a call
///     strips(stage, tiles, lines, width)   a strip of a line's cells a call
///     columns(stage)                       a `column` of a tile a call
///     sweep_rows(window)                   SumThreshold along each row
///
/// Its `cells_at_once` is how many it takes to keep the device busy. Every batch of an
/// engine must have the same stages.
template <typename Runner>
void search(const batch& job, const Runner& run)
{
    const int tiles = job.tiles;
    const int channels = job.channels;
    const int rows = job.most_rows;
    // A small batch has too few channels for that, so a sweep cuts them into stretches.
    const int stretches = greater(run.cells_at_once / (tiles * channels), 1);
    const int stretch = round_up(divide_up(rows, stretches), word_bits);
    const auto fit = [&](range axes, phase when, bool first_pass) {
        const int count = axes.end - axes.begin;
        const int width =
            greater(job.most_lines(axes.begin), job.most_lines(axes.end - 1));
        run.cells(smooth_profile{ axes.begin }, tiles, count, width);
        run.cells(fit_profile{ axes.begin, when, first_pass }, tiles, count, width);
    };

    run.cells(sample_noise{}, tiles, 1, samples);
    run.cells(gather_noise{}, tiles, 1, group);
    run.cells(guess_noise{}, tiles, 1, 1);
    run.columns(find_quiet_levels{});
    fit({ 0, 1 }, phase::survey, false);
    run.cells(sample_row{}, tiles, rows, group);
    run.cells(guess_row_level{}, tiles, 1, rows);
    fit({ 1, 2 }, phase::survey, false);

    for (int pass = 0; pass < job.tune.passes; ++pass) {
        const bool last = pass == job.tune.passes - 1;
        const int step = last ? 1 : 2; // early passes skip every other window
        run.cells(set_limits{ last }, tiles, 1, job.tune.windows);
        run.strips(make_pixels{}, tiles, rows / make_pixels::rows, channels);
        for (int window = step; window < job.tune.windows; window += step) {
            run.strips(sweep_channels{ window, stretch },
                       tiles,
                       divide_up(rows, stretch),
                       channels);
            run.sweep_rows(window);
        }
        run.columns(sum_channels{});
        run.strips(sum_rows{}, tiles, rows, row_parts);
        run.cells(sum_tile{}, tiles, sum_tile::totals, tile_parts);
        run.cells(measure_noise{}, tiles, 1, 1);
        run.cells(measure_levels{}, tiles, 2, greater(channels, rows));
        fit({ 0, 2 }, last ? phase::last : phase::early, pass == 0);
    }

    run.cells(remember_channels{}, 1, 1, channels);
    run.cells(find_weak_carriers{}, tiles, 1, channels);
    run.strips(pack_channels{}, tiles, rows / word_bits, channels);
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
