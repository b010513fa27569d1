// SPDX-License-Identifier: GPL-3.0-or-later
// The spectrometer on a GPU: the fused kernel where a frame and its totals fit on chip.
// Otherwise frames go through device memory and cuFFT.

#include "common/samples.h"
#include "cuda/fft_kernel.h"
#include "cuda/library_fft.h"
#include "fx/fused.cuh"
#include "fx/passes.cuh"
#include "fx/plan.h"

namespace gr::gpudsp::fx {
namespace {

using psd::run_plan;
using stream::device_array;

/// merge_runs has a grid row for each average, and there may be three for each team.
constexpr std::size_t most_teams = 16384;
/// Shorter runs are shared more evenly among the groups, but have more totals to move.
constexpr std::size_t most_runs_of_a_group = 4;
/// About as many frames take as long as a run's totals.
constexpr std::size_t run_overhead = 2;

std::vector<float> last_row_first(const std::vector<float>& taps, std::size_t size)
{
    std::vector<float> rows;
    rows.reserve(taps.size());
    for (auto end = taps.end(); end != taps.begin(); end -= size) {
        rows.insert(rows.end(), end - size, end);
    }
    return rows;
}

class cuda_engine final : public engine
{
public:
    cuda_engine(const layout& s,
                const psd::window& filter,
                double samp_rate,
                stream::queue& work)
        : engine(s, filter, samp_rate),
          d_work(work),
          d_bins(s.bins()),
          d_cells(s.planes() * d_bins),
          d_taps(work, last_row_first(filter.values, s.nfft)),
          d_carry_in(work, d_cells),
          d_carry_out(work, d_cells)
    {
        with_products(s, [this](auto products) {
            d_sets = shape().inputs / products.inputs;
            d_sum_pass = sum_products<decltype(products)>;
        });
        const cuda::gpu_limits& limits = cuda::limits_of(work);
        const gpu_plan plan = plan_kernels(s, limits.shared_bytes, limits.clusters);
        d_tiling = plan.tile;
        d_kernels = cuda::fft_kernel::load(work, plan.kernels);
        if (is_fused()) {
            const std::size_t blocks = d_kernels[0].resident_blocks();
            d_groups = std::max<std::size_t>(blocks / d_tiling.cluster / d_sets, 1) *
                       d_tiling.groups;
            set_teams(d_groups * most_runs_of_a_group);
        } else {
            set_teams(divide_up(limits.threads, d_bins * d_sets));
            prepare_tile();
        }
        if (d_most_frames > 1) {
            d_shares = { work,
                         std::min(run_plan::most_shared_runs(d_teams), d_most_frames) *
                             d_cells };
        }
    }

private:
    bool is_fused() const { return !d_kernels.empty(); }

    /// Takes no more than keep the totals of their runs about as large as a tile.
    void set_teams(std::size_t wanted)
    {
        const std::size_t rows = cuda::tile_bytes(d_work) / sizeof(cell_total) / d_cells;
        d_teams = std::clamp<std::size_t>(std::min(wanted, rows / 3), 1, most_teams);
        d_most_frames = d_teams * run_plan::longest_run;
    }

    void prepare_tile()
    {
        const layout& s = shape();
        const std::size_t frame_points = s.inputs * s.nfft;
        d_most_frames = std::clamp<std::size_t>(
            cuda::tile_bytes(d_work) / sizeof(point) / frame_points, 1, d_most_frames);
        d_tile = { d_work, d_most_frames * frame_points };
        d_library.emplace(
            d_work, std::vector{ int(s.nfft) }, false, d_most_frames * s.inputs);
    }

    std::size_t add_frames(const psd::segment_range& range,
                           std::size_t done,
                           const readout& out) override
    {
        const layout& s = shape();
        const std::size_t frames = std::min(range.count, d_most_frames);
        const frame_source in{ range.samples, range.port_stride,
                               s.input,       unsigned(s.nfft * sample_bytes(s.input)),
                               d_taps.data(), int(s.taps),
                               int(frames) };
        const destination to{ is_fused() ? evenest_runs(frames, done)
                                         : run_plan(frames, averages(), done, d_teams),
                              out,
                              unsigned(d_bins),
                              unsigned(d_cells),
                              d_shares.data(),
                              d_carry_in.data(),
                              d_carry_out.data() };
        if (is_fused()) {
            launch_fused(in, to);
        } else {
            launch_passes(in, to);
        }
        psd::launch_merge<cell_total>(d_work, to, d_cells);
        std::swap(d_carry_in, d_carry_out);
        return frames;
    }

    unsigned runs_of_a_group(const run_plan& plan) const
    {
        return divide_up<unsigned>(plan.runs(), d_groups);
    }

    /// The runs with which the busiest group finishes first.
    run_plan evenest_runs(std::size_t frames, std::size_t done) const
    {
        const auto time_of = [this](const run_plan& plan) {
            return runs_of_a_group(plan) * (plan.longest() + run_overhead);
        };
        run_plan best(frames, averages(), done, d_teams);
        for (std::size_t teams = d_groups; teams < d_teams; teams += d_groups) {
            const run_plan plan(frames, averages(), done, teams);
            best = time_of(plan) < time_of(best) ? plan : best;
        }
        return best;
    }

    void launch_fused(const frame_source& in, const destination& to)
    {
        const unsigned runs = runs_of_a_group(to.plan);
        const unsigned blocks = divide_up(to.plan.runs(), runs * d_tiling.groups);
        d_kernels[0].launch(dim3(blocks * d_tiling.cluster, d_sets),
                            fused_job{ in, to, runs });
    }

    void launch_passes(const frame_source& in, const destination& to)
    {
        const unsigned size = shape().nfft;
        const unsigned branches = divide_up(in.frames, pass_frames) * size;
        cuda::launch(filter_frames,
                     d_work,
                     dim3(divide_up(branches, pass_threads), shape().inputs),
                     pass_threads,
                     0,
                     in,
                     cuda::divisor(size),
                     d_tile.data());
        d_library->in_place(d_tile.data(), shape().inputs * in.frames);
        cuda::launch(
            d_sum_pass,
            d_work,
            dim3(divide_up(to.plan.runs() * to.bins.value(), pass_threads), d_sets),
            pass_threads,
            0,
            d_tile.data(),
            in.frames,
            to);
    }

    stream::queue& d_work;
    const std::size_t d_bins;
    const std::size_t d_cells;
    std::size_t d_sets = 1;  ///< of inputs that have products only among themselves
    std::size_t d_teams = 0; ///< how many runs a launch may be cut for
    std::size_t d_most_frames = 0;

    device_array<float> d_taps;
    device_array<double> d_carry_in;
    device_array<double> d_carry_out;
    device_array<cell_total> d_shares;

    std::vector<cuda::fft_kernel> d_kernels;
    tiling d_tiling{};
    std::size_t d_groups = 0; ///< that the card runs at once for each set

    void (*d_sum_pass)(const point*, unsigned, destination) = nullptr;
    device_array<point> d_tile;
    std::optional<cuda::library_fft> d_library;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work,
                                         const layout& shape,
                                         const psd::window& filter,
                                         double samp_rate)
{
    return std::make_unique<cuda_engine>(shape, filter, samp_rate, work);
}

} // namespace gr::gpudsp::fx
