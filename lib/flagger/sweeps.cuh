// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/divisor.cuh"
#include "flagger/sum_threshold.h"

// SumThreshold's sweeps on a GPU. They are half the flagger's time, so each window length
// has its own kernels. Hits are rare, and cost only a minimum and a maximum until there
// is one.
namespace gr::gpudsp::flagger {

constexpr unsigned stage_threads = 128; ///< in a block of a sweep or a stage
constexpr int thread_pixels = 16;

/// The windows that one warp of sweep_row_windows tries.
__host__ __device__ constexpr int warp_starts(int window)
{
    return word_bits * thread_pixels - round_up(1 << window, thread_pixels);
}

/// Flags the windows with these sums that are `wanted`, from `first` on.
template <int Count>
__device__ void flag_hits(const sweep& along,
                          const int (&sums)[Count],
                          int wanted,
                          pixel* line,
                          std::size_t stride,
                          int first,
                          int& done)
{
    int least = 0;
    int most = 0;
#pragma unroll
    for (const int sum : sums) {
        least = min(least, sum);
        most = max(most, sum);
    }
    if (wanted <= 0 || !(along.is_over(most) || along.is_under(least))) {
        return;
    }
    std::uint32_t over = 0;
    std::uint32_t under = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
        over |= bit_if(along.is_over(sums[i]), i);
        under |= bit_if(along.is_under(sums[i]), i);
    }
    const std::uint32_t whole = ~0U >> (word_bits - min(wanted, Count));
    along.flag_windows(line, stride, first, over & whole, under & whole, done);
}

/// A warp owns a stretch of a tile, taken as one long row, and a thread a few pixels of
/// that. A window ends among the thread's own pixels, or those of a later one.
template <int Window>
__global__ __launch_bounds__(stage_threads) void sweep_row_windows(
    const __grid_constant__ batch job, cuda::divisor blocks, cuda::divisor pitch)
{
    constexpr int width = 1 << Window;
    constexpr int ahead = divide_up(width, thread_pixels); // threads
    const auto from = [](int value, int threads) {
        return __shfl_down_sync(~0U, value, threads);
    };
    const tile t(job, blockIdx.x / blocks);
    const sweep along(t, Window, 1);
    const int warp = (blockIdx.x % blocks * stage_threads + threadIdx.x) / word_bits;
    const int offset = threadIdx.x % word_bits * thread_pixels;
    const int first = warp * warp_starts(Window) + offset;
    const bool inside = first < t.rows * job.pitch;

    pixel_run<thread_pixels> own = {};
    if (inside) {
        own = read_pixels<thread_pixels>(t.pixels(0) + first);
    }
    int before[thread_pixels + 1] = {};
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
        before[i + 1] = before[i] + along.worth(own.values[i]);
    }
    int between = before[thread_pixels];
#pragma unroll
    for (int threads = 1; threads < ahead; threads *= 2) {
        between += from(between, threads);
    }
    int sums[thread_pixels];
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
        const int end = i + width;
        const int beyond = end % thread_pixels;
        const int after = end <= thread_pixels ? before[lesser(end, thread_pixels)]
                                               : between + from(before[beyond], ahead);
        sums[i] = after - before[i];
    }
    if (inside && offset < warp_starts(Window)) {
        const int within_row = job.channels - width + 1 - int(unsigned(first) % pitch);
        int done = 0;
        flag_hits(along, sums, within_row, t.pixels(0), 1, first, done);
    }
}

/// A thread owns a stretch of a channel, and slides a sum down it. It reads each pixel
/// once if the window is short enough to be remembered. That is done in shared memory, as
/// in registers it left too few threads to hide the loads' latency.
template <int Window>
struct sweep_channel_windows {
    int stretch;

    __device__ void operator()(const tile& t, int line, int channel) const
    {
        constexpr unsigned width = 1 << Window;
        constexpr int run = 16;
        constexpr bool remembers = width <= 64;
        __shared__ short recent[remembers ? width : 1][stage_threads];
        const sweep along(t, Window, 0);
        const int begin = line * stretch;
        const int end = min(t.rows - int(width) + 1, begin + stretch);
        if (begin >= end) {
            return;
        }
        const unsigned pitch = t.job.pitch;
        pixel* const top = t.pixels(0) + channel;
        const auto worth = [&](int row) {
            return along.worth(top[unsigned(min(row, t.rows - 1)) * pitch]);
        };
        const auto kept = [&](unsigned n) -> short& {
            return recent[remembers ? n % width : 0][threadIdx.x];
        };
        int sum = 0;
        int done = 0;
#pragma unroll 16
        for (int n = 0; n < int(width) - 1; ++n) {
            sum += kept(n) = short(worth(begin + n));
        }
        for (int runs = 0, first = begin; first < end; ++runs, first += run) {
            int sums[run];
#pragma unroll
            for (int i = 0; i < run; ++i) {
                sums[i] = worth(first + i + int(width) - 1);
            }
#pragma unroll
            for (int i = 0; i < run; ++i) {
                kept(runs * run + i + width - 1) = short(sums[i]);
                sums[i] += sum;
                sum = sums[i] - (remembers ? kept(runs * run + i) : worth(first + i));
            }
            flag_hits(along, sums, end - first, top, pitch, first, done);
        }
    }
};

} // namespace gr::gpudsp::flagger
