// SPDX-License-Identifier: GPL-3.0-or-later
// UHD's CHDR, as a USRP streams it to another host.

#include "packets/packet.h"

namespace gr::gpudsp::packets {

std::optional<packet> decode_chdr(const datagram& received, std::size_t bus_bytes)
{
    constexpr std::uint64_t data = 6;
    constexpr std::uint64_t data_with_time = 7;
    const byte_view& bytes = received.bytes;
    const std::uint64_t header = bytes.size < 8 ? 0 : bytes.little_endian(0, 8);
    const std::uint64_t type = bits_of(header, 55, 53);
    const std::size_t length = bits_of(header, 31, 16);
    const bool has_time = type == data_with_time;
    // On a wider bus, the time shares the header's word.
    const std::size_t start =
        bus_bytes * (1 + bits_of(header, 52, 48) + (has_time && bus_bytes == 8 ? 1 : 0));
    if ((type != data && !has_time) || start > length || length > bytes.size ||
        length + bus_bytes <= bytes.size) {
        return std::nullopt;
    }
    packet found;
    found.stream = std::uint32_t(bits_of(header, 15, 0));
    found.counter = bits_of(header, 47, 32);
    found.counter_bits = 16;
    if (has_time) {
        found.time = { timestamp::unit::ticks, 0, bytes.little_endian(8, 8) };
    }
    found.payload = bytes.first(length).from(start);
    return found;
}

} // namespace gr::gpudsp::packets
