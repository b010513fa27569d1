// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <cstdint>

namespace gr::gpudsp::flagger {

// Stages choose with these where a branch would keep a CPU's loop from being vectorised.
template <typename Integer = int>
GPUDSP_INLINE Integer either(bool first, int a, int b)
{
    return Integer(Integer(b) ^ (Integer(a ^ b) & Integer(-int(first))));
}
GPUDSP_INLINE std::uint32_t bit_if(bool set, int n) { return std::uint32_t(set) << n; }

/// How many zeros a word has in a row, from bit `first` (0 to 32) up.
GPUDSP_INLINE int zeros_from(std::uint32_t bits, int first)
{
    const std::uint64_t rest = (bits | std::uint64_t(1) << 32) >> first;
#ifdef __CUDA_ARCH__
    return __ffsll(static_cast<long long>(rest)) - 1;
#else
    return __builtin_ctzll(rest);
#endif
}

GPUDSP_INLINE int ones_in(std::uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

GPUDSP_INLINE std::uint32_t reversed(std::uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __brev(bits);
#else
    bits = (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
    bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
    return __builtin_bswap32((bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU));
#endif
}

} // namespace gr::gpudsp::flagger
