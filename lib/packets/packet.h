// SPDX-License-Identifier: GPL-3.0-or-later
// What a datagram holds, whatever its format. Nothing in it can be trusted.
#pragma once

#include <gr-gpudsp/types.h>

#include <functional>

namespace gr::gpudsp::packets {

struct byte_view {
    const std::uint8_t* data = nullptr;
    std::size_t size = 0;

    // The caller has checked the size.
    byte_view from(std::size_t offset) const { return { data + offset, size - offset }; }
    byte_view first(std::size_t count) const { return { data, count }; }

    std::uint64_t big_endian(std::size_t offset, std::size_t bytes) const
    {
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < bytes; ++i) {
            value = value << 8 | data[offset + i];
        }
        return value;
    }
    std::uint64_t little_endian(std::size_t offset, std::size_t bytes) const
    {
        std::uint64_t value = 0;
        for (std::size_t i = bytes; i-- > 0;) {
            value = value << 8 | data[offset + i];
        }
        return value;
    }
};

/// Bits `high` down to `low` of a word, as standards number them.
constexpr std::uint64_t bits_of(std::uint64_t word, int high, int low)
{
    return word >> low & ((std::uint64_t(2) << (high - low)) - 1);
}

struct datagram {
    byte_view bytes;
    double arrival = 0;     ///< in seconds since 1970
    std::uint16_t port = 0; ///< its destination, in a capture
};

/// How a packet stores a sample.
struct payload_format {
    sample_type type = sample_type::ci16; ///< that it is unpacked to
    int bits = 16; ///< of one part. If not the type's own, they are packed from the top
    bool is_big_endian = false;

    bool operator==(const payload_format& other) const
    {
        return type == other.type && bits == other.bits;
    }
};

struct timestamp {
    enum class unit {
        none,
        picoseconds,
        samples, ///< within the second
        ticks,   ///< of a clock that runs free
    };

    unit kind = unit::none;
    std::int64_t seconds = 0;
    std::uint64_t fraction = 0;
};

struct tuning {
    std::optional<double> rate;
    std::optional<double> freq;

    /// This, and the other's where this has none.
    tuning or_else(const tuning& other) const
    {
        return { rate ? rate : other.rate, freq ? freq : other.freq };
    }
    bool operator!=(const tuning& other) const
    {
        return rate != other.rate || freq != other.freq;
    }
};

struct packet {
    bool is_data = true;
    std::uint32_t stream = 0;
    std::uint64_t counter = 0;
    int counter_bits = 0;
    timestamp time;

    byte_view payload;
    std::size_t pad_bits = 0; ///< at its end

    // What a context packet says.
    tuning tuned;
    std::optional<payload_format> format;
    bool has_unknown_format = false;
};

/// Gives nothing for a datagram that is malformed.
using decoder = std::function<std::optional<packet>(const datagram&)>;

std::optional<packet> decode_vita49(const datagram& received);
std::optional<packet> decode_chdr(const datagram& received, std::size_t bus_bytes);
std::optional<packet> decode_raw(const datagram& received,
                                 std::size_t header_bytes,
                                 const std::optional<packet_counter>& counter);

} // namespace gr::gpudsp::packets
