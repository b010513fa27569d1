// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"

namespace gr::gpudsp::cuda {

/// The stages of a chip_fft whose layout is in place. Shared memory is an array with an
/// axis for each stage, which that stage transforms along. The first stage takes its
/// points from the caller and the last hands its bins back, so the axes' order never
/// shows.
template <typename Fft>
class in_place_fft
{
    using value = typename Fft::value;
    template <int Stage>
    using wing_of = value[Fft::template stage_comb<Stage>::teeth];
    static constexpr int last = Fft::stages - 1;

public:
    /// See transform().
    template <typename Load, typename Take>
    __device__ __forceinline__ static void
    run(member me, const value* twiddles, Load&& load, Take&& take)
    {
        constexpr int butterflies = Fft::shape.butterflies(0);
#pragma unroll 1
        for (int index = me.lane; index < butterflies; index += Fft::threads) {
            wing_of<0> wing;
            load(comb<1, Fft::inputs::teeth>{ { index }, { true }, butterflies }, wing);
            dft(wing);
            put<0>(wing, index);
        }
        __syncthreads();
        static_for<last, 1>(
            [&](auto stage) { middle_stage<decltype(stage)::value>(me, twiddles); });
        const auto at = Fft::bins_of(me);
#pragma unroll
        for (int round = 0; round < at.rounds; ++round) {
            if (at.own[round]) {
                wing_of<last> wing;
                butterfly<last>(wing, at.first[round], twiddles);
#pragma unroll
                for (int r = 0; r < at.teeth; ++r) {
                    take(round + r * at.rounds, wing[r]);
                }
            }
        }
    }

private:
    template <int Stage>
    __device__ __forceinline__ static void middle_stage(member me, const value* twiddles)
    {
        constexpr int butterflies = Fft::shape.butterflies(Stage);
#pragma unroll 1
        for (int index = me.lane; index < butterflies; index += Fft::threads) {
            wing_of<Stage> wing;
            butterfly<Stage>(wing, index, twiddles);
            put<Stage>(wing, index);
        }
        __syncthreads();
    }

    /// A butterfly's first point. Its number's low digits are the bins of earlier stages.
    template <int Stage>
    __device__ __forceinline__ static value* first_of(unsigned index)
    {
        unsigned slot = 0;
        static_for<Stage>([&](auto earlier) {
            constexpr unsigned radix = Fft::shape.radices[decltype(earlier)::value];
            constexpr unsigned stride = Fft::shape.digit_stride(decltype(earlier)::value);
            slot += index % radix * stride;
            index /= radix;
        });
        return shared_memory<value>() + slot + index;
    }

    template <int Stage>
    __device__ __forceinline__ static void
    butterfly(wing_of<Stage>& wing, unsigned index, const value* twiddles)
    {
        constexpr int done = Fft::shape.done(Stage);
        constexpr int stride = Fft::shape.digit_stride(Stage);
        const value* first = first_of<Stage>(index);
#pragma unroll
        for (int r = 0; r < Fft::template stage_comb<Stage>::teeth; ++r) {
            wing[r] = first[r * stride];
        }
        twiddle<done>(wing, twiddles + index % done);
        dft(wing);
    }

    template <int Stage>
    __device__ __forceinline__ static void put(const wing_of<Stage>& wing, unsigned index)
    {
        constexpr int stride = Fft::shape.digit_stride(Stage);
        value* first = first_of<Stage>(index);
#pragma unroll
        for (int r = 0; r < Fft::template stage_comb<Stage>::teeth; ++r) {
            first[r * stride] = wing[r];
        }
    }
};

} // namespace gr::gpudsp::cuda
