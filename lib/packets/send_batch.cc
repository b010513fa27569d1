// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/send_batch.h"

#include <netinet/udp.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace gr::gpudsp::packets {
namespace {

constexpr std::size_t most_joined_bytes = 65000;

struct alignas(cmsghdr) segment_size {
    std::array<char, CMSG_SPACE(sizeof(std::uint16_t))> bytes;

    void attach(msghdr& message)
    {
        message.msg_control = bytes.data();
        message.msg_controllen = bytes.size();
        cmsghdr* control = CMSG_FIRSTHDR(&message);
        control->cmsg_len = CMSG_LEN(sizeof(std::uint16_t));
        control->cmsg_level = SOL_UDP;
        control->cmsg_type = UDP_SEGMENT;
        const auto size = std::uint16_t(message.msg_iov->iov_len);
        std::memcpy(CMSG_DATA(control), &size, sizeof(size));
    }
};

} // namespace

send_batch::send_batch(udp_socket& socket, std::size_t largest)
    : d_socket(socket),
      d_slot_bytes(largest),
      d_slots(capacity * largest),
      d_can_join(socket.try_to_set(SOL_UDP, UDP_SEGMENT, 0))
{}

void send_batch::add(std::size_t bytes)
{
    d_places.at(d_count) = { next(), bytes };
    ++d_count;
}

void send_batch::send(bool may_join)
{
    const std::size_t count = std::exchange(d_count, 0);
    for (std::size_t done = 0; done < count;) {
        done = send_some(done, count, may_join && d_can_join);
    }
}

std::size_t send_batch::send_some(std::size_t first, std::size_t count, bool joins)
{
    std::array<mmsghdr, capacity> messages{};
    std::array<segment_size, capacity> sizes{};
    unsigned used = 0;
    for (std::size_t at = first; at < count; ++used) {
        const std::size_t bytes = d_places[at].iov_len;
        std::size_t run = 1;
        while (joins && at + run < count && d_places[at + run].iov_len == bytes &&
               (run + 1) * bytes <= most_joined_bytes) {
            ++run;
        }
        msghdr& message = messages[used].msg_hdr;
        message = { d_socket.address(),
                    d_socket.address_bytes(),
                    &d_places[at],
                    run,
                    nullptr,
                    0,
                    0 };
        if (run > 1) {
            sizes[used].attach(message);
        }
        at += run;
    }
    const int sent = sendmmsg(d_socket.descriptor(), messages.data(), used, 0);
    if (sent < 0 && errno != EINTR) {
        // Linux joins none that need fragments, nor on a card that takes no checksums.
        d_socket.check(messages[0].msg_hdr.msg_iovlen > 1);
        d_can_join = false;
    }
    for (int i = 0; i < sent; ++i) {
        first += messages[i].msg_hdr.msg_iovlen;
    }
    return first;
}

} // namespace gr::gpudsp::packets
