// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/divisor.cuh"

// A transform that is too large for the chip is Stockham's again, with passes over device
// memory for stages and a chip_fft for each butterfly. The first pass is a family's own.
namespace gr::gpudsp::cuda {

/// A later pass, in place. The data are matrices, each row a sub-transform of the passes
/// so far, and transforming its columns makes each matrix one sub-transform.
struct column_job {
    complex<float>* data;
    int width;
    divisor tiles;    ///< thread blocks across a matrix
    unit_roots roots; ///< for a matrix's size
    /// The bins may be put out rotated: by these many rows, and columns already.
    int row_shift;
    int column_shift;
    float sign; ///< of the imaginary parts that are put out
};

/// A bin's place, `shift` further on in a circle of `size`.
__device__ __forceinline__ int rotated(int index, int shift, int size)
{
    return min(unsigned(index + shift), unsigned(index + shift - size));
}

/// A team owns one column, and a thread block neighbouring ones. They run backwards, as
/// the end of what the last pass wrote is still in L2.
template <typename Fft>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void column_pass(
    column_job job, const complex<float>* __restrict__ twiddles)
{
    const unsigned block = gridDim.x - 1 - blockIdx.x;
    const member me = member::across<Fft>();
    const int wanted = block % job.tiles * Fft::teams + me.team;
    const int column = min(wanted, job.width - 1);
    complex<float>* matrix =
        job.data + std::size_t(block / job.tiles) * Fft::size * job.width;

    const auto rows = Fft::points_of(me);
    const auto from = rows.down(column, job.width);
    complex<float> points[rows.count];
#pragma unroll
    for (int i = 0; i < rows.count; ++i) {
        points[i] = *from.in(matrix, i);
    }
    complex<float> roots[rows.count];
    job.roots.fill(roots, rows, column - job.column_shift);
#pragma unroll
    for (int i = 0; i < rows.count; ++i) {
        points[i] = points[i] * roots[i];
    }

    const auto to = Fft::bins_of(me);
    complex<float> bins[to.count];
    Fft::run(points, bins, twiddles, me, me);
#pragma unroll
    for (int i = 0; i < to.count; ++i) {
        if (wanted < job.width && to.owns(i)) {
            matrix[rotated(to[i], job.row_shift, Fft::size) * job.width + column] = {
                bins[i].re, bins[i].im * job.sign
            };
        }
    }
}

} // namespace gr::gpudsp::cuda
