// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/launch.cuh"
#include "cuda/tile_fft.cuh"
#include "pfb/filter.cuh"
#include "pfb/output_map.cuh"

namespace gr::gpudsp::pfb {

/// Calls `action` with a null pointer to the chip_fft of this size, if there is one.
#pragma nv_exec_check_disable
template <typename Real, typename Action>
__host__ __device__ __forceinline__ bool with_chip_fft(int size, Action&& action)
{
    if constexpr (std::is_same_v<Real, float>) {
        switch (size) {
        case 64:
            return action(static_cast<cuda::chip_fft<64, 8>*>(nullptr)), true;
        case 128:
            return action(static_cast<cuda::chip_fft<128, 16>*>(nullptr)), true;
        case 256:
            return action(static_cast<cuda::chip_fft<256, 16>*>(nullptr)), true;
        case 512:
            return action(static_cast<cuda::chip_fft<512, 16>*>(nullptr)), true;
        case 1000:
            return action(static_cast<cuda::chip_fft<1000, 10>*>(nullptr)), true;
        case 1024:
            return action(static_cast<cuda::chip_fft<1024, 32>*>(nullptr)), true;
        case 2048:
            return action(static_cast<cuda::chip_fft<2048, 16>*>(nullptr)), true;
        case 4096:
            return action(static_cast<cuda::chip_fft<4096, 16>*>(nullptr)), true;
        }
    }
    return false;
}

/// The rows that a thread block keeps in shared memory. They are consecutive if the
/// tile has a group for every phase, and else all of one phase.
struct tiling {
    unsigned groups;
    cuda::divisor rows;
    cuda::divisor phases; ///< within the tile: the job's, or 1
    cuda::divisor step;   ///< from one of its rows to the next: 1, or the job's phases
    unsigned pitch;       ///< points from one of its rows to the next in shared memory
    unsigned lead;        ///< how many tiles ahead to prefetch; 0 for none
    unsigned sample_bytes;
};

/// With 128 registers each, these fill a multiprocessor.
constexpr unsigned most_fused_threads = 512;

/// Filter and transform with no row written to device memory in between. A thread block
/// owns one tile of one input port.
template <typename Real, typename Tap, int Rows>
class fused_tile
{
    using point = cuda::complex<Real>;

public:
    __device__ fused_tile(const filter_job& job, const tiling& tile)
        : d_job(job),
          d_tile(tile),
          d_rows(tile.rows.value()),
          d_first((blockIdx.x - blockIdx.x % tile.step) * d_rows +
                  blockIdx.x % tile.step),
          d_points(cuda::shared_memory<point>())
    {}

    /// Asks L2 for the samples of a tile that will start soon.
    __device__ __forceinline__ void prefetch() const
    {
        constexpr unsigned line_bytes = 128;
        const unsigned bytes = d_tile.sample_bytes;
        const unsigned span = d_rows * d_job.decimation;
        const unsigned ahead = blockIdx.x + d_tile.lead;
        if (d_tile.lead > 0 && (ahead + 1) * d_rows < d_job.rows) {
            const std::byte* start = d_job.samples + blockIdx.y * d_job.port_stride +
                                     std::size_t(d_job.newest + ahead * span) * bytes;
#pragma unroll 1
            for (unsigned at = threadIdx.x * line_bytes; at < span * bytes;
                 at += blockDim.x * line_bytes) {
                asm volatile("prefetch.global.L2 [%0];" ::"l"(start + at));
            }
        }
    }

    __device__ __forceinline__ void filter() const
    {
        const unsigned channels = d_job.channels;
        const unsigned drift = d_job.decimation;
        const unsigned stride = d_tile.phases.value() * d_tile.pitch;
        cuda::for_each_cell(
            d_tile.groups, d_job.columns, [&](unsigned group, int branch) {
                const unsigned phase = group % d_tile.phases;
                const unsigned index = (group - phase) * Rows + phase;
                const branch_group<Real, Tap, Rows> sums(
                    d_job, blockIdx.y, row(index), branch, d_job.length);
                unsigned column = d_job.column_of(row(index), branch);
                point* first = d_points + index * d_tile.pitch;
                if (d_job.slides) {
#pragma unroll
                    for (int r = 0; r < Rows; ++r) {
                        first[column + r * stride] = sums[r];
                    }
                    return;
                }
#pragma unroll
                for (int r = 0; r < Rows; ++r) {
                    first[column + r * stride] = sums[r];
                    column = min(column + drift, column + drift - channels);
                }
            });
        __syncthreads();
    }

    /// A team takes a row at a time, and trades points within that row's own memory.
    template <typename Fft>
    __device__ __forceinline__ void transform(const point* twiddles,
                                              const output_map<Real>& to) const
    {
        const unsigned lane = threadIdx.x % Fft::threads;
        for (unsigned index = threadIdx.x / Fft::threads; index < d_rows;
             index += blockDim.x / Fft::threads) {
            point* columns = d_points + index * Fft::shared_slots;
            point points[Fft::points];
#pragma unroll
            for (int i = 0; i < Fft::points; ++i) {
                points[i] = columns[lane + i * Fft::threads];
            }
            Fft(twiddles, columns, lane)(points);
            if (!to.whole_rows) {
                Fft::synchronise();
                store<Fft>(points, columns + lane);
            } else if (row(index) < d_job.rows) {
                store<Fft>(points, to.at(blockIdx.y, row(index), lane));
            }
        }
    }

    /// Neighbouring threads write neighbouring addresses, in either kind of output.
    __device__ __forceinline__ void deliver(const output_map<Real>& to) const
    {
        const unsigned left = max(d_job.rows - int(d_first), 0);
        const unsigned rows = min(d_rows, (left + d_tile.step.value() - 1) / d_tile.step);
        if (to.streams) {
            cuda::for_each_cell(
                to.width.value(), d_tile.rows, [&](unsigned entry, unsigned index) {
                    if (index < rows) {
                        *to.at(blockIdx.y, row(index), entry) =
                            d_points[index * d_tile.pitch + __ldg(to.slots + entry)];
                    }
                });
            return;
        }
        // A thread keeps to one channel, so it looks up one slot.
        const unsigned lines = max(blockDim.x / to.width, 1U);
        const std::size_t stride =
            std::size_t(lines * d_tile.step.value()) * to.width.value();
        cuda::for_each_cell(lines, to.width, [&](unsigned index, unsigned entry) {
            const point* from = d_points + __ldg(to.slots + entry);
            point* out = to.at(blockIdx.y, row(index), entry);
#pragma unroll 4
            for (; index < rows; index += lines, out += stride) {
                *out = from[index * d_tile.pitch];
            }
        });
    }

private:
    __device__ int row(unsigned index) const
    {
        return d_first + index * d_tile.step.value();
    }

    template <typename Fft>
    __device__ __forceinline__ static void store(const point (&points)[Fft::points],
                                                 point* to)
    {
#pragma unroll
        for (int i = 0; i < Fft::points; ++i) {
            to[i * Fft::threads] = points[i];
        }
    }

    const filter_job& d_job;
    const tiling& d_tile;
    unsigned d_rows;
    unsigned d_first;
    point* d_points;
};

template <typename Real, typename Tap, int Rows>
__global__ __launch_bounds__(most_fused_threads) void fused_channelizer(
    filter_job job,
    tiling shape,
    const __grid_constant__ cuda::tile_fft any_size,
    const cuda::complex<Real>* __restrict__ twiddles,
    output_map<Real> to)
{
    const fused_tile<Real, Tap, Rows> tile(job, shape);
    tile.prefetch();
    tile.filter();
    const bool fixed_size = with_chip_fft<Real>(job.channels, [&](auto* fft) {
        tile.template transform<pointee<decltype(fft)>>(twiddles, to);
    });
    if (!fixed_size) {
        any_size(cuda::shared_memory<cuda::complex<Real>>(), shape.rows, twiddles);
    } else if (to.whole_rows) {
        return;
    } else {
        __syncthreads();
    }
    tile.deliver(to);
}

} // namespace gr::gpudsp::pfb
