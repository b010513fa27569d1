// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/packet_clock.h"

#include <deque>

namespace gr::gpudsp::packets {

/// A data packet on its way through. Its samples lie where they were received, until it
/// must wait.
struct data_packet : stamp {
    byte_view payload;
    double arrival = 0;
    std::uint64_t serial = 0;   ///< among the arrivals
    std::uint64_t in_order = 0; ///< the packets that had come in order by then
    std::vector<std::uint8_t> copy;
};

/// What the tags on a packet's first sample say.
struct announcement {
    tuning tuned;
    std::pair<std::uint64_t, double> time;
};

/// The next piece of the stream: zeros, and then a packet's samples.
struct stretch {
    std::optional<std::uint64_t> gap; ///< the samples that are missing; 0 if unknown
    std::uint64_t zeros = 0;
    std::optional<announcement> tags;
    data_packet data;
};

/// Puts one stream's packets in order, and finds its gaps, in bounded memory.
///
/// A packet that follows the last one goes out at once. One that lies ahead waits until
/// the hole is filled or too many wait, and is then believed only if it is near or has a
/// successor. One that lies behind is dropped, unless a whole run does: its sender has
/// restarted.
class sequencer
{
public:
    explicit sequencer(std::optional<double> tick_rate) : d_clock(tick_rate) {}

    /// The caller takes all of these before a packet's bytes go away.
    std::deque<stretch> ready;

    void take(const packet& data, std::size_t samples, double arrival);
    /// Holds from the packet with this time on, or else from the next to arrive.
    void retune(const tuning& next, const timestamp& time = {});

    /// Gives up on the holes, as no packets are coming for now, or for good.
    void release(bool is_end);
    /// Says that the next packet has nothing to do with the last.
    void restart();
    /// Has the next packet tagged.
    void announce() { d_must_announce = true; }

    std::uint64_t lost_samples() const { return d_lost; }
    /// Those that lie behind count until they turn out to be a restart.
    std::uint64_t dropped_packets() const { return d_dropped + d_behind.size(); }

private:
    using packet_list = std::vector<data_packet>;

    struct change {
        tuning tuned;
        timestamp time;
        std::uint64_t serial;
    };

    void place(data_packet&& next);
    void place_again(packet_list&& packets);
    void hold(packet_list& list, data_packet&& next);
    bool is_behind(const stamp& any) const;
    bool is_credible(const data_packet& ahead, bool is_end) const;
    bool skip_a_hole(bool is_end);
    void follow_on();
    void follow_restart(std::size_t fewest);
    void drop_all(packet_list& list);
    void emit(data_packet&& next, std::optional<std::uint64_t> gap);
    void apply_changes(const data_packet& next);
    std::uint64_t longest_fill() const;

    packet_clock d_clock;
    std::optional<stamp> d_last; ///< that went out
    packet_list d_ahead;
    packet_list d_behind;
    std::uint64_t d_serial = 0;
    std::uint64_t d_in_order = 0;
    bool d_has_restarted = false;

    tuning d_tuning;
    std::deque<change> d_changes;
    bool d_must_announce = true;
    /// Of the next sample, in seconds since 1970, for packets that do not say.
    std::optional<long double> d_time;

    std::uint64_t d_lost = 0;
    std::uint64_t d_dropped = 0;
};

} // namespace gr::gpudsp::packets
