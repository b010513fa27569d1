// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/floor_fit.h"
#include "detector/noise_samples.h"
#include "detector/segmenter.h"

namespace gr::gpudsp::detector {

/// All the work on a batch's pixels, for either device.
template <typename Runner>
void run_stages(const batch& job, const Runner& run)
{
    run(measure_channel{ job }, job.tiles, job.most_samples());
    run(measure_band{ job }, job.tiles, most_bands);
    run(measure_gain{ job }, job.tiles, most_groups);
    run(fit_floor{ job }, 1, job.tiles);
    run(find_segments<Runner::lanes>{ job },
        job.tiles,
        divide_up(job.channels, Runner::lanes));
}

} // namespace gr::gpudsp::detector
