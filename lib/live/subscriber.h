// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <optional>

namespace gr::gpudsp::live {

/// Streams what a ZeroMQ PUB socket sends, for the commands. Unlike gr-zeromq's source it
/// need not be told whether the sender adds a key or tags, and it outlives a bad message.
class subscriber : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<subscriber>;

    /// With `follows_tuning`, the sender's rx_freq tags are passed on. Throws
    /// std::runtime_error for a bad address.
    static sptr
    make(const std::string& address, std::size_t item_bytes, bool follows_tuning);

    /// Whether a recent message was dropped, as it was no whole number of samples.
    virtual bool drops_partial_samples() const = 0;
    /// Whether the last few seconds of waiting have brought no samples.
    virtual bool is_silent() const = 0;
    /// The key that is followed, while messages with another one come too.
    virtual std::optional<std::string> chosen_key() const = 0;
};

} // namespace gr::gpudsp::live
