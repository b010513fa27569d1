// SPDX-License-Identifier: GPL-3.0-or-later
#include "filterbank/packing.h"

#include "common/arguments.h"

#include <cstring>

namespace gr::gpudsp::filterbank {
namespace {

std::size_t checked_bits(std::int64_t bits)
{
    if (bits < 1 || bits > 32 || (bits & (bits - 1)) != 0) {
        refuse("bits", bits, "must be 1, 2, 4, 8, 16 or 32");
    }
    return std::size_t(bits);
}

template <typename Number>
void widen(const std::byte* stored, std::size_t first, std::size_t count, float* out)
{
    for (std::size_t n = 0; n < count; ++n) {
        Number value{};
        std::memcpy(&value, stored + (first + n) * sizeof(Number), sizeof(Number));
        out[n] = float(value);
    }
}

} // namespace

packing::packing(std::int64_t bits, bool is_signed)
    : d_bits(checked_bits(bits)),
      d_lowest(is_signed && bits == 8 ? -128 : 0),
      d_highest(d_lowest + std::ldexp(1.F, int(bits)) - 1)
{}

void packing::unpack(const std::byte* stored,
                     std::size_t first,
                     std::size_t count,
                     float* out) const
{
    if (is_float()) {
        widen<float>(stored, first, count, out);
    } else if (d_bits == 16) {
        widen<std::uint16_t>(stored, first, count, out);
    } else if (d_lowest < 0) {
        widen<std::int8_t>(stored, first, count, out);
    } else if (d_bits == 8) {
        widen<std::uint8_t>(stored, first, count, out);
    } else {
        const int ones = (1 << d_bits) - 1;
        for (std::size_t n = 0; n < count; ++n) {
            const std::size_t bit = (first + n) * d_bits;
            out[n] = float(int(stored[bit / 8]) >> bit % 8 & ones);
        }
    }
}

void packing::store(std::byte* stored, std::size_t index, float value) const
{
    if (is_float()) {
        std::memcpy(stored + index * sizeof(float), &value, sizeof(float));
        return;
    }
    const float limited = std::isnan(value) ? 0 : std::clamp(value, d_lowest, d_highest);
    const auto level = std::uint16_t(std::lrint(limited));
    if (d_bits == 16) {
        std::memcpy(stored + index * sizeof(level), &level, sizeof(level));
        return;
    }
    const std::size_t bit = index * d_bits;
    const auto place = std::byte((1 << d_bits) - 1) << bit % 8;
    stored[bit / 8] = (stored[bit / 8] & ~place) | std::byte(level) << bit % 8;
}

} // namespace gr::gpudsp::filterbank
