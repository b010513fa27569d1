// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/comb.cuh"
#include "cuda/dft.cuh"
#include "cuda/thread_block.cuh"
#include "planner/shape.h"

namespace gr::gpudsp::cuda {

/// A thread's place among the teams of its thread block.
struct member {
    int team;
    int lane;
    bool active = true; ///< if not, it keeps step with the rest but writes nothing

    /// Neighbouring threads take neighbouring points of one transform.
    template <typename Fft>
    __device__ __forceinline__ static member along()
    {
        return { Fft::teams == 1 ? 0 : int(threadIdx.x / Fft::threads),
                 int(threadIdx.x % Fft::threads) };
    }

    /// They take the same point of neighbouring transforms.
    template <typename Fft>
    __device__ __forceinline__ static member across()
    {
        return { int(threadIdx.x % Fft::teams),
                 int(threadIdx.x / Fft::teams % Fft::threads) };
    }
};

/// Multiplies a butterfly's input r by factors[r * Done]. Loads cost more than arithmetic
/// here, so most factors are found as a product of two others.
template <int Done, int Radix, typename Value>
__device__ __forceinline__ void twiddle(Value (&wing)[Radix], const Value* factors)
{
    constexpr int fine = Radix > 20 ? 6 : Radix > 9 ? 4 : 3;
    Value loaded[Radix];
#pragma unroll
    for (int r = 1; r < Radix; ++r) {
        if (r < fine || r % fine == 0) {
            loaded[r] = factors[r * Done];
            wing[r] = wing[r] * loaded[r];
        } else {
            wing[r] = wing[r] * (loaded[r % fine] * loaded[r - r % fine]);
        }
    }
}

/// A forward FFT that never leaves the chip, for kernels to fuse their own work with.
/// Its arguments are those of a planner::fft_shape.
///
/// A team of threads does one transform. The stages are Stockham's: each does butterflies
/// in registers, and the team trades points through shared memory between them. All
/// threads of a warp must call together, and all of the block unless a team lies within a
/// warp.
template <typename Real,
          int Threads,
          int Teams,
          int Blocks,
          planner::layout Layout,
          int... Radices>
class chip_fft
{
public:
    using real = Real;
    using value = complex<Real>;
    static constexpr planner::fft_shape shape{
        Threads, Teams, Blocks, Layout, { Radices... }
    };
    static constexpr int size = shape.size();
    static constexpr int stages = shape.stages();
    static constexpr int threads = Threads;
    static constexpr int teams = Teams;
    static constexpr int blocks = Blocks;
    static constexpr int pitch = shape.pitch();
    static constexpr bool in_place = Layout == planner::layout::in_place;
    static constexpr bool within_warp = shape.within_warp();
    /// Whether the combs below reach behind `size`.
    static constexpr bool overhangs = false;

    template <int Stage>
    using stage_comb = comb<shape.rounds(Stage), shape.radices[Stage]>;
    using inputs = stage_comb<0>;
    using outputs = stage_comb<stages - 1>;

    /// The points that a thread brings, and the bins that it is left with.
    __device__ __forceinline__ static inputs points_of(member me) { return held<0>(me); }
    __device__ __forceinline__ static outputs bins_of(member me)
    {
        return held<stages - 1>(me);
    }

    /// A thread may change its place before the last stage, from `me` to `later`. A
    /// team's shared memory is `Pitch` points, from its number times that on.
    template <int Pitch = pitch>
    __device__ __forceinline__ static void run(value (&points)[inputs::count],
                                               value (&bins)[outputs::count],
                                               const value* twiddles,
                                               member me,
                                               member later)
    {
        run_from<0, Pitch>(points, bins, twiddles, me, later);
    }

    __device__ __forceinline__ static void synchronise()
    {
        if constexpr (within_warp) {
            __syncwarp();
        } else {
            __syncthreads();
        }
    }

private:
    template <int Stage>
    __device__ __forceinline__ static stage_comb<Stage> held(member me)
    {
        constexpr int butterflies = shape.butterflies(Stage);
        stage_comb<Stage> at;
        at.stride = butterflies;
#pragma unroll
        for (int round = 0; round < at.rounds; ++round) {
            const int index = me.lane + round * threads;
            const bool exists =
                (round + 1) * threads <= butterflies || index < butterflies;
            at.first[round] = exists ? index : butterflies - 1;
            at.own[round] = exists && me.active;
        }
        return at;
    }

    /// A butterfly's number over `Length`. Where they can be, a thread's quotients are
    /// kept a constant apart, so that they share a register.
    template <int Length, typename Comb>
    __device__ __forceinline__ static int quotient(const Comb& at, int round)
    {
        if (threads % Length == 0 && (round + 1) * threads <= at.stride) {
            return unsigned(at.first[0]) / Length + round * (threads / Length);
        }
        return unsigned(at.first[round]) / Length;
    }

    template <int Stage, int Pitch>
    __device__ __forceinline__ static void
    run_from(value (&data)[stage_comb<Stage>::count],
             value (&bins)[outputs::count],
             const value* twiddles,
             member me,
             member later)
    {
        butterflies<Stage>(data, twiddles, me);
        if constexpr (Stage + 1 < stages) {
            const member next = Stage + 2 == stages ? later : me;
            value traded[stage_comb<Stage + 1>::count];
            synchronise();
            put<Stage>(data, shared_memory<value>() + me.team * Pitch, me);
            synchronise();
            take<Stage + 1>(traded, shared_memory<value>() + next.team * Pitch, next);
            run_from<Stage + 1, Pitch>(traded, bins, twiddles, next, later);
        } else {
#pragma unroll
            for (int i = 0; i < outputs::count; ++i) {
                bins[i] = data[i];
            }
        }
    }

    template <int Stage>
    __device__ __forceinline__ static void
    butterflies(value (&data)[stage_comb<Stage>::count], const value* twiddles, member me)
    {
        constexpr int done = shape.done(Stage);
        const auto at = held<Stage>({ me.team, me.lane });
#pragma unroll
        for (int round = 0; round < at.rounds; ++round) {
            value wing[at.teeth];
#pragma unroll
            for (int r = 0; r < at.teeth; ++r) {
                wing[r] = data[round + r * at.rounds];
            }
            if constexpr (Stage > 0) {
                twiddle<done>(wing,
                              twiddles +
                                  (at.first[round] - quotient<done>(at, round) * done));
            }
            dft(wing);
#pragma unroll
            for (int r = 0; r < at.teeth; ++r) {
                data[round + r * at.rounds] = wing[r];
            }
        }
    }

    template <int Stage>
    __device__ __forceinline__ static void
    put(const value (&data)[stage_comb<Stage>::count], value* shared, member me)
    {
        constexpr int done = shape.done(Stage);
        constexpr int spacing = shape.spacing(Stage);
        const auto at = held<Stage>(me);
#pragma unroll
        for (int i = 0; i < at.count; ++i) {
            const int round = i % at.rounds;
            value* first =
                shared + at.first[round] + quotient<done>(at, round) * (spacing - done);
            if (at.owns(i)) {
                first[i / at.rounds * done] = data[i];
            }
        }
    }

    template <int Stage>
    __device__ __forceinline__ static void
    take(value (&data)[stage_comb<Stage>::count], const value* shared, member me)
    {
        constexpr int done = shape.done(Stage);
        constexpr int spacing = shape.spacing(Stage - 1);
        const auto at = held<Stage>(me);
#pragma unroll
        for (int i = 0; i < at.count; ++i) {
            const int round = i % at.rounds;
            const value* first =
                shared + at.first[round] + quotient<done>(at, round) * (spacing - done);
            data[i] = first[i / at.rounds * (at.stride / done * spacing)];
        }
    }
};

/// The chip_fft of a shape that is known when the module is built, as `Holder::shape`.
template <typename Real, typename Holder>
using fft_of = chip_fft<Real,
                        Holder::shape.threads,
                        Holder::shape.teams,
                        Holder::shape.blocks,
                        Holder::shape.kind,
                        Holder::shape.radices[0],
                        Holder::shape.radices[1],
                        Holder::shape.radices[2],
                        Holder::shape.radices[3],
                        Holder::shape.radices[4]>;

} // namespace gr::gpudsp::cuda
