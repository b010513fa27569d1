// SPDX-License-Identifier: GPL-3.0-or-later
// The PSD on a GPU: the fused kernel where the size has one that fits the card, and
// otherwise a pass to window, cuFFT, and a pass to sum, over tiles of segments.

#include "cuda/library_fft.h"
#include "psd/engine.h"
#include "psd/fused.cuh"
#include "psd/passes.cuh"

#include <optional>

namespace gr::gpudsp::psd {
namespace {

using point = cuda::complex<float>;
using stream::device_array;

/// The power of two nearest above `wanted`, within bounds that are powers of two.
unsigned block_extent(std::size_t wanted, unsigned low, unsigned high)
{
    while (low < high && low < wanted) {
        low *= 2;
    }
    return low;
}

detrending best_detrending(const layout& s)
{
    if (s.detrend == psd_detrend::none) {
        return detrending::none;
    }
    return s.detrend == psd_detrend::constant && !is_double(s.input)
               ? detrending::own_mean
               : detrending::from_pass;
}

template <typename Accumulator>
class cuda_engine final : public engine
{
    using wide = typename Accumulator::wide;

public:
    cuda_engine(const layout& s, stream::queue& work)
        : engine(s),
          d_work(work),
          d_fused(find_fused_kernel<Accumulator>(s.nfft, best_detrending(s))),
          d_window(work, std::vector<float>(s.nfft)),
          d_carry_in(work, s.nfft),
          d_carry_out(work, s.nfft)
    {
        if (d_fused.function != nullptr) {
            d_teams = d_fused.teams *
                      cuda::resident_blocks(
                          d_fused.function, work, d_fused.threads, d_fused.shared_bytes);
        }
        if (d_teams > 0) {
            d_most_segments = d_teams * run_plan::longest_run;
            d_twiddles = { work, d_fused.twiddle_table() };
        } else {
            prepare_tiles();
        }
        const std::size_t shares =
            std::min(run_plan::most_shared_runs(d_teams), d_most_segments);
        if (shares > 1) {
            d_shares = { work, shares * s.nfft };
        }
        if (s.detrend != psd_detrend::none &&
            (d_library || d_fused.way == detrending::from_pass)) {
            d_trends = { work, d_most_segments };
        }
    }

private:
    void prepare_tiles()
    {
        const cuda::gpu_limits& limits = cuda::limits_of(d_work);
        constexpr std::size_t most_teams = 32768; // merge_runs has a grid row for each
        const std::size_t nfft = shape().nfft;
        d_teams = std::min(divide_up(limits.threads, nfft), most_teams);
        d_most_segments =
            std::clamp<std::size_t>(cuda::tile_bytes(d_work) / sizeof(point) / nfft,
                                    1,
                                    d_teams * run_plan::longest_run);
        d_tile = { d_work, d_most_segments * nfft };
        d_library.emplace(d_work, std::vector{ int(nfft) }, false, d_most_segments);
    }

    void load_window(const std::vector<float>& values) override
    {
        d_window.assign(d_work, values);
    }

    segment_source source_of(const segment_range& range) const
    {
        // No launch reaches the end of a longer row twice.
        const std::size_t per_row = std::min<std::size_t>(grid().per_row(), 1 << 30);
        const std::size_t left = grid().per_row() - range.first % grid().per_row();
        const layout& s = shape();
        return { static_cast<const std::byte*>(range.samples),
                 s.input,
                 unsigned(s.nperseg),
                 s.hop,
                 unsigned(per_row),
                 unsigned(per_row - std::min(left, per_row)),
                 std::ptrdiff_t((grid().row_length - grid().per_row() * s.hop) *
                                sample_bytes(s.input)),
                 d_window.data(),
                 d_trends.data() };
    }

    std::size_t add_segments(const segment_range& range,
                             std::size_t done,
                             const readout& out) override
    {
        std::size_t segments = range.count;
        if (segments > d_most_segments) {
            // An average that a launch leaves open costs a trip through the carry.
            const std::size_t open = (done + d_most_segments) % out.averages;
            segments = d_most_segments - (4 * open <= d_most_segments ? open : 0);
        }
        const segment_source in = source_of(range);
        const destination<Accumulator> to{ run_plan(
                                               segments, out.averages, done, d_teams),
                                           out,
                                           d_shares.data(),
                                           d_carry_in.data(),
                                           d_carry_out.data() };
        if (in.trends != nullptr) {
            launch_trends(in, segments);
        }
        if (d_library) {
            launch_tile(in, segments, to);
        } else {
            launch_fused(in, to);
        }
        if (to.plan.has_shared_averages()) {
            launch_merge(to);
        }
        std::swap(d_carry_in, d_carry_out);
        return segments;
    }

    void launch_trends(const segment_source& in, unsigned segments)
    {
        const unsigned threads = block_extent(in.nperseg / 32, 32, widest_block);
        cuda::launch(find_trends,
                     d_work,
                     segments,
                     threads,
                     threads * sizeof(trend_sums),
                     in,
                     shape().detrend == psd_detrend::linear,
                     d_trends.data());
    }

    void launch_fused(const segment_source& in, const destination<Accumulator>& to)
    {
        const unsigned teams = std::min<unsigned>(to.plan.runs(), d_teams);
        cuda::launch(d_fused.function,
                     d_work,
                     divide_up<unsigned>(teams, d_fused.teams),
                     d_fused.threads,
                     d_fused.shared_bytes,
                     in,
                     d_twiddles.data(),
                     to);
    }

    void launch_tile(const segment_source& in,
                     unsigned segments,
                     const destination<Accumulator>& to)
    {
        const unsigned width = divide_up(to.out.nfft, windowed_points);
        cuda::launch(window_segments,
                     d_work,
                     divide_up(segments * width, pass_threads),
                     pass_threads,
                     0,
                     in,
                     segments,
                     to.out.nfft,
                     width,
                     d_tile.data());
        d_library->in_place(d_tile.data(), segments);
        cuda::launch(sum_spectra<Accumulator>,
                     d_work,
                     divide_up(to.plan.runs() * to.out.bins, pass_threads),
                     pass_threads,
                     0,
                     d_tile.data(),
                     to);
    }

    void launch_merge(const destination<Accumulator>& to)
    {
        // About four runs a thread; 8 bins still fill a 32-byte sector.
        const unsigned rows = block_extent(to.plan.most_runs_per_average() / 4, 1, 128);
        const unsigned columns = std::max(pass_threads / rows, 8U);
        cuda::launch(merge_runs<Accumulator>,
                     d_work,
                     dim3(divide_up(to.out.bins, columns), to.plan.averages()),
                     dim3(columns, rows),
                     columns * rows * sizeof(wide),
                     to);
    }

    stream::queue& d_work;
    fused_kernel<Accumulator> d_fused;
    std::size_t d_teams = 0; ///< how many runs the card works on at once
    std::size_t d_most_segments = 0;

    device_array<float> d_window;
    device_array<wide> d_carry_in;
    device_array<wide> d_carry_out;
    device_array<Accumulator> d_shares;
    device_array<complex_trend> d_trends;
    device_array<point> d_twiddles;
    device_array<point> d_tile;
    std::optional<cuda::library_fft> d_library;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    if (shape.wants(psd_detector::kurtosis)) {
        return std::make_unique<cuda_engine<kurtosis_accumulator>>(shape, work);
    }
    if (shape.wants_extremes()) {
        return std::make_unique<cuda_engine<extremes_accumulator<float>>>(shape, work);
    }
    return std::make_unique<cuda_engine<mean_accumulator<float>>>(shape, work);
}

} // namespace gr::gpudsp::psd
