// SPDX-License-Identifier: GPL-3.0-or-later
// The channelizer on a GPU: the fused kernel where a tile of rows fits on chip, and
// otherwise a pass to filter, cuFFT, and a pass to pick the mapped channels.

#include "cuda/library_fft.h"
#include "pfb/engine.h"
#include "pfb/fused.cuh"
#include "pfb/passes.cuh"

#include <algorithm>
#include <numeric>
#include <optional>

namespace gr::gpudsp::pfb {
namespace {

using stream::device_array;

/// More rows in a group load each sample less often, but need more shared memory.
constexpr int tall_group = 12;
constexpr int low_group = 6;

template <typename Real>
class cuda_engine final : public engine
{
    using point = cuda::complex<Real>;

    struct fused_kernel {
        decltype(&fused_channelizer<Real, Real, low_group>) function;
        unsigned rows; ///< of a group
        unsigned groups;
        unsigned threads;
        unsigned lead;
    };

public:
    cuda_engine(const layout& s, stream::queue& work)
        : engine(s), d_work(work), d_any_size(int(s.channels)), d_slots(work, s.width)
    {
        d_fixed_size = with_chip_fft<Real>(int(s.channels), [&](auto* null) {
            using fft = pointee<decltype(null)>;
            d_pitch = fft::shared_slots;
            d_team = fft::threads;
            if constexpr (std::is_same_v<Real, float>) {
                d_twiddles = { work, fft::twiddle_table() };
            }
        });
        if (!d_fixed_size) {
            d_pitch = d_any_size.pitch();
            d_twiddles = { work, d_any_size.twiddle_table<Real>() };
        }
    }

private:
    void load_map() override
    {
        std::vector<int> slots = map();
        if (d_fused && !d_fixed_size) {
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
        if (filter.is_complex()) {
            choose_kernels<point>();
        } else {
            choose_kernels<Real>();
        }
        load_map();
    }

    template <typename Tap>
    void choose_kernels()
    {
        d_fused.reset();
        d_filter_pass = filter_rows<Real, Tap>;
        if (d_any_size.is_possible() && length() <= longest_sum * shape().channels) {
            if constexpr (sizeof(Tap) == sizeof(float)) {
                d_fused = fit<Tap, tall_group>();
            }
            d_fused = d_fused ? d_fused : fit<Tap, low_group>();
        }
        if (!d_fused && !d_library) {
            const layout& s = shape();
            const std::size_t row_bytes =
                s.batch * std::max(s.channels, s.width) * sizeof(point);
            d_tile_rows = std::max<std::size_t>(cuda::tile_bytes(d_work) / row_bytes, 1);
            d_tile = { d_work, s.batch * d_tile_rows * s.channels };
            d_library.emplace(d_work,
                              std::vector{ int(s.channels) },
                              is_double(s.input),
                              s.batch * d_tile_rows);
        }
    }

    /// Small tiles measured fastest: while one loads, others on the same multiprocessor
    /// transform. A tile that leaves no room for another takes all the threads.
    template <typename Tap, int Rows>
    std::optional<fused_kernel> fit()
    {
        constexpr unsigned fewest_threads = 64;
        const unsigned channels = shape().channels;
        fused_kernel kernel{ fused_channelizer<Real, Tap, Rows>, Rows };
        kernel.groups = std::max(2 * fewest_threads / channels, 1U);
        kernel.threads = std::clamp(round_up(channels / 4, fewest_threads),
                                    fewest_threads,
                                    most_fused_threads / 2);
        const std::size_t bytes = kernel.groups * Rows * d_pitch * sizeof(point);
        if (2 * bytes > cuda::limits_of(d_work).shared_bytes) {
            kernel.threads = most_fused_threads;
        }
        // Teams that span warps synchronise the block, so each needs as many rows.
        kernel.threads -= kernel.threads % d_team;
        while (d_team > 32 && Rows % (kernel.threads / d_team) != 0) {
            kernel.threads -= d_team;
        }
        const std::size_t resident =
            cuda::resident_blocks(kernel.function, d_work, kernel.threads, bytes);
        // Fetching further ahead, or for large tiles at all, measured slower.
        kernel.lead = channels <= 256 ? resident / 8 : 0;
        return resident > 0 ? std::optional(kernel) : std::nullopt;
    }

    std::size_t compute(const row_range& range) override
    {
        const layout& s = shape();
        const std::size_t rows = d_fused ? range.rows : std::min(range.rows, d_tile_rows);
        const std::size_t phases = s.channels / std::gcd(s.channels, s.decimation);
        const bool slides = phases == 1 || (phases * s.decimation < length() &&
                                            rows >= 4 * tall_group * phases);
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
        if (d_fused) {
            launch_fused(job, to);
        } else {
            launch_passes(job, to);
        }
        return rows;
    }

    void launch_fused(const filter_job& job, const output_map<Real>& to)
    {
        const unsigned phases = job.phases;
        const unsigned step = phases <= d_fused->groups ? 1 : phases;
        const unsigned groups = d_fused->groups - d_fused->groups % (phases / step);
        const unsigned rows = groups * d_fused->rows;
        const tiling tile{ groups,
                           rows,
                           phases / step,
                           step,
                           d_pitch,
                           d_fused->lead,
                           unsigned(sample_bytes(job.type)) };
        cuda::launch(
            d_fused->function,
            d_work,
            dim3(divide_up<unsigned>(job.rows, rows * step) * step, shape().batch),
            d_fused->threads,
            rows * d_pitch * sizeof(point),
            job,
            tile,
            d_any_size,
            d_twiddles.data(),
            to);
    }

    void launch_passes(const filter_job& job, const output_map<Real>& to)
    {
        const unsigned batch = shape().batch;
        const unsigned groups = divide_up(job.rows, pass_rows * job.phases) * job.phases;
        cuda::launch(d_filter_pass,
                     d_work,
                     dim3(divide_up(groups * job.channels, pass_threads), batch),
                     pass_threads,
                     0,
                     job,
                     d_tile.data());
        if (to.whole_rows && batch == 1) {
            d_library->exactly(d_tile.data(), to.ports, job.rows);
            return;
        }
        d_library->in_place(d_tile.data(), batch * job.rows);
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
    bool d_fixed_size = false;
    unsigned d_pitch = 0;
    unsigned d_team = 1;
    std::optional<fused_kernel> d_fused;

    device_array<int> d_slots;
    device_array<Real> d_taps;
    device_array<point> d_twiddles;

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
