// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/difi.h"

#include "common/arithmetic.h"

#include <endian.h>

#include <cmath>
#include <numeric>

namespace gr::gpudsp::packets {
namespace {

constexpr std::uint64_t difi_oui = 0x6a621e;

std::uint8_t* put(std::uint8_t* to, std::uint64_t value, int words)
{
    for (int byte = 4 * words; byte-- > 0;) {
        *to++ = std::uint8_t(value >> 8 * byte);
    }
    return to;
}

std::uint64_t fixed_hertz(double hertz)
{
    return std::uint64_t(std::llround(hertz * 0x1p20));
}

/// The nearest integer, whose limits are `-scale` and one less than `scale`. NaN gives 0.
[[gnu::always_inline]] inline std::int32_t quantised(float part, float scale)
{
    const float value = bounded(std::isnan(part) ? 0 : part * scale, -scale, scale - 1);
    return std::int32_t(value + (value < 0 ? -0.5F : 0.5F));
}

GPUDSP_ALSO_FOR("avx2")
void pack(const float* parts, std::size_t count, int bits, std::uint8_t* __restrict to)
{
    const auto scale = float(1 << (bits - 1));
    if (bits == 16) {
        for (std::size_t i = 0; i < count; ++i) {
            const std::int32_t value = quantised(parts[i], scale);
            to[2 * i] = std::uint8_t(value >> 8);
            to[2 * i + 1] = std::uint8_t(value);
        }
        return;
    }
    if (bits == 8) {
        for (std::size_t i = 0; i < count; ++i) {
            to[i] = std::uint8_t(quantised(parts[i], scale));
        }
        return;
    }
    std::uint32_t pending = 0;
    int filled = 0;
    for (std::size_t i = 0; i < count; ++i) {
        pending = pending << bits | (quantised(parts[i], scale) & ((1 << bits) - 1));
        for (filled += bits; filled >= 8; filled -= 8) {
            *to++ = std::uint8_t(pending >> (filled - 8));
        }
    }
    if (filled > 0) {
        *to = std::uint8_t(pending << (8 - filled));
    }
}

GPUDSP_ALSO_FOR("avx2")
void pack_whole(const std::int16_t* parts, std::size_t count, std::uint8_t* __restrict to)
{
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint16_t swapped = htobe16(parts[i]);
        std::memcpy(to + 2 * i, &swapped, 2);
    }
}

} // namespace

std::size_t difi_writer::samples_in(std::size_t bytes) const
{
    const std::size_t step = 16 / std::gcd(16, d_bits);
    return std::max((bytes - header_bytes) * 4 / d_bits / step, std::size_t(1)) * step;
}

void difi_writer::set_time(std::uint64_t seconds, double fraction)
{
    d_seconds = seconds;
    d_fraction = fraction;
    d_samples = 0;
}

void difi_writer::set_rate(double rate)
{
    d_fraction = fraction();
    d_samples = 0;
    d_rate = rate;
}

double difi_writer::seconds_until(std::uint64_t seconds, double fraction) const
{
    return double(std::int64_t(seconds - d_seconds) + (fraction - this->fraction()));
}

std::uint8_t* difi_writer::write_prologue(std::uint8_t* to,
                                          bool is_data,
                                          std::size_t bytes,
                                          std::size_t pad_bits)
{
    constexpr std::uint64_t picoseconds = 1'000'000'000'000;
    // A class ID, POSIX seconds and picoseconds. A context's time is only as fine as a
    // packet.
    const std::uint64_t flags = is_data ? 0x18e0 : 0x49e0;
    const unsigned count = (is_data ? d_data_count : d_context_count)++ % 16;
    const long double time = fraction();
    const auto whole = std::int64_t(time);
    const auto part = std::uint64_t((time - whole) * picoseconds + 0.5L);
    to = put(to, (flags | count) << 16 | bytes / 4, 1);
    to = put(to, d_stream, 1);
    to = put(to, pad_bits << 27 | difi_oui, 1);
    to = put(to, is_data ? 0 : 1, 1);
    to = put(to, d_seconds + whole + part / picoseconds, 1);
    return put(to, part % picoseconds, 2);
}

std::size_t difi_writer::write_context(std::uint8_t* to, double freq, bool has_changed)
{
    const std::uint64_t depth = d_bits - 1;
    to = write_prologue(to, false, context_bytes, 0);
    to = put(to, has_changed ? 0xfbb98000 : 0x7bb98000, 1);
    to = put(to, 100, 1);                 // the reference point: IF
    to = put(to, fixed_hertz(d_rate), 2); // bandwidth
    to = put(to, 0, 2);                   // IF reference frequency
    to = put(to, fixed_hertz(freq), 2);
    to = put(to, 0, 2); // IF band offset
    to = put(to, 0, 2); // reference level, and gain
    to = put(to, fixed_hertz(d_rate), 2);
    to = put(to, 0, 2); // timestamp adjustment
    to = put(to, 0, 2); // calibration time, and state
    put(to, (0xa0000000 | depth << 6 | depth) << 32, 2);
    return context_bytes;
}

std::size_t difi_writer::write_header(std::uint8_t* to, std::size_t samples)
{
    const std::size_t bits = 2 * samples * d_bits;
    const std::size_t padded = round_up<std::size_t>(bits, 32);
    write_prologue(to, true, header_bytes + padded / 8, padded - bits);
    d_samples += samples;
    return header_bytes + padded / 8;
}

std::size_t
difi_writer::write_data(std::uint8_t* to, const float* parts, std::size_t samples)
{
    const std::size_t bytes = write_header(to, samples);
    put(to + bytes - 4, 0, 1);
    pack(parts, 2 * samples, d_bits, to + header_bytes);
    return bytes;
}

std::size_t
difi_writer::write_data(std::uint8_t* to, const std::int16_t* parts, std::size_t samples)
{
    pack_whole(parts, 2 * samples, to + header_bytes);
    return write_header(to, samples);
}

} // namespace gr::gpudsp::packets
