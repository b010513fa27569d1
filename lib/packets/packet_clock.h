// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/packet.h"

namespace gr::gpudsp::packets {

/// Where a data packet says that it lies.
struct stamp {
    std::uint64_t counter = 0;
    int counter_bits = 0;
    timestamp time;
    std::size_t samples = 0;
};

/// Measures the samples between packets. Timestamps are best, as counters wrap. But their
/// unit may be unknown or wrongly stated, and some senders' are useless. So it checks
/// them on packets that are neighbours by their counters, and may learn their unit or
/// ignore them.
class packet_clock
{
public:
    /// `tick_rate` is that of a clock that runs free, if it does not count samples.
    explicit packet_clock(std::optional<double> tick_rate) : d_tick_rate(tick_rate) {}

    void set_rate(std::optional<double> rate);
    /// Forgets what it has learned.
    void restart();

    /// Takes each packet as it arrives. Says whether distances have changed.
    bool learn(const stamp& next);

    /// Nothing if these timestamps cannot be used.
    std::optional<double> samples_between(const timestamp& from,
                                          const timestamp& to) const;
    /// From the first sample of one packet to that of another.
    double distance(const stamp& from, const stamp& to) const;
    bool is_next(const stamp& before, const stamp& next) const;
    /// The samples that are missing between two packets.
    std::uint64_t gap(const stamp& before, const stamp& next) const;
    /// How many places out of order a packet like this can be told to be.
    std::size_t window(const stamp& any) const;

    /// Whole seconds and a fraction, if the timestamp gives them.
    std::optional<std::pair<std::uint64_t, double>>
    seconds_of(const timestamp& time) const;

private:
    double span(const timestamp& from, const timestamp& to) const;
    /// The samples in a unit of span(), or 0 if that is unknown.
    double stated_scale(timestamp::unit kind) const;

    std::optional<double> d_tick_rate;
    std::optional<double> d_rate;

    std::optional<stamp> d_previous;
    std::optional<double> d_scale; ///< if not the stated one
    double d_proposal = 0;
    int d_support = 0; ///< the further pairs in a row that have fitted the proposal
    int d_misses = 0;  ///< those in a row that have not fitted the scale
    bool d_has_failed = false;
    double d_jitter = 0; ///< in samples
};

} // namespace gr::gpudsp::packets
