// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/waterfall_grid.h"
#include "detector/engine.h"

#include <gr-gpudsp/signal_detector.h>

namespace gr::gpudsp::detector {

/// Sums the segments of each channel, over each period and up to each restart.
class occupancy_tally
{
public:
    using listener = std::function<void(channel_use)>;

    /// A `period` of 0 has no end. A report's `start` counts from the last restart.
    occupancy_tally(std::size_t channels, std::size_t period, listener tell);

    void add(const tile_report& tile);
    void clear();

private:
    const std::size_t d_channels;
    const std::int64_t d_period;
    const listener d_tell;
    channel_use d_open;
};

/// Counts the tile's occupied pixels into the cells of `mask`.
void add_to_mask(const tile_report& tile, waterfall& mask);

} // namespace gr::gpudsp::detector
