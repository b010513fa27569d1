// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "planner/demand.h"
#include "planner/shape.h"

// Powers of two need no search, so their kernels can be built in. These shapes measured
// fastest, even where a few registers spill.
namespace gr::gpudsp::planner {

constexpr int largest_power_of_two(const demand& wanted)
{
    int size = 1;
    while (2 * size <= most_points(wanted)) {
        size *= 2;
    }
    return size;
}

constexpr int points_of_a_thread(int size, const demand& wanted)
{
    if (size <= (wanted.kind == use::columns ? 16 : 8)) {
        return size; // one stage
    }
    if (size <= 64 || wanted.point_bytes > 8) {
        return size == 16 ? 4 : 8;
    }
    // A tile's teams that are warps do not wait for each other.
    return size > 4096 || (size == 1024 && wanted.kind == use::tile) ? 32 : 16;
}

/// On a multiprocessor, by the registers that a thread's points and totals take.
constexpr int resident_threads(int size, const demand& wanted)
{
    const int held =
        points_of_a_thread(size, wanted) * (wanted.point_bytes / 4 + wanted.kept);
    if (held <= 24 || wanted.kind == use::columns) {
        return 1024;
    }
    if (held <= 48) {
        return wanted.kind == use::sums && size < 4096 ? 640 : 768;
    }
    return held <= 128 ? 512 : 256;
}

constexpr fft_shape power_of_two_shape(int size, const demand& wanted)
{
    const bool sums = wanted.kind == use::sums;
    const int points = points_of_a_thread(size, wanted);
    fft_shape shape{ size / points, 1, 1, layout::rows, {} };
    for (int stage = 0, left = size; left > 1; left /= shape.radices[stage++]) {
        // 16 twice is cheaper than 32 and 8.
        shape.radices[stage] = lesser(points, left == 256 ? 16 : left);
    }
    if (wanted.kind == use::columns) {
        shape.kind = layout::columns;
        shape.teams = tile_columns(size, shape.threads);
    } else if (sums && size > (wanted.kept > 1 ? 8192 : 4096)) {
        shape.kind = layout::in_place;
        shape.threads = wanted.kept > 1 ? 256 : shape.threads;
        // The first stage also holds the window, so a smaller radix suits it.
        shape = size > 8192 && !wanted.at_once ? shape.reversed() : shape;
    } else if (!sums || shape.threads <= warp_threads) {
        shape.teams = greater(128 / shape.threads, 1);
    }
    shape.blocks = greater(resident_threads(size, wanted) / shape.block_threads(), 1);
    return shape;
}

} // namespace gr::gpudsp::planner
