// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/kernel_plan.h"
#include "planner/planner.h"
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

/// A kernel whose teams own neighbouring columns. `pick` is as above.
template <typename Pick>
kernel_plan plan_columns(const planner::transform& fft, kernel_source source, Pick&& pick)
{
    using namespace planner;
    return { std::move(source),
             built_in<for_columns, shortest_pass, longest_column>(fft.size, pick),
             fft,
             fft.shape.block_threads(),
             fft.trade_bytes() };
}

/// The passes of a large transform of samples, or none if cuFFT must serve. The first is
/// the kernel `function<Fft, Type>` of a family's `header`.
template <typename Pick>
std::vector<kernel_plan> plan_large_fft(std::size_t size,
                                        sample_type input,
                                        std::size_t shared_bytes,
                                        const std::string& header,
                                        const std::string& function,
                                        Pick&& pick)
{
    std::vector<kernel_plan> kernels;
    for (const planner::transform& fft : planner::plan_passes(size, shared_bytes)) {
        const std::string name = instance(function, { fft.name(), argument_for(input) });
        kernels.push_back(kernels.empty() ? plan_columns(fft, { header, name }, pick)
                                          : plan_column_pass(fft));
    }
    return kernels;
}

} // namespace gr::gpudsp::cuda
