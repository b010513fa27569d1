// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the PSD's kernels, and holds those that are built in.

#include "common/samples.h"
#include "cuda/built_in.cuh"
#include "planner/planner.h"
#include "psd/fused.cuh"
#include "psd/plan.h"

namespace gr::gpudsp::psd {
namespace {

using planner::use;

constexpr const char* header = "psd/fused.cuh";
/// Below this the card would want more runs than a launch can merge.
constexpr int smallest_fused = 16;

template <typename Accumulator>
struct kernels {
    static constexpr int kept = sizeof(Accumulator) / 4;
    /// A slice's kernel also keeps a root for each point.
    static constexpr int kept_by_slices = kept + 2;
    static constexpr bool can_find_mean = std::is_same_v<Accumulator, mean_accumulator<float>>;

    template <detrending Way>
    static cuda::kernel_plan whole(const layout& s, const planner::transform& fft)
    {
        const std::size_t for_means = Way == detrending::own_mean ? 2 * fft.shape.threads / 32 * sizeof(point) : 0;
        const std::string way = "psd::detrending(" + std::to_string(int(Way)) + ")";
        return { { header, cuda::instance("psd::fused_welch", { fft.name(), Accumulator::name, way, cuda::argument_for(s.input), s.nperseg < s.nfft || cuda::tune("any", 0) ? "true" : "false" }) },
                 cuda::built_in<float, use::sums, kept, smallest_fused, planner::largest_power_of_two({ use::sums, 8, kept })>(
                     fft.size, [](auto* null) { return fused_welch<pointee<decltype(null)>, Accumulator, Way, cuda::any_type, true>; }),
                 fft,
                 fft.shape.block_threads(),
                 fft.trade_bytes() + for_means };
    }

    static gpu_plan fused(const layout& s, const planner::transform& fft)
    {
        if (s.detrend == psd_detrend::none) {
            return { method::fused, false, { whole<detrending::none>(s, fft) } };
        }
        if constexpr (can_find_mean) {
            if (s.detrend == psd_detrend::constant && !is_double(s.input) && is_power_of_two(s.nfft)) {
                return { method::fused, true, { whole<detrending::own_mean>(s, fft) } };
            }
        }
        return { method::fused, false, { whole<detrending::from_pass>(s, fft) } };
    }

    static cuda::kernel_plan slices(const planner::transform& fft)
    {
        return { { header, cuda::instance("psd::sum_slices", { fft.name(), Accumulator::name }) },
                 cuda::built_in<float, use::sums, kept_by_slices, planner::shortest_row, planner::longest_row>(
                     fft.size, [](auto* null) { return sum_slices<pointee<decltype(null)>, Accumulator>; }),
                 fft,
                 fft.shape.block_threads(),
                 fft.trade_bytes() };
    }
};

cuda::kernel_plan columns(const layout& s, const planner::transform& fft)
{
    return { { header, cuda::instance("psd::window_columns", { fft.name(), cuda::argument_for(s.input) }) },
             cuda::built_in<float, use::columns, 0, 2, planner::longest_column>(
                 fft.size, [](auto* null) { return window_columns<pointee<decltype(null)>, cuda::any_type>; }),
             fft,
             fft.shape.block_threads(),
             fft.trade_bytes() };
}

template <typename Accumulator>
gpu_plan plan_for(const layout& s, std::size_t shared_bytes)
{
    using choices = kernels<Accumulator>;
    const planner::demand rows{ use::sums, 8, choices::kept_by_slices };
    if (s.nfft < smallest_fused) {
        return {};
    }
    if (const auto fft = planner::plan(s.nfft, { use::sums, 8, choices::kept }, shared_bytes)) {
        return choices::fused(s, *fft);
    }
    if (const auto fft = planner::plan_padded(s.nfft, s.nperseg, rows, shared_bytes)) {
        return { method::padded, false, { choices::slices(*fft) } };
    }
    if (const auto parts = planner::plan_columns_and_rows(s.nfft, rows, shared_bytes)) {
        return { method::large, false, { columns(s, parts->first), choices::slices(parts->second) } };
    }
    return {};
}

} // namespace

gpu_plan plan_kernels(const layout& shape, std::size_t shared_bytes)
{
    return with_accumulator(shape, [&](auto totals) { return plan_for<decltype(totals)>(shape, shared_bytes); });
}

} // namespace gr::gpudsp::psd
