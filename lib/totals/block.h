// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/waterfall_grid.h"
#include "totals/period_totals.h"

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

struct spectrum_totals_options : block_options {
    std::int64_t channels = 0;
    std::int64_t period = 256; ///< in spectra
    std::string restart_tag;
};

/// Reduces power spectra where they are made, for the commands: to each period's sums and
/// peaks, and to one waterfall. A restart and the stream's end cut a period short.
class spectrum_totals : virtual public block
{
public:
    using sptr = std::shared_ptr<spectrum_totals>;
    using options = spectrum_totals_options;

    static sptr make(const options& given);

    /// Those that have ended since the last call. Any thread may call it.
    virtual std::vector<totals::period_totals> take_periods() = 0;
    /// The highest power in each cell. It is not for a block that is running.
    virtual gpudsp::waterfall waterfall() = 0;
};

} // namespace gr::gpudsp
