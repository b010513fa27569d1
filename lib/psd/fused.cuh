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

/// Takes off a segment's mean, which its team finds by shuffles. It does so twice: the
/// first mean has a float's error, which is much if the offset is large.
template <typename Fft>
struct mean_remover {
    using point = cuda::complex<float>;

    static constexpr bool is_possible = is_power_of_two(Fft::threads);
    static constexpr int warps = Fft::threads / 32;
    static constexpr int shared_slots = warps > 1 ? 2 * warps : 0;

    __device__ __forceinline__ static void
    run(point (&points)[Fft::points], unsigned nperseg, unsigned lane, point* shared)
    {
        const float share = 1.0F / nperseg;
        const point rough = team_sum(points, lane, shared) * share;
#pragma unroll
        for (int i = 0; i < Fft::points; ++i) {
            if (lane + i * Fft::threads < nperseg) {
                points[i] = points[i] - rough;
            }
        }
        const point rest = team_sum(points, lane, shared + warps) * share;
#pragma unroll
        for (int i = 0; i < Fft::points; ++i) {
            points[i] = points[i] - rest;
        }
    }

private:
    template <int Lanes>
    __device__ __forceinline__ static point sum_of_lanes(point own)
    {
#pragma unroll
        for (int step = 1; step < Lanes; step *= 2) {
            own = own + point{ __shfl_xor_sync(Fft::warp_mask(), own.re, step),
                               __shfl_xor_sync(Fft::warp_mask(), own.im, step) };
        }
        return own;
    }

    // The transform's own barriers come between one segment's reads and the next's
    // writes.
    __device__ __forceinline__ static point
    team_sum(const point (&points)[Fft::points], unsigned lane, point* shared)
    {
        point own = points[0];
#pragma unroll
        for (int i = 1; i < Fft::points; ++i) {
            own = own + points[i];
        }
        own = sum_of_lanes<lesser(Fft::threads, 32)>(own);
        if constexpr (warps > 1) {
            if (lane % 32 == 0) {
                shared[lane / 32] = own;
            }
            __syncthreads();
            own = sum_of_lanes<warps>(shared[lane % warps]);
        }
        return own;
    }
};

/// Each way has its own kernel, as the plain one has no registers to spare.
enum class detrending {
    none,
    own_mean,  ///< by mean_remover
    from_pass, ///< by the trends that a pass before it has found
};

/// Welch's method with no spectrum written to device memory. A team owns a run of
/// segments at a time, and each thread the same few points, and bins, of every segment.
template <typename Fft, typename Accumulator, detrending Way>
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
    auto* shared = cuda::shared_memory<cuda::complex<float>>() + team * Fft::shared_slots;
    const Fft fft(twiddles, shared, lane);

    for (unsigned index = blockIdx.x * teams + team; index < to.plan.runs();
         index += gridDim.x * teams) {
        const segment_run run = to.plan.run(index);
        const segment_source row = in.in_row_of(run.first);
        Accumulator totals[Fft::points];
        for (int segment = run.first; segment < run.end; ++segment) {
            cuda::complex<float> points[Fft::points];
            if constexpr (Way == detrending::from_pass) {
                row.load_detrended(segment, lane, Fft::threads, points);
            } else {
                row.load(segment, lane, Fft::threads, in.nperseg < Fft::size, points);
            }
            if constexpr (Way == detrending::own_mean) {
                mean_remover<Fft>::run(
                    points, in.nperseg, lane, shared + Fft::shared_slots);
            }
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
    detrending way;
    std::vector<cuda::complex<float>> (*twiddle_table)();
};

template <typename Accumulator, int Size, int Points>
fused_kernel<Accumulator> fused_kernel_of(detrending way)
{
    using fft = cuda::chip_fft<Size, Points>;
    constexpr int teams = fused_threads<fft> / fft::threads;
    auto function = way == detrending::none
                        ? fused_welch<fft, Accumulator, detrending::none>
                        : fused_welch<fft, Accumulator, detrending::from_pass>;
    if constexpr (mean_remover<fft>::is_possible &&
                  std::is_same_v<Accumulator, mean_accumulator<float>>) {
        if (way == detrending::own_mean) {
            function = fused_welch<fft, Accumulator, detrending::own_mean>;
        }
    } else if (way == detrending::own_mean) {
        way = detrending::from_pass;
    }
    return { function,
             fused_threads<fft>,
             teams,
             (teams * fft::shared_slots + mean_remover<fft>::shared_slots) *
                 sizeof(cuda::complex<float>),
             way,
             fft::twiddle_table };
}

/// Its function is null if the size has none.
template <typename Accumulator>
fused_kernel<Accumulator> find_fused_kernel(std::size_t nfft, detrending way)
{
    switch (nfft) {
    case 64:
        return fused_kernel_of<Accumulator, 64, 8>(way);
    case 128:
        return fused_kernel_of<Accumulator, 128, 16>(way);
    case 256:
        return fused_kernel_of<Accumulator, 256, 16>(way);
    case 512:
        return fused_kernel_of<Accumulator, 512, 16>(way);
    case 1000:
        return fused_kernel_of<Accumulator, 1000, 10>(way);
    case 1024:
        return fused_kernel_of<Accumulator, 1024, 16>(way);
    case 2048:
        return fused_kernel_of<Accumulator, 2048, 16>(way);
    case 4096:
        return fused_kernel_of<Accumulator, 4096, 16>(way);
    case 8192:
        return fused_kernel_of<Accumulator, 8192, 32>(way);
    case 16384:
        return fused_kernel_of<Accumulator, 16384, 32>(way);
    default:
        return {};
    }
}

} // namespace gr::gpudsp::psd
