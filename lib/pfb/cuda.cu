// SPDX-License-Identifier: GPL-3.0-or-later
// The channelizer on a GPU: the fused kernel where a tile of rows fits on chip. Otherwise
// rows go through device memory, and a last pass picks the mapped channels.

#include "cuda/column_pass.cuh"
#include "cuda/fft_kernel.h"
#include "cuda/launch.cuh"
#include "cuda/library_fft.h"
#include "pfb/fused.cuh"
#include "pfb/passes.cuh"

#include <algorithm>
#include <numeric>
#include <optional>

namespace gr::gpudsp::pfb {
namespace {

using stream::device_array;

/// With fewer rows of each phase in a launch, sliding would leave most groups half empty.
constexpr std::size_t fewest_sliding_rows = 48;

template <typename Real>
class cuda_engine final : public engine
{
    using point = cuda::complex<Real>;

public:
    cuda_engine(const layout& s, stream::queue& work)
        : engine(s), d_work(work), d_any_size(int(s.channels)), d_slots(work, s.width)
    {}

private:
    bool is_fused() const { return d_kernels.size() == 1; }

    bool goes_straight_out() const { return has_whole_rows() && shape().batch == 1; }

    void load_map() override
    {
        std::vector<int> slots = map();
        if (d_plan.uses_tile_fft) {
            for (int& slot : slots) {
                slot = d_any_size.slot_of(slot);
            }
        }
        d_slots.assign(d_work, slots);
    }

    void load_taps(const prototype& filter) override
    {
        std::vector<Real> taps;
        for (std::size_t n = 0; n < filter.length(); ++n) {
            taps.push_back(Real(filter.real[n]));
            if (filter.is_complex()) {
                taps.push_back(Real(filter.imaginary[n]));
            }
        }
        d_work.finish(); // kernels may still be reading the old taps
        d_taps = { d_work, taps };
        d_filter_pass =
            filter.is_complex() ? filter_rows<Real, point> : filter_rows<Real, Real>;
        load_kernels(filter.is_complex());
        if (!is_fused()) {
            prepare_tile();
        }
        load_map();
    }

    void load_kernels(bool complex_taps)
    {
        const cuda::gpu_limits& limits = cuda::limits_of(d_work);
        const std::vector<gpu_plan> plans = plan_kernels(
            shape(), length(), complex_taps, limits.shared_bytes, limits.clusters);
        for (const gpu_plan& plan : plans) {
            if (!d_kernels.empty() &&
                plan.kernels[0].source.name == d_plan.kernels[0].source.name) {
                return;
            }
            if (auto kernels = cuda::fft_kernel::load(d_work, plan.kernels);
                !kernels.empty()) {
                if (plan.uses_tile_fft) {
                    kernels[0].set_tables(planner::roots_of_unity(shape().channels));
                }
                d_kernels = std::move(kernels);
                d_plan = plan;
                return;
            }
        }
        d_kernels.clear();
        d_plan = {};
    }

    void prepare_tile()
    {
        const layout& s = shape();
        if (d_tile_rows == 0) {
            const std::size_t row_bytes =
                s.batch * std::max(s.channels, s.width) * sizeof(point);
            const std::size_t rows =
                std::max<std::size_t>(cuda::tile_bytes(d_work) / row_bytes, 1);
            d_tile = { d_work, s.batch * rows * s.channels };
            d_tile_rows = rows;
        }
        if (d_kernels.empty() && !d_library) {
            d_library.emplace(d_work,
                              std::vector{ int(s.channels) },
                              is_double(s.input),
                              s.batch * d_tile_rows);
        }
    }

    std::size_t compute(const row_range& range) override
    {
        const layout& s = shape();
        const bool needs_no_tile =
            is_fused() || (!d_kernels.empty() && goes_straight_out());
        const std::size_t rows =
            needs_no_tile ? range.rows : std::min(range.rows, d_tile_rows);
        const std::size_t phases = s.channels / std::gcd(s.channels, s.decimation);
        const bool slides =
            phases == 1 || d_kernels.size() == 2 ||
            (phases * s.decimation < length() && rows >= fewest_sliding_rows * phases);
        const filter_job job{ range.in.data,
                              range.in.stride,
                              s.input,
                              d_taps.data(),
                              int(length()),
                              int(s.channels),
                              int(s.decimation),
                              int(range.newest),
                              int(range.column),
                              int(rows),
                              slides ? int(phases) : 1,
                              slides,
                              unsigned(s.channels) };
        const output_map<Real> to{
            range.out.data,    range.out.stride, d_slots.data(),
            unsigned(s.width), s.streams,        has_whole_rows()
        };
        if (is_fused()) {
            launch_fused(job, to);
        } else {
            launch_passes(job, to);
        }
        return rows;
    }

    void launch_fused(const filter_job& job, const output_map<Real>& to)
    {
        const cuda::fft_kernel& kernel = d_kernels[0];
        const unsigned phases = job.phases;
        const unsigned step = phases <= d_plan.groups ? 1 : phases;
        const unsigned groups = d_plan.groups - d_plan.groups % (phases / step);
        const unsigned rows = groups * d_plan.rows;
        const unsigned cluster = kernel.plan().cluster;
        // Fetching further ahead, or for large tiles at all, measured slower.
        const unsigned lead = job.channels <= 256 ? kernel.resident_blocks() / 8 : 0;
        const tiling tile{ groups,
                           rows / cluster,
                           phases / step,
                           step,
                           d_plan.pitch,
                           lead,
                           unsigned(sample_bytes(job.type)),
                           cluster };
        kernel.launch(dim3(divide_up<unsigned>(job.rows, rows * step) * step * cluster,
                           shape().batch),
                      fused_job<Real>{ job, tile, to, d_any_size });
    }

    void launch_two_passes(const filter_job& job, cuda::complex<float>* rows)
    {
        const unsigned batch = shape().batch;
        const int height = d_kernels[0].size();
        const int width = d_kernels[1].size();
        const unsigned groups =
            divide_up<unsigned>(job.rows, d_plan.rows * job.phases) * job.phases;
        d_kernels[0].launch(
            dim3(divide_up<unsigned>(width, d_plan.columns), groups, batch),
            first_pass_job{ job, width, rows });
        const unsigned tiles = divide_up(height, d_kernels[1].teams());
        d_kernels[1].launch(
            batch * job.rows * tiles,
            cuda::column_job{ rows, height, tiles, job.channels, 0, 0, 1 });
    }

    void launch_passes(const filter_job& job, const output_map<Real>& to)
    {
        const unsigned batch = shape().batch;
        const bool straight_out = goes_straight_out();
        if (d_kernels.empty()) {
            const unsigned groups =
                divide_up(job.rows, pass_rows * job.phases) * job.phases;
            cuda::launch(d_filter_pass,
                         d_work,
                         dim3(divide_up(groups * job.channels, pass_threads), batch),
                         pass_threads,
                         0,
                         job,
                         d_tile.data());
            if (straight_out) {
                d_library->exactly(d_tile.data(), to.ports, job.rows);
            } else {
                d_library->in_place(d_tile.data(), batch * job.rows);
            }
        } else if constexpr (std::is_same_v<Real, float>) {
            launch_two_passes(
                job, straight_out ? reinterpret_cast<point*>(to.ports) : d_tile.data());
        }
        if (straight_out) {
            return;
        }
        cuda::launch(pick_channels<Real>,
                     d_work,
                     dim3(divide_up(job.rows * to.width.value(), pass_threads), batch),
                     pass_threads,
                     0,
                     d_tile.data(),
                     job.rows,
                     job.channels,
                     to);
    }

    stream::queue& d_work;
    cuda::tile_fft d_any_size;
    gpu_plan d_plan;
    std::vector<cuda::fft_kernel> d_kernels;

    device_array<int> d_slots;
    device_array<Real> d_taps;

    void (*d_filter_pass)(filter_job, point*) = nullptr;
    std::size_t d_tile_rows = 0;
    device_array<point> d_tile;
    std::optional<cuda::library_fft> d_library;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    if (is_double(shape.input)) {
        return std::make_unique<cuda_engine<double>>(shape, work);
    }
    return std::make_unique<cuda_engine<float>>(shape, work);
}

} // namespace gr::gpudsp::pfb
