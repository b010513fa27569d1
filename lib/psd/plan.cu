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
    template <detrending Way>
    static constexpr planner::demand for_whole{
        use::sums, 8, kept, Way == detrending::own_mean
    };
    /// A slice's kernel also keeps a root for each point.
    static constexpr planner::demand for_slices{ use::sums, 8, kept + 2 };
    static constexpr bool can_find_mean =
        std::is_same_v<Accumulator, mean_accumulator<float>>;

    template <detrending Way>
    static gpu_plan whole(const layout& s, std::size_t shared_bytes)
    {
        const auto fft = planner::plan(s.nfft, for_whole<Way>, shared_bytes);
        if (!fft) {
            return {};
        }
        constexpr bool own_mean = Way == detrending::own_mean;
        const std::size_t for_means =
            own_mean ? 2 * fft->shape.threads / 32 * sizeof(point) : 0;
        const std::string way = "psd::detrending(" + std::to_string(int(Way)) + ")";
        const std::string pads = s.nperseg < s.nfft ? "true" : "false";
        const cuda::kernel_plan kernel{
            { header,
              cuda::instance("psd::fused_welch",
                             { fft->name(),
                               Accumulator::name,
                               way,
                               cuda::argument_for(s.input),
                               pads }) },
            cuda::built_in<for_whole<Way>, smallest_fused>(
                fft->size,
                [](auto* null) {
                    return fused_welch<pointee<decltype(null)>,
                                       Accumulator,
                                       Way,
                                       cuda::any_type,
                                       true>;
                }),
            *fft,
            fft->shape.block_threads(),
            fft->trade_bytes() + for_means
        };
        return kernel.shared_bytes <= shared_bytes
                   ? gpu_plan{ method::fused, own_mean, { kernel } }
                   : gpu_plan{};
    }

    static gpu_plan fused(const layout& s, std::size_t shared_bytes)
    {
        if (s.detrend == psd_detrend::none) {
            return whole<detrending::none>(s, shared_bytes);
        }
        if constexpr (can_find_mean) {
            if (s.detrend == psd_detrend::constant && !is_double(s.input) &&
                is_power_of_two(s.nfft)) {
                return whole<detrending::own_mean>(s, shared_bytes);
            }
        }
        return whole<detrending::from_pass>(s, shared_bytes);
    }

    static cuda::kernel_plan slices(const planner::transform& fft)
    {
        return { { header,
                   cuda::instance("psd::sum_slices", { fft.name(), Accumulator::name }) },
                 cuda::built_in<for_slices, planner::shortest_row, planner::longest_row>(
                     fft.size,
                     [](auto* null) {
                         return sum_slices<pointee<decltype(null)>, Accumulator>;
                     }),
                 fft,
                 fft.shape.block_threads(),
                 fft.trade_bytes() };
    }
};

cuda::kernel_plan columns(const layout& s, const planner::transform& fft)
{
    return { { header,
               cuda::instance("psd::window_columns",
                              { fft.name(), cuda::argument_for(s.input) }) },
             cuda::built_in<planner::for_columns, 2, planner::longest_column>(
                 fft.size,
                 [](auto* null) {
                     return window_columns<pointee<decltype(null)>, cuda::any_type>;
                 }),
             fft,
             fft.shape.block_threads(),
             fft.trade_bytes() };
}

template <typename Accumulator>
gpu_plan plan_for(const layout& s, std::size_t shared_bytes)
{
    using choices = kernels<Accumulator>;
    const planner::demand& rows = choices::for_slices;
    if (s.nfft < smallest_fused) {
        return {};
    }
    if (gpu_plan plan = choices::fused(s, shared_bytes); !plan.kernels.empty()) {
        return plan;
    }
    if (const auto fft = planner::plan_padded(s.nfft, s.nperseg, rows, shared_bytes)) {
        return { method::padded, false, { choices::slices(*fft) } };
    }
    if (const auto parts = planner::plan_columns_and_rows(s.nfft, rows, shared_bytes)) {
        return { method::large,
                 false,
                 { columns(s, parts->first), choices::slices(parts->second) } };
    }
    return {};
}

} // namespace

gpu_plan plan_kernels(const layout& shape, std::size_t shared_bytes)
{
    return with_accumulator(shape, [&](auto totals) {
        return plan_for<decltype(totals)>(shape, shared_bytes);
    });
}

} // namespace gr::gpudsp::psd
