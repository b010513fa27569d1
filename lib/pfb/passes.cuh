// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "pfb/filter.cuh"
#include "pfb/output_map.cuh"
#include "pfb/plan.h"

// The kernels on either side of cuFFT. Their tile in device memory is
// [input port][row][column], and the grid's y is the port.
namespace gr::gpudsp::pfb {

constexpr unsigned pass_threads = 256;
constexpr int pass_rows = 6;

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
    using group_sums = branch_group<Real, Tap, pass_rows>;
    for (int begin = 0; begin < job.length; begin += longest_sum * job.channels) {
        const int end = min(job.length, begin + longest_sum * job.channels);
        const group_sums sums(job, blockIdx.y, first, branch, begin, end);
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
                 group_sums::column_of(job, first, branch, r)] = { Real(totals[r].re),
                                                                   Real(totals[r].im) };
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
