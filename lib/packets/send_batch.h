// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/udp.h"

#include <array>
#include <cstdint>
#include <vector>

namespace gr::gpudsp::packets {

/// Datagrams that are written in place, and sent with one system call.
class send_batch
{
public:
    static constexpr std::size_t capacity = 64;

    send_batch(udp_socket& socket, std::size_t largest);

    std::size_t size() const { return d_count; }
    /// Where the next is written, before it is added.
    std::uint8_t* next() { return &d_slots[d_count * d_slot_bytes]; }
    void add(std::size_t bytes);

    /// Throws std::system_error. With `may_join`, datagrams of one size pass through the
    /// kernel as one and are parted last, which costs under half as much. A capture
    /// on this machine then shows them joined.
    void send(bool may_join);

private:
    /// Sends from `first` on, and returns how far it got.
    std::size_t send_some(std::size_t first, std::size_t count, bool joins);

    udp_socket& d_socket;
    const std::size_t d_slot_bytes;
    std::vector<std::uint8_t> d_slots;
    std::array<iovec, capacity> d_places{};
    std::size_t d_count = 0;
    bool d_can_join;
};

} // namespace gr::gpudsp::packets
