// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/kernel_plan.h"
#include "fx/engine.h"
#include "fx/products.h"
#include "fx/tiling.h"

namespace gr::gpudsp::fx {

/// fused_spectra, or no kernel if cuFFT must serve.
struct gpu_plan {
    std::vector<cuda::kernel_plan> kernels;
    tiling tile{};
};

/// `shared_bytes` is the most that the card gives a thread block.
gpu_plan plan_kernels(const layout& shape, std::size_t shared_bytes, bool clusters);

/// Calls `action` with the kind of products that a layout has.
template <int Inputs = most_inputs, typename Action>
auto with_products(const layout& shape, Action&& action)
{
    if constexpr (Inputs > 0) {
        return shape.is_complex() && shape.inputs == Inputs
                   ? action(cross_products<Inputs>())
                   : with_products<Inputs - 1>(shape, action);
    } else {
        return shape.products == spectrometer_products::stokes ? action(stokes_products())
                                                               : action(power_products());
    }
}

} // namespace gr::gpudsp::fx
