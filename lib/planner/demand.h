// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

namespace gr::gpudsp::planner {

/// What a kernel does with its transforms.
enum class use {
    sums,    ///< keeps totals for each bin, over many transforms
    vectors, ///< loads, transforms and stores
    columns, ///< the same for neighbouring columns of a matrix
    tile,    ///< transforms rows that already lie in shared memory
};

struct demand {
    use kind;
    int point_bytes = 8;
    int kept = 0; ///< the registers that each bin takes besides its point
    /// Whether a power of two's points must all be in registers before the first stage.
    bool at_once = false;
};

inline constexpr demand for_columns{ use::columns };
inline constexpr demand for_tile{ use::tile };

/// The largest transform on chip. Three quarters of the registers may go to totals.
constexpr int most_points(const demand& wanted)
{
    constexpr int in_shared_memory = 227 * 1024 / 8;
    return wanted.point_bytes > 8
               ? 6144
               : lesser(in_shared_memory, 49152 / greater(wanted.kept, 1));
}

/// The columns in a tile: whole cache lines of a row, as far as the tile stays on chip.
constexpr int tile_columns(int size, int threads)
{
    return size > 2048 ? 4 : size > 1024 ? 8 : greater(16, 256 / threads / 16 * 16);
}

} // namespace gr::gpudsp::planner
