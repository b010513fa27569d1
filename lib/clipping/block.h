// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

struct clip_meter_options : block_options {
    std::int64_t samples = 1 << 20; ///< in each output
};

/// Counts the samples near full scale, for the commands' warning of clipping. An output
/// is a clipping::counts, and the stream's last, shorter run gets one too.
class clip_meter : virtual public block
{
public:
    using sptr = std::shared_ptr<clip_meter>;
    using options = clip_meter_options;

    static sptr make(const options& given);
};

} // namespace gr::gpudsp
