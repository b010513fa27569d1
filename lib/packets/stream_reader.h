// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/sequencer.h"

namespace gr::gpudsp::packets {

/// What is known of a stream before its first packet.
struct stream_settings {
    decoder decode;
    bool is_padded = false; ///< its payloads are whole words of 32 bits
    payload_format format;
    bool format_is_given = false;
    tuning given; ///< which overrides the context packets
    tuning found;
    std::optional<double> tick_rate;
    std::optional<std::uint32_t> stream; ///< the first to come, if unset
    bool keeps_stream = false;           ///< even if it ends and another begins
};

/// Takes datagrams from anyone, and gives one stream's samples.
class stream_reader
{
public:
    /// Is told of each stretch's gap and tags, at their places among the samples read.
    struct listener {
        virtual ~listener() = default;
        virtual void gap(std::size_t index, std::uint64_t samples) = 0;
        virtual void tags(std::size_t index, const announcement& values) = 0;
    };

    explicit stream_reader(stream_settings settings);

    /// Only while there is nothing to read. Says whether it was the stream's data.
    bool take(const datagram& received);

    bool has_samples() const { return !d_order.ready.empty(); }
    /// Writes up to `room` samples, and returns how many.
    std::size_t read(void* out, std::size_t room, listener& told);

    sequencer& order() { return d_order; }
    std::uint64_t dropped_packets() const
    {
        return d_dropped + d_order.dropped_packets();
    }
    /// Whether a context packet has named another format than the one in use.
    bool format_has_changed() const { return d_format_has_changed; }

private:
    /// Another stream than ours.
    struct stranger {
        std::uint32_t stream;
        tuning tuned;
        bool is_beside_ours = false;
    };

    void take_context(const packet& context);
    stranger* find_stranger(std::uint32_t stream);
    bool adopts(std::uint32_t stream, double now);
    void retune(const tuning& stated, const timestamp& time);

    const stream_settings d_settings;
    sequencer d_order;
    std::size_t d_read = 0; ///< of the first stretch's packet

    std::optional<std::uint32_t> d_stream;
    tuning d_tuning;
    std::uint64_t d_own_packets = 0;
    double d_last_heard = 0;
    std::vector<stranger> d_strangers;
    std::uint32_t d_candidate = 0;
    std::size_t d_candidate_run = 0; ///< its packets since the last of any other's

    std::uint64_t d_dropped = 0;
    bool d_format_has_changed = false;
};

} // namespace gr::gpudsp::packets
