// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "pfb/filter.cuh"
#include "pfb/output_map.cuh"

// The kernels on either side of cuFFT. Their tile in device memory is
// [input port][row][column], and the grid's y is the port.
namespace gr::gpudsp::pfb {

constexpr unsigned pass_threads = 256;
constexpr int pass_rows = 6;

/// The taps of a branch that may be summed in single precision. Rounding errors grow
/// with the root of this, and are about 5e-7 here.
constexpr int longest_sum = 512;

/// A thread owns one branch of one group of rows.
template <typename Real, typename Tap>
__global__ __launch_bounds__(pass_threads) void filter_rows(filter_job job,
                                                            cuda::complex<Real>* tile)
{
    const unsigned index = blockIdx.x * pass_threads + threadIdx.x;
    const int branch = index % job.columns;
    const int group = index / job.columns;
    const int phase = group % job.phases;
    const int first = (group - phase) * pass_rows + phase;
    if (first >= job.rows) {
        return;
    }
    cuda::complex<double> totals[pass_rows] = {};
    for (int tap = branch; tap < job.length; tap += longest_sum * job.channels) {
        const int end = min(job.length, tap + longest_sum * job.channels);
        const branch_group<Real, Tap, pass_rows> sums(job, blockIdx.y, first, tap, end);
#pragma unroll
        for (int r = 0; r < pass_rows; ++r) {
            totals[r] = totals[r] + cuda::complex<double>{ sums[r].re, sums[r].im };
        }
    }
#pragma unroll
    for (int r = 0; r < pass_rows; ++r) {
        const int row = first + r * job.phases;
        if (row < job.rows) {
            tile[(std::size_t(blockIdx.y) * job.rows + row) * job.channels +
                 job.column_of(row, branch)] = { Real(totals[r].re), Real(totals[r].im) };
        }
    }
}

/// A thread owns one output point.
template <typename Real>
__global__ void pick_channels(const cuda::complex<Real>* tile,
                              unsigned rows,
                              unsigned channels,
                              output_map<Real> to)
{
    const unsigned index = blockIdx.x * pass_threads + threadIdx.x;
    const unsigned row = to.streams ? index % rows : index / to.width;
    const unsigned entry = to.streams ? index / rows : index % to.width;
    if (index < rows * to.width.value()) {
        *to.at(blockIdx.y, row, entry) =
            tile[(std::size_t(blockIdx.y) * rows + row) * channels + to.slots[entry]];
    }
}

} // namespace gr::gpudsp::pfb
