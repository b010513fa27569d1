// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"

#include <type_traits>

// Forward transforms of a few points in one thread's registers. Every index and every
// twiddle factor is a compile-time constant.
namespace gr::gpudsp::cuda {

/// A loop whose index, `decltype(i)::value`, is a constant expression.
template <int Count, int First = 0, typename Body>
__device__ __forceinline__ void static_for(Body&& body)
{
    if constexpr (First < Count) {
        body(std::integral_constant<int, First>{});
        static_for<Count, First + 1>(body);
    }
}

/// cos(2 pi part / whole), by its series.
__host__ __device__ constexpr double cos_turns(int part, int whole)
{
    part = (part % whole + whole) % whole;
    part = 2 * part > whole ? whole - part : part;
    const bool mirrored = 4 * part > whole;
    const double angle = pi * (mirrored ? whole - 2 * part : 2 * part) / whole;
    double sum = 1;
    for (int order = 26; order > 0; order -= 2) {
        sum = 1 - sum * angle * angle / (order * (order - 1));
    }
    return mirrored ? -sum : sum;
}

__host__ __device__ constexpr double sin_turns(int part, int whole)
{
    return cos_turns(4 * part - whole, 4 * whole);
}

/// The radix that a transform of `size` points starts with; `size` itself if it is prime.
__host__ __device__ constexpr int first_factor(int size)
{
    if (size > 4 && size % 4 == 0) {
        return 4;
    }
    int factor = 2;
    while (size % factor != 0) {
        ++factor;
    }
    return factor;
}

/// The largest power of the smallest prime in `size` that divides it.
__host__ __device__ constexpr int first_prime_power(int size)
{
    const int prime = size % 2 == 0 ? 2 : first_factor(size);
    int power = prime;
    while (size % (power * prime) == 0) {
        power *= prime;
    }
    return power;
}

/// value * exp(-2 pi j Part / Whole), with no multiplication by 0 or 1. A real factor
/// comes last, so that it can fuse with the additions that follow.
template <int Part, int Whole, typename Real>
__device__ __forceinline__ complex<Real> rotate(complex<Real> value)
{
    constexpr Real cosine = cos_turns(Part, Whole);
    constexpr Real sine = sin_turns(Part, Whole);
    if constexpr (Part == 0) {
        return value;
    } else if constexpr (4 * Part >= Whole) {
        return rotate<4 * Part - Whole, 4 * Whole>(complex<Real>{ value.im, -value.re });
    } else if constexpr (8 * Part == Whole) {
        return complex<Real>{ value.re + value.im, value.im - value.re } * cosine;
    } else if constexpr (8 * Part < Whole) {
        constexpr Real tangent = sin_turns(Part, Whole) / cos_turns(Part, Whole);
        return complex<Real>{ value.re + value.im * tangent,
                              value.im - value.re * tangent } *
               cosine;
    } else {
        constexpr Real cotangent = cos_turns(Part, Whole) / sin_turns(Part, Whole);
        return complex<Real>{ value.re * cotangent + value.im,
                              value.im * cotangent - value.re } *
               sine;
    }
}

/// An odd prime size. Points n and Size - n share their cosines and sines.
template <int Size, typename Real>
__device__ __forceinline__ void prime_dft(complex<Real> (&points)[Size])
{
    constexpr int pairs = Size / 2;
    const complex<Real> first = points[0];
    complex<Real> sums[pairs];
    complex<Real> differences[pairs];
#pragma unroll
    for (int n = 0; n < pairs; ++n) {
        sums[n] = points[n + 1] + points[Size - 1 - n];
        differences[n] = points[n + 1] - points[Size - 1 - n];
        points[0] = points[0] + sums[n];
    }
    static_for<pairs>([&](auto pair) {
        constexpr int k = decltype(pair)::value + 1;
        complex<Real> even = first;
        complex<Real> odd;
        static_for<pairs>([&](auto index) {
            constexpr int n = decltype(index)::value;
            constexpr Real cosine = cos_turns(k * (n + 1), Size);
            constexpr Real sine = sin_turns(k * (n + 1), Size);
            even = even + sums[n] * cosine;
            odd = n == 0 ? differences[n] * sine : odd + differences[n] * sine;
        });
        points[k] = { even.re + odd.im, even.im - odd.re };
        points[Size - k] = { even.re - odd.im, even.im + odd.re };
    });
}

template <int Size, typename Real>
__device__ __forceinline__ void dft(complex<Real> (&points)[Size])
{
    if constexpr (Size == 1) {
        return;
    } else if constexpr (Size == 2) {
        const complex<Real> first = points[0];
        points[0] = first + points[1];
        points[1] = first - points[1];
    } else if constexpr (first_factor(Size) == Size) {
        prime_dft(points);
    } else {
        // Cooley-Tukey: transform the columns, twiddle, transform the rows, transpose.
        // Sides with no common factor need no twiddles, in Good and Thomas's order.
        constexpr bool coprime = first_prime_power(Size) < Size;
        constexpr int height = coprime ? first_prime_power(Size) : first_factor(Size);
        constexpr int width = Size / height;
        complex<Real> rows[height][width];
        static_for<width>([&](auto column_index) {
            constexpr int x = decltype(column_index)::value;
            complex<Real> column[height];
#pragma unroll
            for (int y = 0; y < height; ++y) {
                column[y] = points[(y * width + x * (coprime ? height : 1)) % Size];
            }
            dft(column);
            static_for<height>([&](auto row_index) {
                constexpr int y = decltype(row_index)::value;
                rows[y][x] = rotate<(coprime ? 0 : x * y), Size>(column[y]);
            });
        });
#pragma unroll
        for (int y = 0; y < height; ++y) {
            dft(rows[y]);
        }
#pragma unroll
        for (int k = 0; k < Size; ++k) {
            points[k] = rows[k % height][coprime ? k % width : k / height];
        }
    }
}

} // namespace gr::gpudsp::cuda
