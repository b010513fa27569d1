// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/stored_sample.h"

#include <gr-gpudsp/types.h>

namespace gr::gpudsp {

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

/// The numbers in a sample.
inline std::size_t parts_of(sample_type type) { return is_real(type) ? 1 : 2; }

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
