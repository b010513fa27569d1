// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/frames.h"

namespace gr::gpudsp::packets {
namespace {

constexpr std::uint8_t udp = 17;
constexpr std::size_t udp_header = 8;

} // namespace

std::optional<datagram> frame_parser::parse(byte_view frame)
{
    const std::optional<byte_view> ip = network_layer(frame);
    const int version = ip && ip->size > 0 ? ip->data[0] >> 4 : 0;
    const std::optional<fragment> part = version == 4   ? of_ipv4(*ip)
                                         : version == 6 ? of_ipv6(*ip)
                                                        : std::nullopt;
    const std::optional<byte_view> whole = part ? joined(*part) : std::nullopt;
    if (!whole) {
        return std::nullopt;
    }
    const std::size_t length = whole->size < udp_header ? 0 : whole->big_endian(4, 2);
    if (length < udp_header || length > whole->size) {
        ++d_incomplete;
        return std::nullopt;
    }
    return datagram{ whole->first(length).from(udp_header),
                     0,
                     std::uint16_t(whole->big_endian(2, 2)) };
}

std::optional<byte_view> frame_parser::network_layer(byte_view frame) const
{
    if (d_link == link_layer::ip || d_link == link_layer::loopback) {
        return frame.from(
            std::min<std::size_t>(d_link == link_layer::ip ? 0 : 4, frame.size));
    }
    std::size_t type_at = d_link == link_layer::ethernet       ? 12
                          : d_link == link_layer::linux_cooked ? 14
                                                               : 0;
    std::size_t start = d_link == link_layer::linux_cooked_2 ? 20 : type_at + 2;
    while (start <= frame.size) {
        const std::uint64_t type = frame.big_endian(type_at, 2);
        if (type == 0x0800 || type == 0x86dd) {
            return frame.from(start);
        }
        if (type != 0x8100 && type != 0x88a8 && type != 0x9100) { // VLAN tags
            break;
        }
        type_at = start + 2;
        start += 4;
    }
    return std::nullopt;
}

std::optional<frame_parser::fragment> frame_parser::of_ipv4(byte_view bytes)
{
    if (bytes.size < 20 || bytes.data[9] != udp) {
        return std::nullopt;
    }
    const std::size_t header = 4 * bits_of(bytes.data[0], 3, 0);
    const std::size_t length = bytes.big_endian(2, 2);
    if (header > length || length > bytes.size) {
        ++d_incomplete;
        return std::nullopt;
    }
    const std::uint64_t place = bytes.big_endian(6, 2);
    return fragment{ bytes.first(length).from(header),
                     std::uint32_t(bytes.big_endian(4, 2)),
                     8 * bits_of(place, 12, 0),
                     bits_of(place, 13, 13) == 0 };
}

std::optional<frame_parser::fragment> frame_parser::of_ipv6(byte_view bytes)
{
    constexpr std::size_t header = 40;
    constexpr std::uint8_t fragment_header = 44;
    if (bytes.size < header + udp_header) {
        return std::nullopt;
    }
    const std::size_t length = bytes.big_endian(4, 2);
    const byte_view rest = bytes.from(header);
    const bool is_fragment = bytes.data[6] == fragment_header;
    if ((is_fragment ? rest.data[0] : bytes.data[6]) != udp) {
        return std::nullopt;
    }
    if (length < udp_header || length > rest.size) {
        ++d_incomplete;
        return std::nullopt;
    }
    if (!is_fragment) {
        return fragment{ rest.first(length) };
    }
    const std::uint64_t place = rest.big_endian(2, 2);
    return fragment{ rest.first(length).from(8),
                     std::uint32_t(rest.big_endian(4, 4)),
                     8 * bits_of(place, 15, 3),
                     bits_of(place, 0, 0) == 0 };
}

// An offset has 16 bits, which bounds what is joined.
std::optional<byte_view> frame_parser::joined(const fragment& next)
{
    if (next.offset == 0 && next.is_last) {
        return next.bytes;
    }
    if (next.offset == 0) {
        d_incomplete += d_joining ? 1 : 0;
        d_joining = next.id;
        d_fragments.clear();
    }
    if (next.id != d_joining || next.offset != d_fragments.size()) {
        return std::nullopt;
    }
    d_fragments.insert(
        d_fragments.end(), next.bytes.data, next.bytes.data + next.bytes.size);
    if (!next.is_last) {
        return std::nullopt;
    }
    d_joining.reset();
    return byte_view{ d_fragments.data(), d_fragments.size() };
}

} // namespace gr::gpudsp::packets
