// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the tuner's kernels, and holds those that are built in.

#include "cuda/built_in.cuh"
#include "ddc/fused.cuh"
#include "ddc/plan.h"

namespace gr::gpudsp::ddc {

gpu_plan plan_kernels(const layout& s, std::size_t shared_bytes)
{
    const std::string header = "ddc/fused.cuh";
    gpu_plan plan;
    plan.forward = cuda::plan_large_fft(
        s.cut.size, s.input, shared_bytes, header, "ddc::first_pass", [](auto* null) {
            return first_pass<pointee<decltype(null)>, cuda::any_type>;
        });
    if (const auto fft = planner::plan_one_pass(s.cut.bins, shared_bytes)) {
        plan.inverse = { cuda::plan_columns(
            *fft,
            { header, cuda::instance("ddc::tune_channels", { fft->name() }) },
            [](auto* null) { return tune_channels<pointee<decltype(null)>>; }) };
    }
    return plan;
}

} // namespace gr::gpudsp::ddc
