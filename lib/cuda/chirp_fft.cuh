// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"

namespace gr::gpudsp::cuda {

/// A transform of any size on chip, by Bluestein's method: a convolution with a chirp,
/// which `Fft` is at least twice as long for. It is used as a chip_fft is.
///
/// The way back takes the stages in reverse, so the product with the chirp's spectrum
/// needs no trade. Only the first half of a thread's points are ever loaded or kept.
template <int Size, typename Fft>
class chirp_fft
{
    struct backwards {
        static constexpr planner::fft_shape shape = Fft::shape.reversed();
    };
    using back = fft_of<typename Fft::real, backwards>;
    using whole = typename Fft::inputs;

public:
    using real = typename Fft::real;
    using value = complex<real>;
    static constexpr int size = Size;
    static constexpr int stages = 2 * Fft::stages;
    static constexpr int threads = Fft::threads;
    static constexpr int teams = Fft::teams;
    static constexpr int blocks = Fft::blocks;
    static constexpr int pitch = greater(Fft::pitch, back::pitch);
    static constexpr bool in_place = false;
    static constexpr bool within_warp = Fft::within_warp;
    /// The points behind `size` may have any finite value, and the bins there have none.
    static constexpr bool overhangs = true;

    using inputs = comb<whole::rounds, divide_up(Size, Fft::shape.butterflies(0))>;
    using outputs = inputs;

    __device__ __forceinline__ static inputs points_of(member me)
    {
        const whole all = Fft::points_of(me);
        inputs at;
        at.stride = all.stride;
#pragma unroll
        for (int round = 0; round < at.rounds; ++round) {
            at.first[round] = all.first[round];
            at.own[round] = all.own[round];
        }
        return at;
    }
    __device__ __forceinline__ static outputs bins_of(member me) { return points_of(me); }

    /// `tables` are as planner::transform::tables() gives them.
    __device__ __forceinline__ static void run(value (&points)[inputs::count],
                                               value (&bins)[outputs::count],
                                               const value* tables,
                                               member me,
                                               member /*later*/)
    {
        const value* response = tables + 2 * Fft::size;
        const value* chirp = tables + 3 * Fft::size;
        const inputs at = points_of(me);
        value padded[whole::count];
#pragma unroll
        for (int i = 0; i < whole::count; ++i) {
            padded[i] = i < inputs::count ? points[i] * *at.in(chirp, i) : value{};
        }
        value spectrum[Fft::outputs::count];
        Fft::template run<pitch>(padded, spectrum, tables, me, me);
        const auto frequencies = Fft::bins_of(me);
#pragma unroll
        for (int i = 0; i < frequencies.count; ++i) {
            spectrum[i] = conjugate(spectrum[i] * *frequencies.in(response, i));
        }
        back::template run<pitch>(spectrum, padded, tables + Fft::size, me, me);
#pragma unroll
        for (int i = 0; i < outputs::count; ++i) {
            bins[i] = conjugate(padded[i]) * *at.in(chirp, i);
        }
    }

    __device__ __forceinline__ static void synchronise() { Fft::synchronise(); }
};

} // namespace gr::gpudsp::cuda
