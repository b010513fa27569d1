// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/kernel_plan.h"
#include "planner/powers_of_two.h"

// Kernels for powers of two are built with the module, in the planner's shapes.
namespace gr::gpudsp::cuda {

template <const planner::demand& Wanted, int Size>
struct planned_shape {
    static constexpr planner::fft_shape shape = planner::power_of_two_shape(Size, Wanted);
};

template <const planner::demand& Wanted, int Size>
using planned_fft = fft_of<std::conditional_t<Wanted.point_bytes == 8, float, double>,
                           planned_shape<Wanted, Size>>;

/// What `pick` returns for a null pointer to the planned_fft of `size`, or null unless
/// that is a power of two from `Low` to `High`. Those sizes' kernels are thereby built
/// in.
template <const planner::demand& Wanted,
          int Low,
          int High = planner::largest_power_of_two(Wanted),
          typename Pick>
const void* built_in(int size, Pick&& pick)
{
    if (size == Low) {
        return reinterpret_cast<const void*>(
            pick(static_cast<planned_fft<Wanted, Low>*>(nullptr)));
    }
    if constexpr (Low < High) {
        return built_in<Wanted, 2 * Low, High>(size, pick);
    } else {
        return nullptr;
    }
}

} // namespace gr::gpudsp::cuda
