// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/stored_sample.h"

namespace gr::gpudsp::cuda {

/// Laid out as std::complex, and aligned so that one instruction moves it.
template <typename Real>
struct alignas(2 * sizeof(Real)) complex {
    Real re;
    Real im;

    friend __device__ complex operator+(complex a, complex b)
    {
        return { a.re + b.re, a.im + b.im };
    }
    friend __device__ complex operator-(complex a, complex b)
    {
        return { a.re - b.re, a.im - b.im };
    }
    friend __device__ complex operator*(complex a, complex b)
    {
        return { a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
    }
    friend __device__ complex operator*(complex a, Real b)
    {
        return { a.re * b, a.im * b };
    }
};

template <typename Real>
__device__ __forceinline__ complex<Real> conjugate(complex<Real> value)
{
    return { value.re, -value.im };
}

/// `base + steps * stride`, in the form that compiles to one instruction for constant
/// `steps`. The stride must be below 2^31 bytes.
template <typename Value>
__device__ __forceinline__ Value* stepped(Value* base, int stride, int steps)
{
    const int bytes = stride * int(sizeof(Value));
    return (Value*)((const char*)base + std::ptrdiff_t(bytes) * steps);
}

/// A kernel that is built in takes every type of sample, and one that is compiled for a
/// block takes the block's: its `Type` is a sample_type's number, or this.
constexpr int any_type = -1;

/// Calls `action` with `samples` as the type that they have.
template <int Type, typename Action>
__device__ __forceinline__ void
with_samples(sample_type type, const void* samples, Action&& action)
{
    if constexpr (Type == any_type) {
        with_sample_type(
            type, [&](auto* null) { action(static_cast<decltype(null)>(samples)); });
    } else {
        action(static_cast<const stored_as<sample_type(Type)>*>(samples));
    }
}

/// The same among the types that are computed with in `Real`.
template <typename Real, int Type, typename Action>
__device__ __forceinline__ void
with_samples(sample_type type, const void* samples, Action&& action)
{
    with_samples<Type>(type, samples, [&](auto* typed) {
        using number = typename pointee<decltype(typed)>::number;
        if constexpr (std::is_same_v<number, double> == std::is_same_v<Real, double>) {
            action(typed);
        }
    });
}

template <int Bytes>
struct word_of;
// clang-format off
template <> struct word_of<1> { using type = unsigned char; };
template <> struct word_of<2> { using type = unsigned short; };
template <> struct word_of<4> { using type = unsigned; };
template <> struct word_of<8> { using type = uint2; };
template <> struct word_of<16> { using type = uint4; };
// clang-format on

/// With `Once`, these tell the caches to drop the value first, and so keep other things.
template <bool Once, typename Value>
__device__ __forceinline__ Value read(const Value* address)
{
    if constexpr (Once) {
        using word = typename word_of<sizeof(Value)>::type;
        return same_bits<Value>(__ldcs(reinterpret_cast<const word*>(address)));
    } else {
        return *address;
    }
}

template <bool Once, typename Value>
__device__ __forceinline__ void write(Value* address, Value value)
{
    if constexpr (Once) {
        using word = typename word_of<sizeof(Value)>::type;
        __stcs(reinterpret_cast<word*>(address), same_bits<word>(value));
    } else {
        *address = value;
    }
}

/// Reads a sample of any stored type with one load.
template <typename Real, bool Once = false, typename Stored>
__device__ __forceinline__ complex<Real> load(const Stored* address)
{
    const Stored sample = read<Once>(address);
    return { sample.template value<Real>(0), sample.template value<Real>(1) };
}

} // namespace gr::gpudsp::cuda
