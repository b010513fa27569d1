// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/feed.h"
#include "packets/stream_reader.h"

#include <gr-gpudsp/packet_source.h>

namespace gr::gpudsp::packets {

/// An open feed, and all that the options and its first packets say of its stream.
struct opened_stream {
    std::unique_ptr<feed> datagrams;
    stream_settings settings;

    /// Throws as packet_source::make() does.
    explicit opened_stream(const packet_source_options& given);
};

} // namespace gr::gpudsp::packets
