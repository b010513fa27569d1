// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>

namespace gr::gpudsp::filterbank {

/// How SIGPROC stores samples: 32 bits are a float, and fewer an integer. Those under
/// 8 bits fill each byte from its lowest bit.
class packing
{
public:
    /// Throws for another number of bits. Only 8 may be signed.
    explicit packing(std::int64_t bits, bool is_signed = false);

    bool is_float() const { return d_bits == 32; }
    std::size_t bytes(std::size_t samples) const { return samples * d_bits / 8; }

    /// Reads `count` samples, from the one at `first` on.
    void unpack(const std::byte* stored,
                std::size_t first,
                std::size_t count,
                float* out) const;
    /// Changes one sample. An integer becomes the nearest that there is, and 0 for NaN.
    void store(std::byte* stored, std::size_t index, float value) const;

private:
    std::size_t d_bits;
    float d_lowest;
    float d_highest;
};

} // namespace gr::gpudsp::filterbank
