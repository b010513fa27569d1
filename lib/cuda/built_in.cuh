// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/kernel_plan.h"

// Kernels for powers of two are built with the module, in the planner's shapes.
namespace gr::gpudsp::cuda {

template <int Size, planner::use Use, int PointBytes, int Kept>
struct planned_shape {
    static constexpr planner::fft_shape shape = planner::power_of_two_shape(Size, { Use, PointBytes, Kept });
};

template <typename Real, int Size, planner::use Use, int Kept = 0>
using planned_fft = fft_of<Real, planned_shape<Size, Use, sizeof(complex<Real>), Kept>>;

/// What `pick` returns for a null pointer to the planned_fft of `size`, or null unless
/// that is a power of two from `Low` to `High`. Those sizes' kernels are thereby built in.
template <typename Real, planner::use Use, int Kept, int Low, int High, typename Pick>
const void* built_in(int size, Pick&& pick)
{
#ifdef GPUDSP_TUNE
    return nullptr;
#else
    if (size == Low) {
        return reinterpret_cast<const void*>(pick(static_cast<planned_fft<Real, Low, Use, Kept>*>(nullptr)));
    }
    if constexpr (Low < High) {
        return built_in<Real, Use, Kept, 2 * Low, High>(size, pick);
    } else {
        return nullptr;
    }
#endif
}

} // namespace gr::gpudsp::cuda
