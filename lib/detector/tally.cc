// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/tally.h"

#include "common/cell_loop.h"

#include <algorithm>

namespace gr::gpudsp::detector {

occupancy_tally::occupancy_tally(std::size_t channels, std::size_t period, listener tell)
    : d_channels(channels),
      d_period(period > 0 ? std::int64_t(period) : INT64_MAX),
      d_tell(std::move(tell))
{
    clear();
}

void occupancy_tally::add(const tile_report& tile)
{
    for (std::int64_t start = tile.start; start < tile.stop;) {
        const std::int64_t stop =
            start + std::min(d_period - start % d_period, tile.stop - start);
        const double lacking = stop == tile.stop ? 1.0 - tile.last_weight : 0;
        for (const tile_report::entry& each : tile.segments) {
            const std::int64_t rows =
                std::min(each.stop, stop) - std::max(each.start, start);
            if (rows > 0) {
                const double weight = double(rows) - (each.stop == stop ? lacking : 0);
                d_open.occupancy[each.channel] += weight;
                d_open.excess[each.channel] += each.excess * weight / each.rows;
            }
        }
        start = stop;
        if (stop % d_period == 0 || (tile.is_last && stop == tile.stop)) {
            d_open.length = (stop - 1) % d_period + 1;
            d_open.start = stop - d_open.length;
            const double rows = double(d_open.length) - lacking;
            for (std::size_t channel = 0; channel < d_channels; ++channel) {
                d_open.occupancy[channel] =
                    std::min(d_open.occupancy[channel] / rows, 1.0);
                d_open.excess[channel] /= rows;
            }
            d_tell(std::move(d_open));
            clear();
        }
    }
}

void occupancy_tally::clear()
{
    d_open = { 0, 0, std::vector<double>(d_channels), std::vector<double>(d_channels) };
}

void add_to_mask(const tile_report& tile, waterfall& mask)
{
    waterfall_grid& grid = mask.grid;
    const std::int64_t shift = grid.spectra - tile.start;
    grid.spectra += tile.stop - tile.start;
    for (; grid.spectra > waterfall_grid::most_rows * grid.row_spectra;
         grid.row_spectra *= 2) {
        cell_loop()(merge_rows{ mask.cells.data(), grid.columns, true }, 1, grid.columns);
    }
    for (const tile_report::entry& each : tile.segments) {
        const std::int64_t stop = each.stop + shift;
        for (std::int64_t start = each.start + shift; start < stop;) {
            const std::int64_t row = start / grid.row_spectra;
            const std::int64_t end = std::min((row + 1) * grid.row_spectra, stop);
            mask.cells[row * grid.columns + each.channel / grid.column_channels] +=
                float(end - start);
            start = end;
        }
    }
}

} // namespace gr::gpudsp::detector
