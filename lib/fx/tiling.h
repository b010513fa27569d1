// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

namespace gr::gpudsp::fx {

/// How the fused kernel shares out its work. A group of threads goes through consecutive
/// frames of one set of inputs, a few frames in each step.
struct tiling {
    int lanes;   ///< the threads of a group
    int groups;  ///< in a thread block
    int frames;  ///< in a step
    int cluster; ///< thread blocks that share one group, each with some inputs and bins
    int blocks;  ///< to fit on a multiprocessor, which sets a thread's registers

    GPUDSP_HOST_DEVICE constexpr int threads() const { return lanes * groups; }

    /// The inputs that a thread block transforms.
    GPUDSP_HOST_DEVICE constexpr int own(int inputs) const
    {
        return divide_up(inputs, cluster);
    }

    /// In a thread block's shared memory.
    GPUDSP_HOST_DEVICE constexpr int rows(int inputs) const
    {
        return groups * own(inputs) * frames;
    }

    /// The bins whose totals a thread keeps.
    GPUDSP_HOST_DEVICE constexpr int bins(int size) const
    {
        return divide_up(size, lanes * cluster);
    }
};

} // namespace gr::gpudsp::fx
