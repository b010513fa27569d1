// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "fx/destination.cuh"
#include "fx/frames.cuh"
#include "psd/merge.cuh"

// The kernels on either side of cuFFT. Their tile in device memory is
// [input][frame][column].
namespace gr::gpudsp::fx {

using psd::pass_threads;
constexpr int pass_frames = 4;

/// A thread owns one branch of a few frames, and the grid's y is the input.
__global__ __launch_bounds__(pass_threads) void filter_frames(frame_source in,
                                                              cuda::divisor size,
                                                              point* tile)
{
    const unsigned thread = blockIdx.x * pass_threads + threadIdx.x;
    const int first = thread / size * pass_frames;
    const int branch = thread % size;
    if (first >= in.frames) {
        return;
    }
    point* column =
        tile + std::size_t(blockIdx.y * in.frames + first) * size.value() + branch;
    in.visit<cuda::any_type>(blockIdx.y, [&](auto* start) {
        in.filter<1, pass_frames>(start,
                                  1,
                                  size.value(),
                                  first,
                                  branch,
                                  [&](int /*input*/, int frame, point sum) {
                                      column[frame * size.value()] = sum;
                                  });
    });
}

/// A thread owns one bin of one run, and the grid's y is the set of inputs.
template <typename Products>
__global__ __launch_bounds__(pass_threads) void sum_products(
    const point* __restrict__ tile, unsigned frames, destination to)
{
    const unsigned thread = blockIdx.x * pass_threads + threadIdx.x;
    const unsigned index = thread / to.bins;
    const unsigned bin = thread % to.bins;
    if (index >= to.plan.runs()) {
        return;
    }
    const psd::segment_run run = to.plan.run(index);
    float totals[Products::planes] = {};
#pragma unroll(Products::inputs > 2 ? 1 : 4)
    for (int frame = run.first; frame < run.end; ++frame) {
        point x[Products::inputs];
#pragma unroll
        for (int i = 0; i < Products::inputs; ++i) {
            const std::size_t row = (blockIdx.y * Products::inputs + i) * frames + frame;
            x[i] = tile[row * to.out.spectrum.nfft + bin];
        }
        Products::add(totals, x);
    }
    to.deliver(index, run, blockIdx.y * Products::planes, bin, totals);
}

} // namespace gr::gpudsp::fx
