// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"

namespace gr::gpudsp::cuda {

/// Where the points that one thread holds lie: `Teeth` of them, `stride` apart, from
/// each of `Rounds` first ones. Its neighbours hold the points next to them.
template <int Rounds, int Teeth>
struct comb {
    static constexpr int rounds = Rounds;
    static constexpr int teeth = Teeth;
    static constexpr int count = Rounds * Teeth;

    int first[Rounds];
    /// A round that is not the thread's own repeats another's. It may be read, but must
    /// not be written.
    bool own[Rounds];
    int stride;

    __device__ __forceinline__ int operator[](int i) const
    {
        return first[i % Rounds] + i / Rounds * stride;
    }
    __device__ __forceinline__ bool owns(int i) const { return own[i % Rounds]; }

    /// The address of point `i`, in the form that needs the least arithmetic.
    template <typename Value>
    __device__ __forceinline__ Value* in(Value* array, int i) const
    {
        return stepped(array + first[i % Rounds], stride, i / Rounds);
    }

    /// The same points of a column, in a matrix whose rows are `pitch` apart.
    __device__ __forceinline__ comb down(int column, int pitch) const
    {
        comb spread = *this;
#pragma unroll
        for (int round = 0; round < Rounds; ++round) {
            spread.first[round] = column + first[round] * pitch;
        }
        spread.stride *= pitch;
        return spread;
    }
};

/// exp(-2 pi j part / whole), for parts between -whole and whole, up to 2^24.
class unit_roots
{
public:
    unit_roots(int whole = 1)
        : d_whole(whole), d_step(float(2.0 / whole)), d_rest(float(2.0 / whole - d_step))
    {}

    __device__ __forceinline__ complex<float> operator()(int part) const
    {
        part -= 2 * part > d_whole ? d_whole : 2 * part < -d_whole ? -d_whole : 0;
        complex<float> root;
        sincospif(-fmaf(part, d_step, part * d_rest), &root.im, &root.re);
        return root;
    }

    /// The roots for `frequency` times each of a comb's points: most as a product of two.
    template <typename Comb>
    __device__ __forceinline__ void
    fill(complex<float> (&roots)[Comb::count], const Comb& at, int frequency) const
    {
        constexpr int direct =
            Comb::rounds * lesser(Comb::rounds > 2 ? 1 : 4 / Comb::rounds, Comb::teeth);
#pragma unroll
        for (int i = 0; i < direct; ++i) {
            roots[i] = (*this)(frequency * at[i]);
        }
#pragma unroll
        for (int from = direct; from < Comb::count; from += direct) {
            const complex<float> step =
                (*this)(frequency * (from / Comb::rounds) * at.stride);
#pragma unroll
            for (int i = from; i < lesser(from + direct, int(Comb::count)); ++i) {
                roots[i] = roots[i - from] * step;
            }
        }
    }

private:
    int d_whole;
    float d_step; ///< in half turns
    float d_rest; ///< what rounding took from it
};

} // namespace gr::gpudsp::cuda
