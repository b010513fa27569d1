// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <sys/socket.h>

#include <string>

namespace gr::gpudsp::packets {

inline bool is_udp(const std::string& address) { return address.rfind("udp://", 0) == 0; }

/// A socket, and the udp://HOST:PORT that it listens on or sends to.
class udp_socket
{
public:
    /// `interface` is for a multicast group: a name, or an address that it has. Throws
    /// std::invalid_argument, or std::system_error.
    udp_socket(const std::string& address, const std::string& interface);
    ~udp_socket();
    udp_socket(const udp_socket&) = delete;
    udp_socket& operator=(const udp_socket&) = delete;

    /// Takes what is sent to the address, and nothing else.
    void listen();
    /// `hops` limits how far multicast goes.
    void prepare_to_send(int hops);

    int descriptor() const { return d_descriptor; }
    sockaddr* address() { return reinterpret_cast<sockaddr*>(&d_address); }
    socklen_t address_bytes() const { return d_address_bytes; }
    int port() const;

    template <typename Value>
    bool try_to_set(int level, int option, const Value& value)
    {
        return setsockopt(d_descriptor, level, option, &value, sizeof(value)) == 0;
    }

    /// Throws errno's error, with the address, unless a call has `succeeded`.
    void check(bool succeeded) const;

private:
    bool is_ipv6() const { return d_address.ss_family == AF_INET6; }
    bool is_multicast() const;

    std::string d_name;
    sockaddr_storage d_address{};
    socklen_t d_address_bytes = 0;
    unsigned d_interface = 0;
    int d_descriptor = -1;
};

} // namespace gr::gpudsp::packets
