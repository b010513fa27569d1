// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/launch.cuh"
#include "psd/runs.h"

#include <algorithm>

// Joins the totals of runs into those of averages, for the PSD and the spectrometer.
namespace gr::gpudsp::psd {

constexpr unsigned pass_threads = 256;
constexpr unsigned widest_block = 1024;

/// The power of two nearest above `wanted`, within bounds that are powers of two.
inline unsigned block_extent(std::size_t wanted, unsigned low, unsigned high)
{
    while (low < high && low < wanted) {
        low *= 2;
    }
    return low;
}

/// Merges the runs of the averages that have several. A thread block owns some cells (x)
/// of one average, and splits its runs over a power of two of thread rows (y).
template <typename Accumulator, typename Destination>
__global__ __launch_bounds__(widest_block) void merge_runs(Destination to)
{
    using wide = typename Accumulator::wide;
    const average_span average = to.plan.average(blockIdx.y);
    const unsigned first = to.plan.run_of(average.first);
    const unsigned last = to.plan.run_of(average.end - 1);
    if (first == last) {
        return; // that run has concluded the average itself
    }
    const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
    const bool wanted = to.wants(cell);
    const auto* shares = static_cast<const Accumulator*>(to.shares);
    wide total;
    if (wanted) {
#pragma unroll 4
        for (unsigned run = first + threadIdx.y; run <= last; run += blockDim.y) {
            total.merge(shares[std::size_t(run) * to.row_cells() + cell]);
        }
    }
    wide* mine = cuda::shared_memory<wide>() + threadIdx.y * blockDim.x + threadIdx.x;
    for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
        *mine = total;
        __syncthreads();
        if (threadIdx.y < half) {
            total.merge(mine[half * blockDim.x]);
        }
        __syncthreads();
    }
    if (threadIdx.y == 0 && wanted) {
        to.conclude(blockIdx.y, average, cell, total);
    }
}

/// Does that for the first `cells` of each row, if there are such averages.
template <typename Accumulator, typename Destination>
void launch_merge(stream::queue& work, const Destination& to, unsigned cells)
{
    if (!to.plan.has_shared_averages()) {
        return;
    }
    // About four runs a thread; 8 bins still fill a 32-byte sector.
    const unsigned rows = block_extent(to.plan.most_runs_per_average() / 4, 1, 128);
    const unsigned columns = std::max(pass_threads / rows, 8U);
    cuda::launch(merge_runs<Accumulator, Destination>,
                 work,
                 dim3(divide_up(cells, columns), to.plan.averages()),
                 dim3(columns, rows),
                 columns * rows * sizeof(typename Accumulator::wide),
                 to);
}

} // namespace gr::gpudsp::psd
