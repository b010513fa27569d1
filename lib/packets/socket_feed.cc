// SPDX-License-Identifier: GPL-3.0-or-later
// Datagrams from a socket, many to a system call.

#include "common/arithmetic.h"
#include "packets/feed.h"
#include "packets/udp.h"

#include <linux/sock_diag.h>
#include <netinet/udp.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <thread>

namespace gr::gpudsp::packets {
namespace {

constexpr int batch_size = 32;
/// For the largest datagram, and a little, so that the slots start on different cache
/// sets.
constexpr std::size_t slot_bytes = 65536 + 1536;
constexpr int wanted_buffer = 64 * mebibyte;
constexpr int largest_buffer = 512 * mebibyte;
/// For which a busy machine may leave the reading thread without a core.
constexpr double stall_seconds = 0.25;
constexpr int ample_buffer = 4 * mebibyte;
constexpr std::chrono::microseconds time_to_gather(150);
constexpr int wait_ms = 50;
constexpr std::size_t most_kept = 32 * mebibyte;

class socket_feed final : public feed
{
public:
    socket_feed(const std::string& address, const std::string& interface)
        : d_socket(address, interface), d_slots(batch_size * slot_bytes)
    {
        ask_for(wanted_buffer);
        d_socket.try_to_set(
            SOL_UDP, UDP_GRO, 1); // one slot then takes a run of datagrams
        d_socket.listen();
    }

    std::optional<datagram> next(bool may_wait) override
    {
        if (!d_is_keeping && !d_kept.empty()) {
            d_replayed = std::move(d_kept.front());
            d_kept.pop_front();
            return datagram{ { d_replayed.bytes.data(), d_replayed.bytes.size() },
                             d_replayed.arrival };
        }
        if (d_slot == d_filled && !receive() && !(may_wait && wait_and_receive())) {
            return std::nullopt;
        }
        const datagram found{ take_from_slot(), d_arrival };
        if (d_is_keeping) {
            keep(found);
        }
        return found;
    }

    void rewind() override { d_is_keeping = false; }

    // The buffer grows only now, so that there is never much to discard.
    void start(double byte_rate) override
    {
        if (kernel_drops() != d_drops_before) {
            discard_all();
        }
        ask_for(int(std::clamp<double>(
            byte_rate * stall_seconds, wanted_buffer, largest_buffer)));
    }

    std::optional<int> port() const override { return d_socket.port(); }
    std::uint64_t overflows() const override
    {
        return std::uint32_t(kernel_drops() - d_drops_before);
    }

    std::string warning(double byte_rate) const override
    {
        constexpr double seconds_to_hold = 0.03;
        const double needed =
            std::clamp<double>(byte_rate * seconds_to_hold, ample_buffer, wanted_buffer);
        return d_granted >= needed ? ""
                                   : "the kernel grants a socket buffer of only " +
                                         std::to_string(d_granted / 1024) +
                                         " KiB, so packets may be lost; run: sudo sysctl "
                                         "-w net.core.rmem_max=" +
                                         std::to_string(wanted_buffer);
    }

private:
    struct kept_datagram {
        std::vector<std::uint8_t> bytes;
        double arrival;
    };

    struct alignas(cmsghdr) control_space {
        std::array<char, CMSG_SPACE(sizeof(int))> bytes;
    };

    void ask_for(int bytes)
    {
        if (!d_socket.try_to_set(SOL_SOCKET, SO_RCVBUFFORCE, bytes)) {
            d_socket.try_to_set(SOL_SOCKET, SO_RCVBUF, bytes);
        }
        socklen_t size = sizeof(d_granted);
        getsockopt(d_socket.descriptor(), SOL_SOCKET, SO_RCVBUF, &d_granted, &size);
        d_granted /= 2; // Linux doubles it, for its own bookkeeping
    }

    /// A stream that has overflowed while nobody was reading starts afresh, and not with
    /// a gap.
    void discard_all()
    {
        d_kept.clear();
        const auto began = std::chrono::steady_clock::now();
        while (receive() && d_filled == batch_size &&
               std::chrono::steady_clock::now() <
                   began + std::chrono::milliseconds(200)) {
        }
        d_drops_before = kernel_drops();
    }

    /// To be woken for each packet of a fast stream costs more than the packet does, so a
    /// few are left to gather first, if the socket has room for them.
    bool wait_and_receive()
    {
        if (d_granted >= ample_buffer) {
            std::this_thread::sleep_for(time_to_gather);
            if (receive()) {
                return true;
            }
        }
        pollfd readable{ d_socket.descriptor(), POLLIN, 0 };
        return poll(&readable, 1, wait_ms) > 0 && receive();
    }

    /// Takes what has come, and never waits for a batch to fill.
    bool receive()
    {
        for (int i = 0; i < batch_size; ++i) {
            d_places[i] = { &d_slots[i * slot_bytes], slot_bytes };
            d_messages[i].msg_hdr = {
                nullptr, 0, &d_places[i], 1, &d_controls[i], sizeof(control_space), 0
            };
        }
        const int count = recvmmsg(
            d_socket.descriptor(), d_messages.data(), batch_size, MSG_DONTWAIT, nullptr);
        d_socket.check(count >= 0 || errno == EAGAIN || errno == EINTR ||
                       errno == ENOMEM);
        d_filled = std::max(count, 0);
        d_slot = 0;
        d_offset = 0;
        d_arrival = std::chrono::duration<double>(
                        std::chrono::system_clock::now().time_since_epoch())
                        .count();
        return count > 0;
    }

    byte_view take_from_slot()
    {
        mmsghdr& message = d_messages[d_slot];
        std::size_t size = message.msg_len - d_offset;
        const cmsghdr* control = CMSG_FIRSTHDR(&message.msg_hdr);
        if (control != nullptr && control->cmsg_level == SOL_UDP &&
            control->cmsg_type == UDP_GRO) {
            size = std::min<std::size_t>(
                size, *reinterpret_cast<const int*>(CMSG_DATA(control)));
        }
        const byte_view bytes{ &d_slots[d_slot * slot_bytes + d_offset], size };
        d_offset += size;
        if (d_offset == message.msg_len) {
            d_offset = 0;
            ++d_slot;
        }
        return bytes;
    }

    /// Only the latest are kept, so that no gap lies between them and those to come.
    void keep(const datagram& found)
    {
        constexpr std::size_t overhead = 64;
        d_kept.push_back(
            { { found.bytes.data, found.bytes.data + found.bytes.size }, found.arrival });
        for (d_kept_bytes += found.bytes.size + overhead; d_kept_bytes > most_kept;
             d_kept.pop_front()) {
            d_kept_bytes -= d_kept.front().bytes.size() + overhead;
        }
    }

    std::uint32_t kernel_drops() const
    {
        std::array<std::uint32_t, SK_MEMINFO_VARS> values{};
        socklen_t size = sizeof(values);
        getsockopt(d_socket.descriptor(), SOL_SOCKET, SO_MEMINFO, values.data(), &size);
        return values[SK_MEMINFO_DROPS];
    }

    udp_socket d_socket;
    int d_granted = 0;
    std::atomic<std::uint32_t> d_drops_before = 0;

    std::vector<std::uint8_t> d_slots;
    std::array<mmsghdr, batch_size> d_messages{};
    std::array<iovec, batch_size> d_places{};
    std::array<control_space, batch_size> d_controls{};
    int d_filled = 0;
    int d_slot = 0;
    std::size_t d_offset = 0;
    double d_arrival = 0;

    bool d_is_keeping = true;
    std::deque<kept_datagram> d_kept;
    std::size_t d_kept_bytes = 0;
    kept_datagram d_replayed;
};

} // namespace

std::unique_ptr<feed> open_socket(const std::string& address,
                                  const std::string& interface)
{
    return std::make_unique<socket_feed>(address, interface);
}

} // namespace gr::gpudsp::packets
