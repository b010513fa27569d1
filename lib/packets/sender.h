// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>
#include <gr-gpudsp/types.h>

namespace gr::gpudsp::packets {

struct sender_options {
    std::string address;
    std::string interface;
    sample_type input = sample_type::cf32;
    double rate = 1;
    double freq = 0;
    std::int64_t bits = 16;
    std::int64_t packet_bytes = 1472;
    std::int64_t stream_id = 0;
    std::int64_t ttl = 1;
    /// A little over 1 keeps up with a radio whose clock is fast.
    double pace = 1;
};

/// Sends its input as DIFI packets at its own rate, for `gpudsp send`. It follows the
/// tags rx_rate and rx_freq, and rx_time at the start and wherever that jumps ahead.
class sender : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<sender>;

    /// Throws std::invalid_argument, or std::system_error.
    static sptr make(const sender_options& given);

    virtual std::uint64_t packets() const = 0;
    /// How often it fell so far behind that it did not make up for it.
    virtual std::uint64_t slips() const = 0;
    /// The fault on which it ended; empty if there was none.
    virtual std::string error() const = 0;
};

} // namespace gr::gpudsp::packets
