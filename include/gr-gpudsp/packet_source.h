// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>
#include <gr-gpudsp/types.h>

namespace gr::gpudsp {

/// docs/packet_source.md explains each option.
struct packet_source_options {
    std::string address; ///< udp://HOST:PORT, or the path of a capture
    packet_format packets = packet_format::vita49;
    std::optional<std::string> format;
    std::optional<double> rate;
    std::optional<double> freq;
    std::optional<std::int64_t> stream_id;
    std::int64_t header_bytes = 0;
    std::optional<packet_counter> counter;
    std::int64_t bus_width = 64;
    std::optional<double> tick_rate; ///< rate if unset
    std::string interface;
    std::optional<double> wait; ///< in seconds: 5 if unset, or 0 with a format
    bool loop = false;
    bool realtime = false;
    std::optional<std::int64_t> buffer_bytes; ///< the ring to ask for: 32 MiB if unset
    std::optional<sample_type> output;        ///< cf32 to convert to that
};

/// Streams the samples of UDP packets, in order and with zeros for those that are lost.
class packet_source : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<packet_source>;
    using options = packet_source_options;

    /// Throws std::invalid_argument for a bad option or a stream of unknown type, and
    /// std::system_error if the address cannot be opened.
    static sptr make(const options& given);

    virtual sample_type output_type() const = 0;
    /// As last given or tagged.
    virtual std::optional<double> samp_rate() const = 0;
    virtual std::optional<double> center_freq() const = 0;
    /// The port that it listens on; none for a capture.
    virtual std::optional<int> port() const = 0;

    virtual std::uint64_t received_packets() const = 0;
    virtual std::uint64_t lost_samples() const = 0;
    /// Duplicates, late and malformed packets, and those of other streams.
    virtual std::uint64_t dropped_packets() const = 0;
    /// Packets for which this machine's socket had no room. Other loss is upstream.
    virtual std::uint64_t socket_drops() const = 0;

    /// The lines that it has logged of what does not end the stream.
    virtual std::vector<std::string> warnings() const = 0;
    /// The fault on which the block ended its stream; empty if there was none.
    virtual std::string error() const = 0;
};

} // namespace gr::gpudsp
