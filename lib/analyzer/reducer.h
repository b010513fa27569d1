// SPDX-License-Identifier: GPL-3.0-or-later
// The analyzer's own arithmetic, on a tile of single segments' spectra.
#pragma once

#include "stream/device.h"

namespace gr::gpudsp::analyzer {

struct tile_shape {
    unsigned bins;
};

struct tile {
    const float* power; ///< [segment, bin]
    unsigned segments;
};

struct bin_range {
    unsigned first;
    unsigned end;
};

/// What to look for in each segment.
struct question {
    const float* inverse_limits; ///< 0 where there is no limit
    bin_range limited;
    bin_range band;
};

struct finding {
    float excess;   ///< the highest ratio of power to limit
    bin_range over; ///< from the first to the last bin where that is above 1, if any is
    float band_sum;
};

/// Means of consecutive segments, of which the first may have begun in an earlier tile.
struct grouping {
    unsigned length;
    unsigned done;         ///< of the first group, before this tile
    const double* carried; ///< their sums
    double* open;          ///< gets the sums of a group that this tile leaves unfinished
    float* means;          ///< gets the others

    unsigned touched(tile in) const
    {
        return unsigned((std::size_t(done) + in.segments - 1) / length + 1);
    }
};

/// A CUDA reducer submits its work to its queue, and a CPU reducer works at once.
class reducer
{
public:
    virtual ~reducer() = default;

    virtual void check(tile in, const question& asked, finding* each) = 0;
    virtual void average(tile in, const grouping& groups) = 0;
    virtual void add_to_row(tile in) = 0;
    /// Writes the row's means, maxima and minima to pinned memory, and begins the next.
    /// The extremes pass over a NaN.
    virtual void end_row(double scale, float* out) = 0;
};

// For stream::make_engine().
std::unique_ptr<reducer> make_cpu_engine(stream::queue& work, const tile_shape& shape);
std::unique_ptr<reducer> make_cuda_engine(stream::queue& work, const tile_shape& shape);

} // namespace gr::gpudsp::analyzer
