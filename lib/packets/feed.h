// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/packet.h"

#include <memory>

namespace gr::gpudsp::packets {

/// Where datagrams come from. Faults throw std::runtime_error.
class feed
{
public:
    virtual ~feed() = default;

    /// The next one, which lasts until the next call. Nothing if none has come, even
    /// after a short wait if it `may_wait`.
    virtual std::optional<datagram> next(bool may_wait) = 0;
    virtual bool has_ended() const { return false; }

    /// Has the datagrams so far come again, as far as they could be kept. Only a capture
    /// can do so twice.
    virtual void rewind() = 0;
    /// Called just before a flowgraph first reads it. The rate is 0 if it is unknown.
    virtual void start(double /*byte_rate*/) {}

    virtual std::optional<int> port() const { return std::nullopt; }
    /// Datagrams that the socket had no room for. Any thread may ask.
    virtual std::uint64_t overflows() const { return 0; }
    /// Those that a capture holds only in part.
    virtual std::uint64_t incomplete() const { return 0; }
    /// What the user should know, for a stream of so many bytes a second; or nothing.
    virtual std::string warning(double byte_rate) const = 0;
};

/// These throw std::invalid_argument, or std::system_error for what cannot be opened.
std::unique_ptr<feed> open_socket(const std::string& address,
                                  const std::string& interface);
std::unique_ptr<feed> open_capture(const std::string& path);

} // namespace gr::gpudsp::packets
