// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/recording_source.h>

namespace gr::gpudsp::source {

/// A recording's captures end to end, and where each of their samples lies in the file.
class timeline
{
public:
    struct place {
        const capture& owner;
        std::int64_t into;     ///< samples of that capture before this one
        std::int64_t offset;   ///< in bytes
        std::int64_t together; ///< samples from here on with nothing between them
    };

    /// Throws for captures that the file does not hold. A pipe has no `file_bytes`.
    timeline(const std::vector<capture>& captures,
             std::optional<std::int64_t> file_bytes,
             std::size_t frame_bytes);

    std::int64_t length() const { return d_pieces.back().end; }
    /// For a sample before length().
    place find(std::int64_t sample) const;

private:
    struct piece {
        extent stored;
        std::size_t capture;
        std::int64_t capture_start;
        std::int64_t end;
    };

    std::vector<capture> d_captures;
    std::vector<piece> d_pieces;
    std::int64_t d_frame_bytes;
};

} // namespace gr::gpudsp::source
