// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/kernel_plan.h"
#include "pfb/engine.h"

namespace gr::gpudsp::pfb {

/// The taps of a branch that may be summed in single precision. Rounding errors grow
/// with the root of this, and are about 5e-7 here.
constexpr int longest_sum = 512;

/// fused_channelizer alone, or filter_columns and a column pass, or none if cuFFT must
/// serve.
struct gpu_plan {
    std::vector<cuda::kernel_plan> kernels;
    unsigned rows = 0;    ///< of a group
    unsigned groups = 0;  ///< in fused_channelizer's tile
    unsigned pitch = 0;   ///< points from one of its rows to the next
    unsigned columns = 0; ///< in filter_columns's tile
    bool uses_tile_fft = false;
};

/// The plans to try, the fastest first. The last needs no compiling, if any can do
/// without. `shared_bytes` is the most that the card gives a thread block.
std::vector<gpu_plan> plan_kernels(const layout& shape,
                                   std::size_t taps,
                                   bool complex_taps,
                                   std::size_t shared_bytes,
                                   bool clusters);

} // namespace gr::gpudsp::pfb
