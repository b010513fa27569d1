// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/built_in.cuh"
#include "cuda/column_pass.cuh"
#include "planner/planner.h"

namespace gr::gpudsp::cuda {

kernel_plan plan_column_pass(const planner::transform& fft)
{
    using namespace planner;
    return { { "cuda/column_pass.cuh", instance("cuda::column_pass", { fft.name() }) },
             built_in<for_columns, shortest_pass, longest_column>(
                 fft.size,
                 [](auto* null) { return column_pass<pointee<decltype(null)>>; }),
             fft,
             fft.shape.block_threads(),
             fft.trade_bytes() };
}

} // namespace gr::gpudsp::cuda
