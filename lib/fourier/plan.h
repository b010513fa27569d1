// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/kernel_plan.h"
#include "fourier/engine.h"

namespace gr::gpudsp::fourier {

/// fused_fft alone, or first_pass and one or two column passes, or none if cuFFT must
/// serve. `shared_bytes` is the most that the card gives a thread block.
std::vector<cuda::kernel_plan> plan_kernels(const layout& shape,
                                            std::size_t shared_bytes);

} // namespace gr::gpudsp::fourier
