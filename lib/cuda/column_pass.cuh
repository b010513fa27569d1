// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/divisor.cuh"

// A transform that is too large for the chip is Stockham's again, with passes over device
// memory for stages and a chip_fft for each butterfly. The first pass is in a family's
// own kernel.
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

/// The first pass takes a vector as a matrix, and transforms each column into a row. Rows
/// go where the later passes can work in place.
struct first_columns {
    int width;
    divisor tiles; ///< thread blocks across a vector
    divisor last;  ///< the size of the last pass's transforms
    int middle;    ///< that of the pass before it, or 1 if this is that pass
    int shift;     ///< this pass's share of the output's rotation

    /// A team owns one column of a tile. `load(comb, points)` gives a thread's points.
    template <typename Fft, typename Load>
    __device__ __forceinline__ void
    run(int tile, const complex<float>* twiddles, complex<float>* out, Load&& load) const
    {
        static_assert(Fft::stages > 1, "threads change places in a trade");
        const auto reader = member::across<Fft>();
        const auto writer = member::along<Fft>();
        const auto from = Fft::points_of(reader).down(
            min(tile * Fft::teams + reader.team, width - 1), width);
        const auto to = Fft::bins_of(writer);
        complex<float> points[from.count];
        complex<float> bins[to.count];
        load(from, points);
        Fft::run(points, bins, twiddles, reader, writer);

        const unsigned column = tile * Fft::teams + writer.team;
        const unsigned row = column % last * middle + column / last;
#pragma unroll
        for (int i = 0; i < to.count; ++i) {
            if (column < width && to.owns(i)) {
                (out + row * Fft::size)[rotated(to[i], shift, Fft::size)] = bins[i];
            }
        }
    }
};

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
