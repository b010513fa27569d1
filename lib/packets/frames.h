// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/packet.h"

namespace gr::gpudsp::packets {

enum class link_layer { ethernet, linux_cooked, linux_cooked_2, loopback, ip };

/// Finds the UDP datagrams in a capture's frames, over IPv4 and IPv6. It joins the
/// fragments of one datagram at a time, if they come in order.
class frame_parser
{
public:
    explicit frame_parser(link_layer link) : d_link(link) {}

    /// The datagram that a frame holds or completes, which lasts until the next call.
    std::optional<datagram> parse(byte_view frame);

    /// Datagrams that were cut short, or that lack a fragment.
    std::uint64_t incomplete() const { return d_incomplete; }

private:
    struct fragment {
        byte_view bytes;
        std::uint32_t id = 0;
        std::size_t offset = 0;
        bool is_last = true;
    };

    std::optional<byte_view> network_layer(byte_view frame) const;
    std::optional<fragment> of_ipv4(byte_view bytes);
    std::optional<fragment> of_ipv6(byte_view bytes);
    std::optional<byte_view> joined(const fragment& next);

    link_layer d_link;
    std::vector<std::uint8_t> d_fragments;
    std::optional<std::uint32_t> d_joining;
    std::uint64_t d_incomplete = 0;
};

} // namespace gr::gpudsp::packets
