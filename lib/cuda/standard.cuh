// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// NVRTC has no standard library. This is the part of it that kernels use, and stands in
// for every standard header that they include.

#define INFINITY __int_as_float(0x7f800000)

namespace std {

using size_t = decltype(sizeof(0));
using ptrdiff_t = long;
using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using int64_t = long;
using uint64_t = unsigned long;
enum class byte : unsigned char {};

template <typename Type, Type Value>
struct integral_constant {
    static constexpr Type value = Value;
};

template <typename A, typename B>
constexpr bool is_same_v = false;
template <typename A>
constexpr bool is_same_v<A, A> = true;

template <typename Type>
constexpr bool is_floating_point_v = is_same_v<Type, float> || is_same_v<Type, double>;
template <typename Type>
constexpr bool is_unsigned_v = is_same_v<Type, uint8_t>;

inline bool isnan(double value) { return ::isnan(value); }
inline bool isnan(float value) { return ::isnan(value); }

} // namespace std
