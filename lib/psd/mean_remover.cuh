// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"

namespace gr::gpudsp::psd {

/// Takes off a segment's mean, which its team finds by shuffles. It does so twice: the
/// first mean has a float's error, which is much if the offset is large. The size must be
/// a power of two, and `shared` have two points for each warp.
template <typename Fft>
struct mean_remover {
    using point = cuda::complex<float>;

    static constexpr int count = Fft::inputs::count;
    static constexpr int warps = Fft::threads / 32;

    __device__ __forceinline__ static void
    run(point (&points)[count], unsigned nperseg, unsigned lane, point* shared)
    {
        const float share = 1.0F / nperseg;
        const point rough = team_sum(points, lane, shared) * share;
#pragma unroll
        for (int i = 0; i < count; ++i) {
            if (lane + i * Fft::threads < nperseg) {
                points[i] = points[i] - rough;
            }
        }
        const point rest = team_sum(points, lane, shared + warps) * share;
#pragma unroll
        for (int i = 0; i < count; ++i) {
            points[i] = points[i] - rest;
        }
    }

private:
    template <int Lanes>
    __device__ __forceinline__ static point sum_of_lanes(point own)
    {
#pragma unroll
        for (int step = 1; step < Lanes; step *= 2) {
            own = own + point{ __shfl_xor_sync(~0U, own.re, step),
                               __shfl_xor_sync(~0U, own.im, step) };
        }
        return own;
    }

    // The transform's own barriers come between one segment's reads and the next's
    // writes.
    __device__ __forceinline__ static point
    team_sum(const point (&points)[count], unsigned lane, point* shared)
    {
        point own = points[0];
#pragma unroll
        for (int i = 1; i < count; ++i) {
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

} // namespace gr::gpudsp::psd
