// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <gr-gpudsp/types.h>

#include <cstddef>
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

/// Calls `action` with a null pointer to the stored_sample that `type` names.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <typename Action>
GPUDSP_HOST_DEVICE inline auto with_sample_type(sample_type type, Action&& action)
{
    switch (type) {
    case sample_type::cf64:
        return action(static_cast<const stored_sample<double, 2>*>(nullptr));
    case sample_type::rf32:
        return action(static_cast<const stored_sample<float, 1>*>(nullptr));
    case sample_type::rf64:
        return action(static_cast<const stored_sample<double, 1>*>(nullptr));
    case sample_type::ci16:
        return action(static_cast<const stored_sample<std::int16_t, 2>*>(nullptr));
    case sample_type::ri16:
        return action(static_cast<const stored_sample<std::int16_t, 1>*>(nullptr));
    case sample_type::ci8:
        return action(static_cast<const stored_sample<std::int8_t, 2>*>(nullptr));
    case sample_type::ri8:
        return action(static_cast<const stored_sample<std::int8_t, 1>*>(nullptr));
    case sample_type::cu8:
        return action(static_cast<const stored_sample<std::uint8_t, 2>*>(nullptr));
    default:
        return action(static_cast<const stored_sample<float, 2>*>(nullptr));
    }
}

template <typename Pointer>
using pointee = std::remove_const_t<std::remove_pointer_t<Pointer>>;

/// SigMF's name for a type, which follows from how it is stored.
inline std::string name_of(sample_type type)
{
    return with_sample_type(type, [](auto* null) {
        using sample = pointee<decltype(null)>;
        using number = typename sample::number;
        const char kind = std::is_floating_point_v<number> ? 'f'
                          : std::is_signed_v<number>       ? 'i'
                                                           : 'u';
        return std::string{ sample::parts == 2 ? 'c' : 'r', kind } +
               std::to_string(8 * sizeof(number));
    });
}

/// Every type with its name, in the order of the enum.
inline std::vector<std::pair<std::string, sample_type>> named_sample_types()
{
    std::vector<std::pair<std::string, sample_type>> all;
    for (int n = 0; n <= int(last_sample_type); ++n) {
        all.emplace_back(name_of(sample_type(n)), sample_type(n));
    }
    return all;
}

inline std::size_t sample_bytes(sample_type type)
{
    return with_sample_type(type, [](auto* sample) { return sizeof(*sample); });
}

inline bool is_real(sample_type type)
{
    return with_sample_type(
        type, [](auto* sample) { return pointee<decltype(sample)>::parts == 1; });
}

inline bool is_double(sample_type type)
{
    return type == sample_type::cf64 || type == sample_type::rf64;
}

/// Converts `count` samples on the CPU to `parts` numbers each: 2 for interleaved
/// complex numbers, or 1 for the real parts.
template <typename Real>
void convert(sample_type type, const void* in, std::size_t count, int parts, Real* out)
{
    with_sample_type(type, [=](auto* null) {
        const auto* samples = static_cast<decltype(null)>(in);
        if (parts == 1) {
            for (std::size_t i = 0; i < count; ++i) {
                out[i] = samples[i].template value<Real>(0);
            }
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            out[2 * i] = samples[i].template value<Real>(0);
            out[2 * i + 1] = samples[i].template value<Real>(1);
        }
    });
}

} // namespace gr::gpudsp
