// SPDX-License-Identifier: GPL-3.0-or-later
// The PSD on a GPU, by the method that plan.h chooses. All but the fused one work on
// tiles of segments in device memory.

#include "common/samples.h"
#include "cuda/fft_kernel.h"
#include "cuda/library_fft.h"
#include "psd/fused.cuh"
#include "psd/passes.cuh"
#include "psd/plan.h"

#include <algorithm>
#include <optional>

namespace gr::gpudsp::psd {
namespace {

using stream::device_array;

/// merge_runs has a grid row for each team, and window_columns for each segment.
constexpr std::size_t most_grid_rows = 32768;

template <typename Accumulator>
class cuda_engine final : public engine
{
    using wide = typename Accumulator::wide;

public:
    cuda_engine(const layout& s, stream::queue& work)
        : engine(s),
          d_work(work),
          d_plan(plan_kernels(s, cuda::limits_of(work).shared_bytes)),
          d_kernels(cuda::fft_kernel::load(work, d_plan.kernels)),
          d_carry_in(work, s.nfft),
          d_carry_out(work, s.nfft)
    {
        if (d_kernels.empty()) {
            d_plan = {};
        }
        const std::size_t length = d_kernels.empty() ? s.nfft : summer().size();
        d_slices = { unsigned(s.nfft / length), unsigned(length) };
        d_teams = d_kernels.empty() ? divide_up(cuda::limits_of(work).threads, s.nfft)
                                    : resident_teams() / d_slices.count.value();
        d_teams = std::clamp<std::size_t>(d_teams, 1, most_grid_rows);
        d_most_segments = d_teams * run_plan::longest_run;
        if (d_plan.way != method::fused) {
            prepare_tile();
        }
        // Threads read the window a little way behind its end.
        const std::size_t spare = d_plan.way == method::fused
                                      ? summer().plan().fft.shape.size() - s.nfft
                                      : windowed_points;
        d_window = { work, std::vector<float>(s.nfft + spare) };
        d_shares = { work, std::min(share_rows(), d_most_segments) * s.nfft };
        if (s.detrend != psd_detrend::none && !d_plan.finds_own_mean) {
            d_trends = { work, d_most_segments };
        }
    }

private:
    const cuda::fft_kernel& summer() const { return d_kernels.back(); }
    std::size_t resident_teams() const
    {
        return summer().resident_blocks() * summer().teams();
    }

    /// Few launches need all the rows that their teams could, and those take half the
    /// teams.
    std::size_t fewer_teams() const { return std::max<std::size_t>(d_teams / 2, 1); }
    std::size_t share_rows() const { return run_plan::most_shared_runs(fewer_teams()); }

    void prepare_tile()
    {
        const unsigned length = d_slices.length.value();
        d_rows.segment_pitch = length;
        if (d_plan.way == method::large) {
            d_rows.slice_pitch = round_up(length, 16U); // rows begin on cache lines
            d_rows.segment_pitch = d_rows.slice_pitch * d_slices.count.value();
            d_most_segments = std::min(d_most_segments, most_grid_rows);
        } else if (d_plan.way == method::padded) {
            // Its rows are short, but the totals of its runs are not.
            const std::size_t rows =
                cuda::tile_bytes(d_work) / sizeof(Accumulator) / shape().nfft;
            if (rows < share_rows()) {
                d_most_segments = std::max<std::size_t>(rows, 1);
            }
        }
        d_most_segments = std::clamp<std::size_t>(
            cuda::tile_bytes(d_work) / sizeof(point) / d_rows.segment_pitch,
            1,
            d_most_segments);
        d_tile = { d_work, d_most_segments * d_rows.segment_pitch };
        d_rows.points = d_tile.data();
        if (d_plan.way == method::library) {
            d_library.emplace(d_work, std::vector{ int(length) }, false, d_most_segments);
        }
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
        const std::size_t bytes = sample_bytes(s.input);
        const std::size_t fresh = std::min(s.hop, s.nperseg);
        return { static_cast<const std::byte*>(range.samples),
                 s.input,
                 unsigned(s.nperseg),
                 s.hop,
                 unsigned(per_row),
                 unsigned(per_row - std::min(left, per_row)),
                 std::ptrdiff_t((grid().row_length - grid().per_row() * s.hop) * bytes),
                 s.hop * bytes,
                 unsigned((s.nperseg - fresh) * bytes),
                 unsigned(fresh * bytes),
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
        run_plan plan(segments, out.averages, done, d_teams);
        if (plan.has_shared_averages() && plan.runs() > share_rows()) {
            segments = std::min(segments, fewer_teams() * run_plan::longest_run);
            plan = run_plan(segments, out.averages, done, fewer_teams());
        }
        const segment_source in = source_of(range);
        const destination to{
            plan, out, d_slices, d_shares.data(), d_carry_in.data(), d_carry_out.data()
        };
        if (in.trends != nullptr) {
            launch_trends(in, segments);
        }
        if (d_plan.way == method::fused) {
            summer().launch(blocks_for(to), welch_job{ in, to });
        } else {
            fill_tile(in, segments);
            sum_tile(segments, to);
        }
        launch_merge<Accumulator>(
            d_work, to, d_slices.count.value() > 1 ? out.nfft : out.bins);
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

    unsigned blocks_for(const destination& to) const
    {
        const std::size_t tasks = std::size_t(to.plan.runs()) * d_slices.count.value();
        return divide_up<std::size_t>(tasks, summer().teams());
    }

    void fill_tile(const segment_source& in, unsigned segments)
    {
        const unsigned length = d_slices.length.value();
        if (d_plan.way == method::large) {
            const cuda::fft_kernel& columns = d_kernels.front();
            columns.launch({ divide_up<unsigned>(length, columns.teams()), segments },
                           columns_job{ in, int(length), d_rows });
            return;
        }
        const unsigned width = divide_up(length, windowed_points);
        cuda::launch(window_segments,
                     d_work,
                     divide_up(segments * width, pass_threads),
                     pass_threads,
                     0,
                     in,
                     segments,
                     length,
                     width,
                     d_tile.data());
    }

    void sum_tile(unsigned segments, const destination& to)
    {
        if (!d_library) {
            summer().launch(blocks_for(to), slices_job{ d_rows, int(to.out.nfft), to });
            return;
        }
        d_library->in_place(d_tile.data(), segments);
        cuda::launch(sum_spectra<Accumulator>,
                     d_work,
                     divide_up(to.plan.runs() * to.out.bins, pass_threads),
                     pass_threads,
                     0,
                     d_tile.data(),
                     to);
    }

    stream::queue& d_work;
    gpu_plan d_plan;
    std::vector<cuda::fft_kernel> d_kernels;
    slicing d_slices;
    std::size_t d_teams = 0; ///< how many runs the card works on at once
    std::size_t d_most_segments = 0;

    device_array<float> d_window;
    device_array<wide> d_carry_in;
    device_array<wide> d_carry_out;
    device_array<Accumulator> d_shares;
    device_array<complex_trend> d_trends;
    device_array<point> d_tile;
    slice_rows d_rows{};
    std::optional<cuda::library_fft> d_library;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    return with_accumulator(shape, [&](auto totals) -> std::unique_ptr<engine> {
        return std::make_unique<cuda_engine<decltype(totals)>>(shape, work);
    });
}

} // namespace gr::gpudsp::psd
