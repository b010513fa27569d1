// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/kernel_plan.h"
#include "ddc/engine.h"

namespace gr::gpudsp::ddc {

/// Either list is empty where cuFFT must serve.
struct gpu_plan {
    std::vector<cuda::kernel_plan> forward;
    std::vector<cuda::kernel_plan> inverse;
};

/// `shared_bytes` is the most that the card gives a thread block.
gpu_plan plan_kernels(const layout& shape, std::size_t shared_bytes);

} // namespace gr::gpudsp::ddc
