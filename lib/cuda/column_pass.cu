// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/built_in.cuh"
#include "cuda/column_pass.cuh"

namespace gr::gpudsp::cuda {

kernel_plan plan_column_pass(const planner::transform& fft)
{
    return plan_columns(
        fft,
        { "cuda/column_pass.cuh", instance("cuda::column_pass", { fft.name() }) },
        [](auto* null) { return column_pass<pointee<decltype(null)>>; });
}

} // namespace gr::gpudsp::cuda
