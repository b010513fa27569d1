// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "fx/readout.h"
#include "psd/accumulator.cuh"

namespace gr::gpudsp::fx {

/// Each plane's bins are summed as a PSD's mean is.
using cell_total = psd::mean_accumulator<float>;

/// Where the totals of a launch go. Each array has rows of cells, plane after plane.
struct destination {
    psd::run_plan plan;
    readout out;
    cuda::divisor bins;
    unsigned cells;
    void* shares;           ///< a row for each run, if it is not alone in its average
    const double* carry_in; ///< totals of the average that an earlier launch left open
    double* carry_out;      ///< those of the one that this launch leaves open

    /// Takes a run's totals for one bin of the planes from `first_plane` on.
    template <int Planes>
    __device__ __forceinline__ void deliver(unsigned index,
                                            const psd::segment_run& run,
                                            unsigned first_plane,
                                            unsigned bin,
                                            const float (&totals)[Planes]) const
    {
        if (run.alone()) {
#pragma unroll
            for (int p = 0; p < Planes; ++p) {
                conclude(run.output, run.average, first_plane + p, bin, totals[p]);
            }
            return;
        }
        cell_total* first = static_cast<cell_total*>(shares) +
                            std::size_t(index) * cells + first_plane * bins.value() + bin;
#pragma unroll
        for (int p = 0; p < Planes; ++p) {
            first[p * bins.value()] = { totals[p] };
        }
    }

    // For psd::merge_runs.
    __device__ unsigned row_cells() const { return cells; }
    __device__ bool wants(unsigned cell) const { return cell < cells; }
    __device__ void conclude(unsigned output,
                             const psd::average_span& average,
                             unsigned cell,
                             cell_total::wide added) const
    {
        conclude(output, average, cell / bins, cell % bins, added.sum);
    }

    /// Takes all that the launch adds to one cell of one average.
    __device__ __forceinline__ void conclude(unsigned output,
                                             const psd::average_span& average,
                                             unsigned plane,
                                             unsigned bin,
                                             double added) const
    {
        const unsigned cell = plane * bins.value() + bin;
        const double total = average.resumes ? carry_in[cell] + added : added;
        if (average.completes) {
            out.put(output, plane, bin, total);
        } else {
            carry_out[cell] = total;
        }
    }
};

} // namespace gr::gpudsp::fx
