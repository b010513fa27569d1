// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/tile_fft.cuh"
#include "pfb/filter.cuh"
#include "pfb/output_map.cuh"
#include "pfb/rows.cuh"

// The channelizer's kernels that have a transform inside them.
namespace gr::gpudsp::pfb {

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
    /// Thread blocks that share one group. Each filters some branches for all its rows,
    /// and then transforms some rows: `rows` of them.
    cuda::divisor cluster;
};

/// With 128 registers each, these fill a multiprocessor.
constexpr unsigned most_fused_threads = 512;

/// Filter and transform with no row written to device memory in between. A thread block
/// owns one tile of one input port.
template <typename Real>
class fused_tile
{
    using point = cuda::complex<Real>;

public:
    __device__ fused_tile(const filter_job& job, const tiling& tile)
        : d_job(job),
          d_tile(tile),
          d_rows(tile.rows.value()),
          d_rank(blockIdx.x % tile.cluster),
          d_first(first_row(blockIdx.x / tile.cluster)),
          d_points(cuda::shared_memory<point>())
    {}

    /// Asks L2 for the samples of a tile that will start soon.
    __device__ __forceinline__ void prefetch() const
    {
        const unsigned bytes = d_tile.sample_bytes;
        const unsigned span = d_rows * d_job.decimation;
        const unsigned ahead = blockIdx.x + d_tile.lead;
        if (d_tile.lead > 0 && (ahead + 1) * d_rows < d_job.rows) {
            cuda::prefetch(d_job.samples + blockIdx.y * d_job.port_stride +
                               std::size_t(d_job.newest + ahead * span) * bytes,
                           span * bytes,
                           threadIdx.x,
                           blockDim.x);
        }
    }

    template <typename Tap, int Rows, int Type>
    __device__ __forceinline__ void filter() const
    {
        const unsigned stride = d_tile.phases.value() * d_tile.pitch;
        const unsigned cluster = d_tile.cluster.value();
        if (cluster > 1) {
            cuda::synchronise_cluster(); // all must have started
        }
#pragma unroll 1
        for (unsigned cell = d_rank * blockDim.x + threadIdx.x;
             cell < d_tile.groups * d_job.channels;
             cell += cluster * blockDim.x) {
            const unsigned group = cell / d_job.columns;
            const int branch = cell % d_job.columns;
            const unsigned phase = group % d_tile.phases;
            const unsigned index = (group - phase) * Rows + phase;
            const int first_row = row(index - d_rank * d_rows);
            const branch_group<Real, Tap, Rows, Type> sums(
                d_job, blockIdx.y, first_row, branch, 0, d_job.length);
            point* first = d_points + index * d_tile.pitch;
            if (cluster > 1) {
#pragma unroll
                for (unsigned r = 0; r < Rows; ++r) {
                    point* own = first + r % d_tile.rows * stride +
                                 sums.column_of(d_job, first_row, branch, r);
                    *cuda::in_block_of_cluster(own, r / d_tile.rows) = sums[r];
                }
            } else if (d_job.slides) {
                first += d_job.column_of(first_row, branch);
#pragma unroll
                for (int r = 0; r < Rows; ++r) {
                    first[r * stride] = sums[r];
                }
            } else {
#pragma unroll
                for (int r = 0; r < Rows; ++r) {
                    first[sums.column_of(d_job, first_row, branch, r) + r * stride] =
                        sums[r];
                }
            }
        }
        if (cluster > 1) {
            cuda::synchronise_cluster();
        } else {
            __syncthreads();
        }
    }

    /// Returns whether the bins are still in the tile. Whole rows go straight out, unless
    /// a team is too small to write whole sectors.
    template <typename Fft>
    __device__ __forceinline__ bool transform(const point* tables,
                                              const output_map<Real>& to) const
    {
        const bool direct = to.whole_rows && Fft::threads >= 4;
        transform_rows<Fft>(d_rows, tables, [&](cuda::member me, const auto& bins) {
            if (!direct) {
                Fft::synchronise();
                store<Fft>(bins, me, d_points + me.team * Fft::pitch);
            } else if (row(me.team) < d_job.rows) {
                store<Fft>(bins, me, to.at(blockIdx.y, row(me.team), 0));
            }
        });
        if (!direct) {
            __syncthreads();
        }
        return !direct;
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
    __device__ unsigned first_row(unsigned tile) const
    {
        const unsigned phase = tile % d_tile.step;
        return ((tile - phase) * d_tile.cluster.value() + d_rank * d_tile.step.value()) *
                   d_rows +
               phase;
    }

    __device__ int row(unsigned index) const
    {
        return d_first + index * d_tile.step.value();
    }

    const filter_job& d_job;
    const tiling& d_tile;
    unsigned d_rows;
    unsigned d_rank;
    unsigned d_first;
    point* d_points;
};

template <typename Real>
struct fused_job {
    filter_job filter;
    tiling tile;
    output_map<Real> to;
    cuda::tile_fft any_size;
};

/// The filter is most of a kernel's code, so one that is built in has several transforms,
/// and takes that of the job's size. If it has none, it takes tile_fft.
template <typename Real, typename Tap, int Rows, int Type, typename... Ffts>
__global__ __launch_bounds__(most_fused_threads, 1) void fused_channelizer(
    const __grid_constant__ fused_job<Real> job,
    const cuda::complex<Real>* __restrict__ tables)
{
    const fused_tile<Real> tile(job.filter, job.tile);
    tile.prefetch();
    tile.template filter<Tap, Rows, Type>();
    bool in_tile = true;
    const bool found =
        ((job.filter.channels == Ffts::size &&
          (in_tile = tile.template transform<Ffts>(tables, job.to), true)) ||
         ...);
    if (Type == cuda::any_type && !found) {
        job.any_size(cuda::shared_memory<cuda::complex<Real>>(), job.tile.rows, tables);
    }
    if (in_tile) {
        tile.deliver(job.to);
    }
}

struct first_pass_job {
    filter_job filter;
    int width;
    cuda::complex<float>* rows; ///< [input port][row][column]
};

/// The filter, and the first pass of a transform too large for the chip; see
/// column_pass.cuh. A row is a matrix, `width` wide, and a thread block owns a few
/// neighbouring columns (x) of one group (y) of rows, which must slide.
template <typename Fft, typename Tap, int Rows, int Columns, int Type>
__global__ __launch_bounds__(most_fused_threads, 1) void filter_columns(
    first_pass_job job, const cuda::complex<float>* __restrict__ twiddles)
{
    const filter_job& filter = job.filter;
    const int phase = blockIdx.y % filter.phases;
    const int row = (blockIdx.y - phase) * Rows + phase;
    const int first_column = blockIdx.x * Columns;
    if (row >= filter.rows) {
        return;
    }
#pragma unroll 1
    for (unsigned cell = threadIdx.x; cell < Fft::size * Columns; cell += blockDim.x) {
        const int across = cell % Columns;
        const int down = cell / Columns;
        // column_of() is its own inverse.
        const int branch = filter.column_of(
            row, down * job.width + min(first_column + across, job.width - 1));
        const branch_group<float, Tap, Rows, Type> sums(
            filter, blockIdx.z, row, branch, 0, filter.length);
        auto* first = cuda::shared_memory<cuda::complex<float>>() + across * Fft::pitch;
#pragma unroll
        for (int r = 0; r < Rows; ++r) {
            first[r * Columns * Fft::pitch + down] = sums[r];
        }
    }
    __syncthreads();
    transform_rows<Fft>(Rows * Columns, twiddles, [&](cuda::member me, const auto& bins) {
        const int own_row = row + me.team / Columns * filter.phases;
        const int column = first_column + me.team % Columns;
        if (own_row < filter.rows && column < job.width) {
            store<Fft>(bins,
                       me,
                       job.rows +
                           (std::size_t(blockIdx.z) * filter.rows + own_row) *
                               filter.channels +
                           column * Fft::size);
        }
    });
}

} // namespace gr::gpudsp::pfb
