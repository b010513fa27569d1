// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/accumulator.cuh"
#include "psd/merge.cuh"
#include "psd/segments.cuh"

// The PSD's kernels that each make one pass over device memory.
namespace gr::gpudsp::psd {

/// What a trend is fitted from.
struct trend_sums {
    cuda::complex<double> sum;
    cuda::complex<double> moment;
};

/// A thread block, whose size is a power of two, finds one segment's trend.
__global__ __launch_bounds__(widest_block) void find_trends(segment_source in,
                                                            bool slopes,
                                                            complex_trend* trends)
{
    trend_sums own{};
    in.in_row_of(blockIdx.x).visit(blockIdx.x, [&](auto* start) {
        double time = trend::time_of(threadIdx.x, in.nperseg);
        const double step = blockDim.x;
#pragma unroll 4
        for (unsigned i = threadIdx.x; i < in.nperseg; i += blockDim.x, time += step) {
            const auto sample = cuda::load<double>(start + i);
            own = { own.sum + sample, own.moment + sample * time };
        }
    });
    auto* all = cuda::shared_memory<trend_sums>();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        all[threadIdx.x] = own;
        __syncthreads();
        if (threadIdx.x < half) {
            const trend_sums other = all[threadIdx.x + half];
            own = { own.sum + other.sum, own.moment + other.moment };
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        trends[blockIdx.x] = { trend::fit(own.sum.re, own.moment.re, in.nperseg, slopes),
                               trend::fit(
                                   own.sum.im, own.moment.im, in.nperseg, slopes) };
    }
}

/// Several loads a thread are needed to keep the memory busy.
constexpr unsigned windowed_points = 4;

/// Writes windowed segments as rows of `nfft` points. A thread owns a few points of one
/// row, `width` apart, so that `width` threads cover the row.
__global__ void window_segments(segment_source in,
                                unsigned segments,
                                unsigned nfft,
                                unsigned width,
                                cuda::complex<float>* rows)
{
    const unsigned thread = blockIdx.x * pass_threads + threadIdx.x;
    const unsigned segment = thread / width;
    const unsigned first = thread % width;
    if (segment >= segments) {
        return;
    }
    const cuda::comb<1, windowed_points> at{ { int(first) }, { true }, int(width) };
    cuda::complex<float> points[windowed_points];
    in.load_windowed<cuda::any_type>(segment, at, points);
#pragma unroll
    for (unsigned i = 0; i < windowed_points; ++i) {
        const unsigned point = first + i * width;
        if (point < nfft) {
            rows[segment * nfft + point] = points[i];
        }
    }
}

/// Sums rows of spectra. A thread owns one bin of one run, so a warp reads along a row.
template <typename Accumulator>
__global__ void sum_spectra(const cuda::complex<float>* __restrict__ rows, destination to)
{
    const unsigned thread = blockIdx.x * pass_threads + threadIdx.x;
    const unsigned index = thread / to.out.bins;
    const unsigned bin = thread % to.out.bins;
    if (index >= to.plan.runs()) {
        return;
    }
    const segment_run run = to.plan.run(index);
    Accumulator total[1];
#pragma unroll 4
    for (int segment = run.first; segment < run.end; ++segment) {
        total[0].add(rows[segment * to.out.nfft + bin]);
    }
    to.deliver(index, run, cuda::comb<1, 1>{ { int(bin) }, { true }, 0 }, total);
}

} // namespace gr::gpudsp::psd
