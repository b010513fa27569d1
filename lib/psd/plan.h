// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/kernel_plan.h"
#include "psd/engine.h"

namespace gr::gpudsp::psd {

enum class method {
    library, ///< a pass to window, cuFFT, and a pass to sum
    fused,   ///< fused_welch
    padded,  ///< a pass to window, and sum_slices
    large,   ///< window_columns and sum_slices
};

struct gpu_plan {
    method way = method::library;
    bool finds_own_mean = false;
    std::vector<cuda::kernel_plan> kernels; ///< in the order of their launches
};

/// `shared_bytes` is the most that the card gives a thread block.
gpu_plan plan_kernels(const layout& shape, std::size_t shared_bytes);

} // namespace gr::gpudsp::psd
