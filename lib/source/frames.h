// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/recording_source.h>

namespace gr::gpudsp::source {

/// How a file stores one *frame*: a sample of each of its channels.
class frame_format
{
public:
    /// Throws for a bad option.
    explicit frame_format(const recording_source_options& given);

    std::size_t bytes() const { return d_channels * d_parts * d_part_bytes; }
    sample_type output_type() const { return d_output; }
    /// Whether frames are output items as they stand.
    bool is_output() const { return d_stored == d_output && d_channels == 1; }

    void to_output(const std::byte* frames, std::size_t count, std::byte* out) const;
    /// Puts an inverted band right, in output items from the stream's sample `first` on.
    void turn_upright(std::byte* items, std::size_t count, std::int64_t first) const;

private:
    double value(const std::byte* part) const;

    std::size_t d_channels;
    std::size_t d_channel;
    bool d_inverted;
    std::size_t d_parts = 0;
    std::size_t d_part_bytes = 0;
    char d_kind = 0; ///< f, i or u
    bool d_big_endian = false;
    double d_gain = 1;                   ///< makes up for unused bits
    std::optional<sample_type> d_stored; ///< if the blocks know the type
    sample_type d_output = sample_type::cf32;
};

} // namespace gr::gpudsp::source
