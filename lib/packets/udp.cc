// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/udp.h"

#include "common/arguments.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <regex>
#include <system_error>

namespace gr::gpudsp::packets {
namespace {

unsigned interface_index(const std::string& wanted)
{
    ifaddrs* all = nullptr;
    unsigned index = if_nametoindex(wanted.c_str());
    if (index == 0 && getifaddrs(&all) == 0) {
        for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next) {
            std::array<char, NI_MAXHOST> host{};
            if (each->ifa_addr != nullptr &&
                getnameinfo(each->ifa_addr,
                            sizeof(sockaddr_in6),
                            host.data(),
                            host.size(),
                            nullptr,
                            0,
                            NI_NUMERICHOST) == 0 &&
                wanted == host.data()) {
                index = if_nametoindex(each->ifa_name);
            }
        }
        freeifaddrs(all);
    }
    if (index == 0) {
        refuse("interface",
               "'" + wanted + "'",
               "is not the name or an address of one of this machine's");
    }
    return index;
}

} // namespace

udp_socket::udp_socket(const std::string& address, const std::string& interface)
    : d_name(address)
{
    static const std::regex form(R"(udp://(?:\[([^\]]+)\]|([^:/\[\]]+)):(\d{1,5}))");
    std::smatch parts;
    if (address.size() > 300 || !std::regex_match(address, parts, form) ||
        std::stoi(parts[3]) > 65535) {
        refuse("address",
               "'" + address.substr(0, 300) + "'",
               "must be like udp://127.0.0.1:4991 or udp://[::1]:4991; 0.0.0.0 is every "
               "interface");
    }
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_DGRAM;
    wanted.ai_flags = AI_NUMERICSERV | (parts[1].matched ? AI_NUMERICHOST : 0);
    addrinfo* found = nullptr;
    const std::string host = parts.str(1) + parts.str(2);
    if (const int fault =
            getaddrinfo(host.c_str(), parts.str(3).c_str(), &wanted, &found)) {
        refuse("address", "'" + address + "'", gai_strerror(fault));
    }
    // A name with both kinds of address, such as localhost, mostly means its IPv4 one.
    const addrinfo* chosen = found;
    for (const addrinfo* each = found; each != nullptr && chosen->ai_family != AF_INET;
         each = each->ai_next) {
        chosen = each->ai_family == AF_INET ? each : chosen;
    }
    d_address_bytes = chosen->ai_addrlen;
    std::memcpy(&d_address, chosen->ai_addr, d_address_bytes);
    freeaddrinfo(found);

    if (!interface.empty() && !is_multicast()) {
        refuse("interface",
               "'" + interface + "'",
               "is for a multicast group, and " + host + " is not one");
    }
    d_interface = interface.empty() ? 0 : interface_index(interface);
    if (is_ipv6()) {
        std::uint32_t& scope = reinterpret_cast<sockaddr_in6&>(d_address).sin6_scope_id;
        scope = d_interface = std::max(scope, d_interface);
    }
    d_descriptor = socket(d_address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    check(d_descriptor >= 0);
}

udp_socket::~udp_socket() { close(d_descriptor); }

void udp_socket::check(bool succeeded) const
{
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category(), d_name);
    }
}

bool udp_socket::is_multicast() const
{
    return is_ipv6()
               ? IN6_IS_ADDR_MULTICAST(
                     &reinterpret_cast<const sockaddr_in6&>(d_address).sin6_addr)
               : IN_MULTICAST(ntohl(
                     reinterpret_cast<const sockaddr_in&>(d_address).sin_addr.s_addr));
}

int udp_socket::port() const
{
    return ntohs(is_ipv6() ? reinterpret_cast<const sockaddr_in6&>(d_address).sin6_port
                           : reinterpret_cast<const sockaddr_in&>(d_address).sin_port);
}

void udp_socket::listen()
{
    const int level = is_ipv6() ? IPPROTO_IPV6 : IPPROTO_IP;
    check(!is_ipv6() || try_to_set(level, IPV6_V6ONLY, 1));
    // Linux would also deliver what other sockets have joined, on any interface.
    try_to_set(level, is_ipv6() ? IPV6_MULTICAST_ALL : IP_MULTICAST_ALL, 0);
    check(!is_multicast() || try_to_set(SOL_SOCKET, SO_REUSEADDR, 1));
    check(bind(d_descriptor, address(), d_address_bytes) == 0);
    if (is_multicast()) {
        check(try_to_set(level, MCAST_JOIN_GROUP, group_req{ d_interface, d_address }));
    }
    check(getsockname(d_descriptor, address(), &d_address_bytes) == 0);
}

void udp_socket::prepare_to_send(int hops)
{
    if (port() == 0) {
        refuse("address", "'" + d_name + "'", "needs the port to send to");
    }
    if (is_multicast() && is_ipv6()) {
        check(try_to_set(IPPROTO_IPV6, IPV6_MULTICAST_HOPS, hops) &&
              try_to_set(IPPROTO_IPV6, IPV6_MULTICAST_IF, d_interface));
    } else if (is_multicast()) {
        check(try_to_set(IPPROTO_IP, IP_MULTICAST_TTL, hops) &&
              try_to_set(
                  IPPROTO_IP, IP_MULTICAST_IF, ip_mreqn{ {}, {}, int(d_interface) }));
    }
}

} // namespace gr::gpudsp::packets
