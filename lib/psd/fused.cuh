// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/launch.cuh"
#include "psd/accumulator.cuh"
#include "psd/segments.cuh"

namespace gr::gpudsp::psd {

/// A thread block is one team, or four warps of teams that are smaller than a warp.
template <typename Fft>
constexpr int fused_threads = Fft::within_warp ? 128 : Fft::threads;

/// The threads to fit on a multiprocessor, which sets a thread's share of the 65536
/// registers: 128 hold 16 points with their window and sums, and the rest need more.
template <typename Fft, typename Accumulator>
constexpr int fused_occupancy = Fft::points * sizeof(Accumulator) <= 64 ? 512 : 256;

/// Welch's method with no spectrum written to device memory. A team owns a run of
/// segments at a time, and each thread the same few points, and bins, of every segment.
template <typename Fft, typename Accumulator>
__global__ __launch_bounds__(
    fused_threads<Fft>,
    divide_up(
        fused_occupancy<Fft, Accumulator>,
        round_up(fused_threads<Fft>,
                 32))) void fused_welch(segment_source in,
                                        const cuda::complex<float>* __restrict__ twiddles,
                                        destination<Accumulator> to)
{
    constexpr int teams = fused_threads<Fft> / Fft::threads;
    const unsigned team = teams == 1 ? 0 : threadIdx.x / Fft::threads;
    const unsigned lane = threadIdx.x % Fft::threads;
    const Fft fft(twiddles,
                  cuda::shared_memory<cuda::complex<float>>() + team * Fft::shared_slots,
                  lane);

    for (unsigned index = blockIdx.x * teams + team; index < to.plan.runs();
         index += gridDim.x * teams) {
        const segment_run run = to.plan.run(index);
        Accumulator totals[Fft::points];
        for (int segment = run.first; segment < run.end; ++segment) {
            cuda::complex<float> points[Fft::points];
            in.load(segment, lane, Fft::threads, in.nperseg < Fft::size, points);
#pragma unroll
            for (int i = 0; i < Fft::points; ++i) {
                points[i] = points[i] * __ldg(in.window + lane + i * Fft::threads);
            }
            fft(points);
#pragma unroll
            for (int i = 0; i < Fft::points; ++i) {
                totals[i].add(points[i]);
            }
        }
        to.deliver(index, run, lane, Fft::threads, totals);
    }
}

/// One size's fused kernel, with what a launch needs to know of it.
template <typename Accumulator>
struct fused_kernel {
    void (*function)(segment_source,
                     const cuda::complex<float>*,
                     destination<Accumulator>);
    int threads;
    int teams;
    std::size_t shared_bytes;
    std::vector<cuda::complex<float>> (*twiddle_table)();
};

template <typename Accumulator, int Size, int Points>
fused_kernel<Accumulator> fused_kernel_of()
{
    using fft = cuda::chip_fft<Size, Points>;
    constexpr int teams = fused_threads<fft> / fft::threads;
    return { fused_welch<fft, Accumulator>,
             fused_threads<fft>,
             teams,
             teams * fft::shared_slots * sizeof(cuda::complex<float>),
             fft::twiddle_table };
}

/// Its function is null if the size has none.
template <typename Accumulator>
fused_kernel<Accumulator> find_fused_kernel(std::size_t nfft)
{
    switch (nfft) {
    case 64:
        return fused_kernel_of<Accumulator, 64, 8>();
    case 128:
        return fused_kernel_of<Accumulator, 128, 16>();
    case 256:
        return fused_kernel_of<Accumulator, 256, 16>();
    case 512:
        return fused_kernel_of<Accumulator, 512, 16>();
    case 1000:
        return fused_kernel_of<Accumulator, 1000, 10>();
    case 1024:
        return fused_kernel_of<Accumulator, 1024, 16>();
    case 2048:
        return fused_kernel_of<Accumulator, 2048, 16>();
    case 4096:
        return fused_kernel_of<Accumulator, 4096, 16>();
    case 8192:
        return fused_kernel_of<Accumulator, 8192, 32>();
    case 16384:
        return fused_kernel_of<Accumulator, 16384, 32>();
    default:
        return {};
    }
}

} // namespace gr::gpudsp::psd
