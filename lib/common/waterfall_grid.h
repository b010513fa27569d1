// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <cstdint>
#include <vector>

namespace gr::gpudsp {

/// A picture of any number of spectra, as survey/waterfall.py has it. A row of cells
/// holds `row_spectra` of them, which doubles whenever the rows run out.
struct waterfall_grid {
    static constexpr int most_rows = 720;
    static constexpr int most_columns = 1024;

    int column_channels;
    int columns;
    std::int64_t row_spectra = 1;
    std::int64_t spectra = 0;

    explicit waterfall_grid(int channels)
        : column_channels(divide_up(channels, most_columns)),
          columns(divide_up(channels, column_channels))
    {}

    std::size_t cells() const { return std::size_t(most_rows) * columns; }
};

struct waterfall {
    waterfall_grid grid;
    std::vector<float> cells; ///< all `most_rows` rows
};

/// Makes one row of each two, by their sum or their maximum. A call owns a column.
struct merge_rows {
    float* cells;
    int columns;
    bool adds;

    GPUDSP_INLINE void operator()(int /*line*/, int column) const
    {
        constexpr int rows = waterfall_grid::most_rows;
        for (int row = 0; row < rows; ++row) {
            const float a = 2 * row < rows ? cells[2 * row * columns + column] : 0;
            const float b = 2 * row < rows ? cells[(2 * row + 1) * columns + column] : 0;
            cells[row * columns + column] = adds ? a + b : greater(a, b);
        }
    }
};

} // namespace gr::gpudsp
