// SPDX-License-Identifier: GPL-3.0-or-later
// Samples behind a header of a fixed size, which may count the packets.

#include "packets/packet.h"

namespace gr::gpudsp::packets {

std::optional<packet> decode_raw(const datagram& received,
                                 std::size_t header_bytes,
                                 const std::optional<packet_counter>& counter)
{
    const byte_view& bytes = received.bytes;
    if (bytes.size < header_bytes) {
        return std::nullopt;
    }
    packet found;
    found.stream = received.port;
    if (counter) {
        found.counter = counter->is_big_endian
                            ? bytes.big_endian(counter->offset, counter->bytes)
                            : bytes.little_endian(counter->offset, counter->bytes);
        found.counter_bits = int(8 * counter->bytes);
    }
    found.payload = bytes.from(header_bytes);
    return found;
}

} // namespace gr::gpudsp::packets
