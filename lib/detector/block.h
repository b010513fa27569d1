// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/waterfall_grid.h"

#include <gr-gpudsp/signal_detector.h>

namespace gr::gpudsp::detector {

/// What `gpudsp scan` needs of a signal_detector beside its public methods. None of these
/// is for a block that is running.
class for_scans
{
public:
    virtual ~for_scans() = default;

    /// Has it keep a mask, and leave the stream open at the flowgraph's end.
    virtual void begin_scan() = 0;
    /// Has the next process() end that stream. Its last spectrum averages only this
    /// `share` of the usual segments.
    virtual void end_scan(double share) = 0;
    /// How many pixels of each cell are occupied.
    virtual const waterfall& mask() const = 0;
};

} // namespace gr::gpudsp::detector
