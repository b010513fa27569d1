// SPDX-License-Identifier: GPL-3.0-or-later
// The arithmetic of spectrum_totals, for either device. A call owns a channel or a
// column.
#pragma once

#include "common/waterfall_grid.h"

#include <cfloat>

namespace gr::gpudsp::totals {

/// For each channel, over the open period. They lie in one allocation, in this order.
struct channel_totals {
    double* sums;
    float* peaks;
    std::uint32_t* finite; ///< the spectra before the first that is not

    static constexpr std::size_t bytes_each = 16;

    channel_totals(const std::byte* memory, std::size_t channels)
        : sums(reinterpret_cast<double*>(const_cast<std::byte*>(memory))),
          peaks(reinterpret_cast<float*>(sums + channels)),
          finite(reinterpret_cast<std::uint32_t*>(peaks + channels))
    {}
};

/// Adds spectra that lie in one period, and in one row of the waterfall.
template <int Lanes>
struct add_spectra {
    const float* power;
    int channels;
    int count;
    channel_totals open;
    float* row_peaks;

    GPUDSP_INLINE void operator()(int /*line*/, int strip) const
    {
        // With this loop in a kernel, nvcc 12.2 never finishes.
        if constexpr (Lanes > 1) {
            if ((strip + 1) * Lanes > channels) {
                for (int channel = strip * Lanes; channel < channels; ++channel) {
                    add<1>(channel);
                }
                return;
            }
        }
        add<Lanes>(strip * Lanes);
    }

private:
    template <int Width>
    GPUDSP_INLINE void add(int first) const
    {
        double sums[Width];
        float peaks[Width] = {};
        std::uint32_t finite[Width] = {};
        for (int lane = 0; lane < Width; ++lane) {
            sums[lane] = open.sums[first + lane];
        }
        GPUDSP_UNROLL(8)
        for (int row = 0; row < count; ++row) {
            const float* values = power + std::size_t(row) * channels + first;
            GPUDSP_VECTOR_LOOP
            for (int lane = 0; lane < Width; ++lane) {
                sums[lane] += values[lane];
                peaks[lane] = greater(values[lane], peaks[lane]);
                finite[lane] += sums[lane] <= DBL_MAX ? 1 : 0; // a NaN stays in the sum
            }
        }
        for (int lane = 0; lane < Width; ++lane) {
            const int channel = first + lane;
            open.sums[channel] = sums[lane];
            open.peaks[channel] = greater(peaks[lane], open.peaks[channel]);
            open.finite[channel] += finite[lane];
            row_peaks[channel] = greater(peaks[lane], row_peaks[channel]);
        }
    }
};

/// Moves the channels' peaks into a row of the waterfall.
struct draw_row {
    float* row_peaks;
    int channels;
    int column_channels;
    float* cells;

    GPUDSP_INLINE void operator()(int /*line*/, int column) const
    {
        float peak = cells[column];
        const int end = lesser((column + 1) * column_channels, channels);
        GPUDSP_UNROLL(8)
        for (int channel = column * column_channels; channel < end; ++channel) {
            peak = greater(read_only(row_peaks + channel), peak);
        }
        cells[column] = peak;
    }
};

} // namespace gr::gpudsp::totals
