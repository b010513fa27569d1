// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/payload.h"

#include "common/arguments.h"
#include "common/samples.h"

#include <cstring>

namespace gr::gpudsp::packets {
namespace {

int own_bits(sample_type type) { return int(8 * sample_bytes(type) / parts_of(type)); }

template <typename Word, typename Swap>
[[gnu::always_inline]] inline void
swap_words(const std::uint8_t* from, std::size_t count, void* out, Swap swap)
{
    Word* __restrict to = static_cast<Word*>(out);
    for (std::size_t i = 0; i < count; ++i) {
        Word word;
        std::memcpy(&word, from + i * sizeof(Word), sizeof(Word));
        to[i] = swap(word);
    }
}

GPUDSP_ALSO_FOR("avx2")
void swap_bytes(int bits, const std::uint8_t* from, std::size_t count, void* out)
{
    if (bits == 16) {
        swap_words<std::uint16_t>(
            from, count, out, [](auto x) { return __builtin_bswap16(x); });
    } else if (bits == 32) {
        swap_words<std::uint32_t>(
            from, count, out, [](auto x) { return __builtin_bswap32(x); });
    } else {
        swap_words<std::uint64_t>(
            from, count, out, [](auto x) { return __builtin_bswap64(x); });
    }
}

GPUDSP_ALSO_FOR("avx2")
void unpack_twelves(const std::uint8_t* from,
                    std::size_t pairs,
                    std::uint16_t* __restrict to)
{
    for (std::size_t i = 0; i < pairs; ++i) {
        to[2 * i] = std::uint16_t(from[3 * i] << 8 | (from[3 * i + 1] & 0xf0));
        to[2 * i + 1] = std::uint16_t(from[3 * i + 1] << 12 | from[3 * i + 2] << 4);
    }
}

GPUDSP_ALSO_FOR("avx2")
void unpack_fours(const std::uint8_t* from,
                  std::size_t pairs,
                  std::uint8_t* __restrict to)
{
    for (std::size_t i = 0; i < pairs; ++i) {
        to[2 * i] = from[i] & 0xf0;
        to[2 * i + 1] = std::uint8_t(from[i] << 4);
    }
}

template <typename Word>
void unpack_any(
    int bits, byte_view payload, std::size_t first, std::size_t count, Word* to)
{
    const std::uint32_t mask = ~std::uint32_t(0) << (32 - bits);
    for (std::size_t i = 0, at = first * bits; i < count; ++i, at += bits) {
        std::uint32_t window = 0;
        if (at / 8 + 4 <= payload.size) {
            std::memcpy(&window, payload.data + at / 8, 4);
        } else {
            std::memcpy(&window, payload.data + at / 8, payload.size - at / 8);
        }
        to[i] =
            Word((__builtin_bswap32(window) << at % 8 & mask) >> (32 - 8 * sizeof(Word)));
    }
}

} // namespace

payload_format format_named(const std::string& name, bool is_big_endian)
{
    for (const std::string suffix : { "", "_le", "_be" }) {
        for (const auto& [known, type] : named_sample_types()) {
            if (name == known + suffix) {
                return { type,
                         own_bits(type),
                         suffix.empty() ? is_big_endian : suffix == "_be" };
            }
        }
    }
    for (int bits = 4; bits < 16; ++bits) {
        if (name == "ci" + std::to_string(bits)) {
            return { bits <= 8 ? sample_type::ci8 : sample_type::ci16, bits, true };
        }
    }
    refuse("format",
           "'" + name + "'",
           "must be a type that the blocks take, such as ci16, ci16_le or cf32_be, or a "
           "packed one from ci4 to ci15");
}

// A sender that does not count its padding still fills its last word.
std::size_t samples_in(const packet& data, const payload_format& format, bool is_padded)
{
    const std::size_t sample_bits = format.bits * parts_of(format.type);
    const std::size_t bits =
        8 * data.payload.size - std::min(data.pad_bits, 8 * data.payload.size);
    return bits % sample_bits < (is_padded ? 32 : 8) ? bits / sample_bits : 0;
}

void unpack(const payload_format& format,
            byte_view payload,
            std::size_t first,
            std::size_t count,
            void* out)
{
    const std::size_t parts = parts_of(format.type);
    const int bits = format.bits;
    const std::uint8_t* from = payload.data + first * parts * bits / 8;
    if (bits == own_bits(format.type) && (bits == 8 || !format.is_big_endian)) {
        std::memcpy(out, from, count * sample_bytes(format.type));
    } else if (bits == own_bits(format.type)) {
        swap_bytes(bits, from, count * parts, out);
    } else if (bits == 12 && parts == 2) {
        unpack_twelves(from, count, static_cast<std::uint16_t*>(out));
    } else if (bits == 4 && parts == 2) {
        unpack_fours(from, count, static_cast<std::uint8_t*>(out));
    } else if (bits < 8) {
        unpack_any(
            bits, payload, first * parts, count * parts, static_cast<std::uint8_t*>(out));
    } else {
        unpack_any(bits,
                   payload,
                   first * parts,
                   count * parts,
                   static_cast<std::uint16_t*>(out));
    }
}

void fill_with_silence(sample_type type, std::size_t count, void* out)
{
    std::memset(out, type == sample_type::cu8 ? 128 : 0, count * sample_bytes(type));
}

} // namespace gr::gpudsp::packets
