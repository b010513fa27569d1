// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/packet.h"

namespace gr::gpudsp::packets {

/// Writes the packets of one DIFI stream, and keeps their counters and their time.
class difi_writer
{
public:
    static constexpr std::size_t header_bytes = 28;
    static constexpr std::size_t context_bytes = 108;

    /// A part of a sample has from 4 to 16 `bits`.
    difi_writer(std::uint32_t stream, int bits) : d_stream(stream), d_bits(bits) {}

    /// The most samples in a packet of so many bytes that fill whole words.
    std::size_t samples_in(std::size_t bytes) const;

    /// These hold from the next sample on.
    void set_time(std::uint64_t seconds, double fraction);
    void set_rate(double rate);
    /// The seconds from the next sample until a time.
    double seconds_until(std::uint64_t seconds, double fraction) const;

    // Each returns its packet's bytes.
    std::size_t write_context(std::uint8_t* to, double freq, bool has_changed);
    /// `parts` are I and Q in turn, at full scale 1. Larger ones are clipped.
    std::size_t write_data(std::uint8_t* to, const float* parts, std::size_t samples);
    /// For 16 bits only, which then need no rounding.
    std::size_t
    write_data(std::uint8_t* to, const std::int16_t* parts, std::size_t samples);
    /// The same for a packet whose payload is already in place.
    std::size_t write_header(std::uint8_t* to, std::size_t samples);

private:
    std::uint8_t* write_prologue(std::uint8_t* to,
                                 bool is_data,
                                 std::size_t bytes,
                                 std::size_t pad_bits);
    long double fraction() const
    {
        return d_fraction + d_samples / static_cast<long double>(d_rate);
    }

    const std::uint32_t d_stream;
    const int d_bits;
    double d_rate = 1;
    std::uint64_t d_seconds = 0;
    long double d_fraction = 0;
    std::uint64_t d_samples = 0; ///< since that time
    unsigned d_data_count = 0;
    unsigned d_context_count = 0;
};

} // namespace gr::gpudsp::packets
