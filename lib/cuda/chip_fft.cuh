// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/dft.cuh"

#include <cmath>
#include <vector>

namespace gr::gpudsp::cuda {

/// The radix of the stage that follows sub-transforms of `done` points.
__host__ __device__ constexpr int stage_radix(int size, int points, int done)
{
    int radix = points;
    while (points % radix != 0 || (size / done) % radix != 0) {
        --radix;
    }
    return radix;
}

/// A forward FFT that never leaves the chip, for kernels to fuse their own work with.
///
/// A team of Size / Points threads does one transform. Before and after it, the thread
/// at `lane` holds the points lane + i * threads, so loads and stores coalesce. The
/// stages are Stockham's: each does butterflies in registers, with the largest radix
/// that divides both Points and what is left of Size, and the team trades points through
/// shared memory between them.
///
/// A team that divides a warp runs on its own. Any other synchronises the thread block,
/// so all teams of the block must then call together.
template <int Size, int Points, typename Real = float>
class chip_fft
{
public:
    using real = Real;
    using value = complex<Real>;
    static constexpr int size = Size;
    static constexpr int points = Points;
    static constexpr int threads = Size / Points;
    static constexpr bool within_warp = 32 % threads == 0;

    /// Where a point lies in the team's shared memory. One spare slot per thread keeps
    /// the first stage's strided writes off each other's banks.
    __host__ __device__ static constexpr int slot(int point)
    {
        return is_power_of_two(Points) ? point + point / Points : point;
    }
    static constexpr int shared_slots = is_power_of_two(Points) ? Size + threads : Size;

    /// Entry r * done + k is the factor of input r of a butterfly at position k, in the
    /// stage that follows sub-transforms of `done` points.
    static std::vector<value> twiddle_table()
    {
        std::vector<value> table(Size);
        for (int done = 1; done < Size; done *= stage_radix(Size, Points, done)) {
            const int length = done * stage_radix(Size, Points, done);
            for (int entry = done; entry < length; ++entry) {
                const double angle = -2 * pi * (entry / done) * (entry % done) / length;
                table[entry] = { Real(std::cos(angle)), Real(std::sin(angle)) };
            }
        }
        return table;
    }

    __device__ chip_fft(const value* twiddles, value* shared, int lane)
        : d_twiddles(twiddles), d_shared(shared), d_lane(lane)
    {}

    __device__ __forceinline__ void operator()(value (&data)[Points]) const
    {
        stages<1>(data);
    }

    /// The team's threads in this warp, for a team that divides a warp or fills several.
    __device__ __forceinline__ static unsigned warp_mask()
    {
        constexpr int lanes = lesser(threads, 32);
        return 0xffffffffU >> (32 - lanes) << (threadIdx.x % 32 / lanes * lanes);
    }

    __device__ __forceinline__ static void synchronise()
    {
        if constexpr (within_warp) {
            __syncwarp(warp_mask());
        } else {
            __syncthreads();
        }
    }

private:
    template <int Done>
    __device__ __forceinline__ void stages(value (&data)[Points]) const
    {
        constexpr int radix = stage_radix(Size, Points, Done);
        constexpr int butterflies = Points / radix;
        static_assert(radix > 1, "Points must have every prime factor of Size");
#pragma unroll
        for (int b = 0; b < butterflies; ++b) {
            const value* twiddles = d_twiddles + (d_lane + b * threads) % Done;
            value wing[radix];
#pragma unroll
            for (int r = 0; r < radix; ++r) {
                wing[r] = data[b + r * butterflies];
                if (Done > 1 && r > 0) {
                    wing[r] = wing[r] * twiddles[r * Done];
                }
            }
            dft(wing);
#pragma unroll
            for (int r = 0; r < radix; ++r) {
                data[b + r * butterflies] = wing[r];
            }
        }
        if constexpr (Done * radix < Size) {
            trade<Done, radix>(data);
            stages<Done * radix>(data);
        }
    }

    // slot(a + b) is slot(a) + slot(b) for these indices, so each access is one
    // register plus a constant.
    template <int Done, int Radix>
    __device__ __forceinline__ void trade(value (&data)[Points]) const
    {
        constexpr int butterflies = Points / Radix;
        synchronise();
#pragma unroll
        for (int b = 0; b < butterflies; ++b) {
            const unsigned index = d_lane + b * threads;
            value* first = d_shared + slot(index / Done * Done * Radix + index % Done);
#pragma unroll
            for (int r = 0; r < Radix; ++r) {
                first[slot(r * Done)] = data[b + r * butterflies];
            }
        }
        synchronise();
        const value* first = d_shared + slot(d_lane);
#pragma unroll
        for (int i = 0; i < Points; ++i) {
            data[i] = first[slot(i * threads)];
        }
    }

    const value* __restrict__ d_twiddles;
    value* d_shared;
    unsigned d_lane;
};

} // namespace gr::gpudsp::cuda
