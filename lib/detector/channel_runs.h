// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/run.h"

#include <array>

namespace gr::gpudsp::detector {

/// The recent runs of each channel.
class channel_runs
{
public:
    channel_runs(int channels, std::int64_t steady_rows)
        : d_lists(channels), d_shadows(channels), d_steady_rows(steady_rows)
    {}

    int channels() const { return int(d_lists.size()); }
    /// None for a channel outside the band.
    const std::vector<run*>& of(int channel) const
    {
        return channel >= 0 && channel < channels() ? d_lists[channel] : d_none;
    }

    /// No listed run has a higher level.
    float highest_level() const { return d_highest; }

    /// Extends runs by a tile's segments, or begins new ones.
    void add(const tile_report& tile);
    /// Hands over the new runs that start before this row. They stay listed.
    std::vector<std::unique_ptr<run>> take_new(std::int64_t before);
    void list(piece& owner);
    /// Those of its runs and lobes that cannot go on from this row.
    void unlist(piece& owner, std::int64_t row = INT64_MAX);
    void unlist(run& gone);

private:
    void cast_shadows(const tile_report& tile);
    run& run_for(const tile_report::entry& segment);

    std::vector<std::vector<run*>> d_lists;
    /// For each channel, a bit for each row of the tile in which a burst is near.
    std::vector<std::uint64_t> d_shadows;
    std::array<float, 32> d_tile_peaks = {}; ///< of the last tiles
    float d_highest = 0;
    const std::vector<run*> d_none;
    const std::int64_t d_steady_rows;
    std::vector<std::unique_ptr<run>> d_new;
};

} // namespace gr::gpudsp::detector
