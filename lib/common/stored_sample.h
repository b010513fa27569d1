// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <gr-gpudsp/sample_type.h>

#include <cstdint>
#include <type_traits>

namespace gr::gpudsp {

/// A sample as it is stored: `Parts` numbers, one if real and two if complex.
template <typename Number, int Parts>
struct alignas(sizeof(Number) * Parts) stored_sample {
    static constexpr int parts = Parts;
    using number = Number;

    Number part[Parts];

    /// Part `index` at full scale 1. A real sample's imaginary part is zero.
    template <typename Real>
    GPUDSP_HOST_DEVICE Real value(int index) const
    {
        if (index >= Parts) {
            return 0;
        }
        const auto raw = static_cast<Real>(part[index]);
        if constexpr (std::is_floating_point_v<Number>) {
            return raw;
        } else if constexpr (std::is_unsigned_v<Number>) {
            return (raw - Real(127.5)) * Real(1.0 / 128);
        } else {
            return raw * Real(1.0 / (1 << (8 * sizeof(Number) - 1)));
        }
    }
};

constexpr sample_type last_sample_type = sample_type::cu8;

template <sample_type Type>
struct storage_of;
// clang-format off
template <> struct storage_of<sample_type::cf32> { using type = stored_sample<float, 2>; };
template <> struct storage_of<sample_type::cf64> { using type = stored_sample<double, 2>; };
template <> struct storage_of<sample_type::rf32> { using type = stored_sample<float, 1>; };
template <> struct storage_of<sample_type::rf64> { using type = stored_sample<double, 1>; };
template <> struct storage_of<sample_type::ci16> { using type = stored_sample<std::int16_t, 2>; };
template <> struct storage_of<sample_type::ri16> { using type = stored_sample<std::int16_t, 1>; };
template <> struct storage_of<sample_type::ci8> { using type = stored_sample<std::int8_t, 2>; };
template <> struct storage_of<sample_type::ri8> { using type = stored_sample<std::int8_t, 1>; };
template <> struct storage_of<sample_type::cu8> { using type = stored_sample<std::uint8_t, 2>; };
// clang-format on

template <sample_type Type>
using stored_as = typename storage_of<Type>::type;

/// Calls `action` with a null pointer to the stored_sample that `type` names.
#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#pragma nv_exec_check_disable
#endif
template <typename Action>
GPUDSP_HOST_DEVICE inline auto with_sample_type(sample_type type, Action&& action)
{
    switch (type) {
    case sample_type::cf64:
        return action(static_cast<const stored_as<sample_type::cf64>*>(nullptr));
    case sample_type::rf32:
        return action(static_cast<const stored_as<sample_type::rf32>*>(nullptr));
    case sample_type::rf64:
        return action(static_cast<const stored_as<sample_type::rf64>*>(nullptr));
    case sample_type::ci16:
        return action(static_cast<const stored_as<sample_type::ci16>*>(nullptr));
    case sample_type::ri16:
        return action(static_cast<const stored_as<sample_type::ri16>*>(nullptr));
    case sample_type::ci8:
        return action(static_cast<const stored_as<sample_type::ci8>*>(nullptr));
    case sample_type::ri8:
        return action(static_cast<const stored_as<sample_type::ri8>*>(nullptr));
    case sample_type::cu8:
        return action(static_cast<const stored_as<sample_type::cu8>*>(nullptr));
    default:
        return action(static_cast<const stored_as<sample_type::cf32>*>(nullptr));
    }
}

template <typename Type>
Type target_of(const Type* pointer);

template <typename Pointer>
using pointee = decltype(target_of(Pointer()));

} // namespace gr::gpudsp
