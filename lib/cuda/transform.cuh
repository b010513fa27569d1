// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chirp_fft.cuh"
#include "cuda/in_place_fft.cuh"

namespace gr::gpudsp::cuda {

/// Runs any of the planner's transforms. `load(comb, points)` gives a thread's points, at
/// once or a few at a time, and `take(i, bin)` gets those of Fft::bins_of(). An in-place
/// transform must be followed by a barrier before the next.
template <typename Fft, typename Load, typename Take>
__device__ __forceinline__ void
transform(member me, const typename Fft::value* tables, Load&& load, Take&& take)
{
    if constexpr (Fft::in_place) {
        in_place_fft<Fft>::run(me, tables, load, take);
    } else {
        typename Fft::value points[Fft::inputs::count];
        typename Fft::value bins[Fft::outputs::count];
        load(Fft::points_of(me), points);
        Fft::run(points, bins, tables, me, me);
#pragma unroll
        for (int i = 0; i < Fft::outputs::count; ++i) {
            take(i, bins[i]);
        }
    }
}

} // namespace gr::gpudsp::cuda
