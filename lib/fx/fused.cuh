// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "fx/destination.cuh"
#include "fx/frames.cuh"
#include "fx/products.h"
#include "fx/tiling.h"
#include "pfb/rows.cuh"

// The spectrometer with no spectrum written to device memory.
namespace gr::gpudsp::fx {

struct fused_job {
    frame_source in;
    destination to;
    unsigned runs; ///< of a group
};

/// A group owns consecutive runs of one set of inputs, which is the grid's y. Its rows in
/// shared memory are [input][frame][column]. A thread filters a few columns of all rows,
/// and sums the same few bins of every frame.
template <typename Fft, typename Products, int Type, int... Tiling>
class fused_group
{
    static constexpr tiling tile{ Tiling... };
    static constexpr int lanes = tile.lanes;
    static constexpr int groups = tile.groups;
    static constexpr int frames = tile.frames;
    static constexpr int cluster = tile.cluster;
    static constexpr int own = tile.own(Products::inputs);
    static constexpr int rows = tile.rows(Products::inputs);
    static constexpr int bins = tile.bins(Fft::size);

public:
    __device__ explicit fused_group(const fused_job& job) : d_job(job) {}

    __device__ __forceinline__ void run(const point* tables)
    {
        const psd::run_plan& plan = d_job.to.plan;
        d_run = (blockIdx.x / cluster * groups + group()) * d_job.runs;
        int first = 0;
        int end = 0;
        if (d_run < plan.runs()) {
            first = plan.run(d_run).first;
            d_run_end = plan.run(d_run).end;
            end = plan.run(min(d_run + d_job.runs, plan.runs()) - 1).end;
        }
        // Groups keep step. One with less to do leaves its rows as they are.
        const int stop = groups > 1 ? first + d_job.runs * plan.longest() : end;
#pragma unroll 1
        for (; first < stop; first += frames) {
            if (first < end) {
                filter(first);
                prefetch(first + frames, min(end - first - frames, frames));
            }
            __syncthreads();
            transform(tables);
            synchronise();
            sum(first, min(end - first, frames));
            synchronise();
        }
    }

private:
    __device__ static int group() { return groups == 1 ? 0 : threadIdx.x / lanes; }
    __device__ static int lane() { return threadIdx.x % lanes; }
    __device__ static int rank() { return blockIdx.x % cluster; }

    /// A cluster's last blocks may have fewer inputs than the rest, or none.
    __device__ static int inputs()
    {
        return own * cluster == Products::inputs
                   ? own
                   : bounded(Products::inputs - rank() * own, 0, int(own));
    }
    __device__ static int first_input()
    {
        return blockIdx.y * Products::inputs + rank() * own;
    }

    __device__ static point* row(int input, int frame)
    {
        return cuda::shared_memory<point>() +
               ((group() * own + input) * frames + frame) * Fft::pitch;
    }

    __device__ static unsigned bin(int i)
    {
        return (i * cluster + rank()) * lanes + lane();
    }

    __device__ static void synchronise()
    {
        if constexpr (cluster > 1) {
            cuda::synchronise_cluster();
        } else {
            __syncthreads();
        }
    }

    __device__ __forceinline__ void filter(int first) const
    {
        d_job.in.visit<Type>(first_input(), [&](auto* start) {
#pragma unroll 1
            for (int branch = lane(); branch < Fft::size; branch += lanes) {
                d_job.in.filter<own, frames>(start,
                                             inputs(),
                                             Fft::size,
                                             first,
                                             branch,
                                             [&](int input, int frame, point sum) {
                                                 row(input, frame)[branch] = sum;
                                             });
            }
        });
    }

    __device__ __forceinline__ void prefetch(int first, int count) const
    {
#pragma unroll 1
        for (int input = 0; count > 0 && input < inputs(); ++input) {
            d_job.in.prefetch(first_input() + input, first, count, lane(), lanes);
        }
    }

    __device__ __forceinline__ static void transform(const point* tables)
    {
        pfb::transform_rows<Fft>(
            cluster > 1 ? inputs() * frames : rows,
            tables,
            [](cuda::member me, const auto& spectrum) {
                Fft::synchronise();
                pfb::store<Fft>(
                    spectrum, me, cuda::shared_memory<point>() + me.team * Fft::pitch);
            });
    }

    __device__ __forceinline__ void sum(int first, int count)
    {
#pragma unroll 1
        for (int frame = 0; frame < count; ++frame) {
#pragma unroll
            for (int i = 0; i < bins; ++i) {
                if (bin(i) < d_job.to.bins.value()) {
                    add(d_totals[i], frame, bin(i));
                }
            }
            if (first + frame + 1 == d_run_end) {
                end_run();
            }
        }
    }

    __device__ __forceinline__ static void add(float* totals, int frame, unsigned column)
    {
        point x[Products::inputs];
#pragma unroll
        for (int input = 0; input < Products::inputs; ++input) {
            point* cell = row(input % own, frame) + column;
            x[input] =
                cluster > 1 ? *cuda::in_block_of_cluster(cell, input / own) : *cell;
        }
        Products::add(totals, x);
    }

    __device__ __forceinline__ void end_run()
    {
        const destination& to = d_job.to;
        const psd::segment_run run = to.plan.run(d_run);
#pragma unroll
        for (int i = 0; i < bins; ++i) {
            if (bin(i) < to.bins.value()) {
                to.deliver(
                    d_run, run, blockIdx.y * Products::planes, bin(i), d_totals[i]);
            }
#pragma unroll
            for (float& total : d_totals[i]) {
                total = 0;
            }
        }
        d_run_end = to.plan.run(++d_run).end;
    }

    const fused_job& d_job;
    unsigned d_run = 0;
    int d_run_end = 0;
    float d_totals[bins][Products::planes] = {};
};

/// `Tiling` is the members of a tiling.
template <typename Fft, typename Products, int Type, int... Tiling>
__global__ __launch_bounds__(
    tiling{ Tiling... }.threads(),
    tiling{ Tiling... }.blocks) void fused_spectra(const __grid_constant__ fused_job job,
                                                   const point* __restrict__ tables)
{
    fused_group<Fft, Products, Type, Tiling...>(job).run(tables);
}

} // namespace gr::gpudsp::fx
