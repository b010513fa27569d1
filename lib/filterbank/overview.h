// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/waterfall_grid.h"

namespace gr::gpudsp::filterbank {

/// Sums a known number of spectra for pictures: by channel, and in a waterfall's cells.
struct overview {
    waterfall_grid grid;
    std::vector<double> channels;
    std::vector<double> cells;

    overview(int channel_count, std::int64_t spectra)
        : grid(channel_count), channels(channel_count), cells(grid.cells())
    {
        grid.row_spectra = divide_up(spectra, std::int64_t(waterfall_grid::most_rows));
    }

    template <typename Value>
    void add(const Value* spectrum)
    {
        double* cell = &cells.at(grid.spectra++ / grid.row_spectra * grid.columns);
        for (std::size_t first = 0; first < channels.size();
             first += grid.column_channels) {
            const std::size_t end = lesser(first + grid.column_channels, channels.size());
            double sum = 0;
            for (std::size_t channel = first; channel < end; ++channel) {
                channels[channel] += spectrum[channel];
                sum += spectrum[channel];
            }
            *cell++ += sum;
        }
    }
};

} // namespace gr::gpudsp::filterbank
