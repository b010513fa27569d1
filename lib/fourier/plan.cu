// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the FFT's kernels, and holds those that are built in.

#include "cuda/built_in.cuh"
#include "fourier/fused.cuh"
#include "fourier/plan.h"
#include "planner/planner.h"

namespace gr::gpudsp::fourier {
namespace {

using planner::use;

constexpr const char* header = "fourier/fused.cuh";

constexpr planner::demand for_floats{ use::vectors, 8 };
constexpr planner::demand for_doubles{ use::vectors, 16 };

template <const planner::demand& Wanted>
const void* built_in_whole(int size)
{
    return cuda::built_in<Wanted, 2>(size, [](auto* null) {
        return fused_fft<pointee<decltype(null)>, cuda::any_type>;
    });
}

} // namespace

std::vector<cuda::kernel_plan> plan_kernels(const layout& s, std::size_t shared_bytes)
{
    if (s.rows > 1) {
        return {};
    }
    const std::string type = cuda::argument_for(s.input);
    if (const auto fft = planner::plan(
            s.cols, is_double(s.input) ? for_doubles : for_floats, shared_bytes)) {
        return { { { header,
                     cuda::instance("fourier::fused_fft", { fft->name(), type }) },
                   is_double(s.input) ? built_in_whole<for_doubles>(fft->size)
                                      : built_in_whole<for_floats>(fft->size),
                   *fft,
                   fft->shape.block_threads(),
                   fft->shared_bytes() } };
    }
    if (is_double(s.input)) {
        return {};
    }
    return cuda::plan_large_fft(
        s.cols, s.input, shared_bytes, header, "fourier::first_pass", [](auto* null) {
            return first_pass<pointee<decltype(null)>, cuda::any_type>;
        });
}

} // namespace gr::gpudsp::fourier
