// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chirp_fft.cuh"

// Transforms of a tile's rows, for the channelizer and the spectrometer.
namespace gr::gpudsp::pfb {

/// Transforms `count` rows in shared memory, and hands each thread's bins to
/// `take(member, bins)`. A team takes a row at a time, and trades points within that
/// row's own memory. The row's number stands in for the team's.
template <typename Fft, typename Take>
__device__ __forceinline__ void
transform_rows(int count, const typename Fft::value* tables, Take&& take)
{
    using point = typename Fft::value;
    const int teams = blockDim.x / Fft::threads;
    const int team = threadIdx.x / Fft::threads;
    const int lane = threadIdx.x % Fft::threads;
    const int leader = Fft::within_warp ? threadIdx.x / 32 * 32 / Fft::threads : 0;
    for (int first = 0; first + leader < count; first += teams) {
        const cuda::member me{ min(first + team, count - 1),
                               lane,
                               team < teams && first + team < count };
        const point* columns = cuda::shared_memory<point>() + me.team * Fft::pitch;
        const auto from = Fft::points_of(me);
        point points[from.count];
        point bins[Fft::outputs::count];
#pragma unroll
        for (int i = 0; i < from.count; ++i) {
            points[i] = columns[Fft::overhangs ? min(from[i], Fft::size - 1) : from[i]];
        }
        Fft::run(points, bins, tables, me, me);
        take(me, bins);
    }
}

template <typename Fft>
__device__ __forceinline__ void
store(const typename Fft::value (&bins)[Fft::outputs::count],
      cuda::member me,
      typename Fft::value* row)
{
    const auto at = Fft::bins_of(me);
#pragma unroll
    for (int i = 0; i < at.count; ++i) {
        if (at.owns(i) && (!Fft::overhangs || at[i] < Fft::size)) {
            *at.in(row, i) = bins[i];
        }
    }
}

} // namespace gr::gpudsp::pfb
