// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/transform.cuh"
#include "psd/accumulator.cuh"
#include "psd/mean_remover.cuh"
#include "psd/segments.cuh"

// The PSD's kernels that have a transform inside them.
namespace gr::gpudsp::psd {

using point = cuda::complex<float>;

/// Transforms a run of segments, and delivers their totals. A team owns one run, or one
/// slice of a run, and each thread the same few points, and bins, of every segment.
/// `start(run, slice)` returns what loads a segment: `load(segment, comb, points)`.
template <typename Fft, typename Accumulator, bool Sliced, typename Start>
__device__ __forceinline__ void
sum_run(const destination& to, const point* tables, Start&& start)
{
    // Teams that synchronise together keep step. One with less to do repeats itself.
    constexpr bool keeps_step = Fft::teams > 1 && Fft::threads != planner::warp_threads;
    const auto me = cuda::member::along<Fft>();
    const unsigned slices = Sliced ? to.slices.count.value() : 1;
    const unsigned wanted = blockIdx.x * Fft::teams + me.team;
    const unsigned task =
        Fft::teams > 1 ? min(wanted, to.plan.runs() * slices - 1) : wanted;
    const unsigned index = Sliced ? task / to.slices.count : task;
    const int slice = task - index * slices;
    const segment_run run = to.plan.run(index);
    const auto load = start(run, slice);

    Accumulator totals[Fft::outputs::count];
    const int end = keeps_step ? run.first + to.plan.longest() : run.end;
#pragma unroll 1
    for (int segment = run.first; segment < end; ++segment) {
        cuda::transform<Fft>(
            me,
            tables,
            [&](const auto& at, auto& points) {
                load(keeps_step ? min(segment, run.end - 1) : segment, at, points);
            },
            [&](int i, point bin) {
                if (!keeps_step || segment < run.end) {
                    totals[i].add(bin);
                }
            });
        if constexpr (Fft::in_place) {
            __syncthreads();
        }
    }
    if (task == wanted) {
        to.deliver(index, to.plan.run(index), Fft::bins_of(me), totals, slice, slices);
    }
}

/// Each way has its own kernel, as the plain one has no registers to spare.
enum class detrending {
    none,
    own_mean,  ///< by mean_remover
    from_pass, ///< by the trends that a pass before it has found
};

struct welch_job {
    segment_source in;
    destination to;
};

/// Welch's method with no spectrum written to device memory.
template <typename Fft, typename Accumulator, detrending Way, int Type, bool MayPad>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void fused_welch(
    welch_job job, const point* __restrict__ tables)
{
    const int lane = cuda::member::along<Fft>().lane;
    sum_run<Fft, Accumulator, false>(
        job.to, tables, [&](const segment_run& run, int /*slice*/) {
            return [lane, end = run.end, in = job.in.in_row_of(run.first)](
                       int segment, const auto& at, auto& points) {
                if constexpr (Way == detrending::from_pass) {
                    in.template load_detrended<Type>(segment, at, points);
                } else {
                    const bool padded = MayPad && in.nperseg < Fft::size;
                    in.template load<Type>(segment, at, padded || Fft::overhangs, points);
                }
                if (segment + 1 < end && (!Fft::in_place || at.first[0] == lane)) {
                    in.template prefetch<Fft>(segment + 1, lane);
                }
                if constexpr (Way == detrending::own_mean) {
                    mean_remover<Fft>::run(points,
                                           in.nperseg,
                                           lane,
                                           cuda::shared_memory<point>() +
                                               Fft::teams * Fft::pitch);
                }
                in.taper(at, points);
            };
        });
}

/// Rows of points in device memory, one for each slice of each segment. The slices of a
/// padded segment all have the same row.
struct slice_rows {
    point* points;
    unsigned segment_pitch;
    unsigned slice_pitch;
};

struct columns_job {
    segment_source in;
    int width;
    slice_rows to;
};

/// The first step for a large size. A segment is a matrix, `width` wide, and a team
/// windows and transforms one column. Row s of the result is the input of slice s.
template <typename Fft, int Type>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void window_columns(
    columns_job job, const point* __restrict__ tables)
{
    const auto me = cuda::member::across<Fft>();
    const int column = blockIdx.x * Fft::teams + me.team;
    const unsigned segment = blockIdx.y;

    point points[Fft::inputs::count];
    point bins[Fft::outputs::count];
    job.in.load_windowed<Type>(
        segment, Fft::points_of(me).down(min(column, job.width - 1), job.width), points);
    Fft::run(points, bins, tables, me, me);
    const auto at = Fft::bins_of(me).down(column, job.to.slice_pitch);
#pragma unroll
    for (int i = 0; i < at.count; ++i) {
        if (column < job.width && at.owns(i)) {
            *at.in(job.to.points + segment * job.to.segment_pitch, i) = bins[i];
        }
    }
}

struct slices_job {
    slice_rows from;
    cuda::unit_roots roots; ///< for the whole transform's size
    destination to;
};

/// The second step. Each row is turned down by its slice's first bin, and transformed.
template <typename Fft, typename Accumulator>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void sum_slices(
    slices_job job, const point* __restrict__ tables)
{
    point roots[Fft::inputs::count];
    sum_run<Fft, Accumulator, true>(
        job.to, tables, [&](const segment_run& /*run*/, int slice) {
            job.roots.fill(roots, Fft::points_of(cuda::member::along<Fft>()), slice);
            return [&, rows = job.from.points + slice * job.from.slice_pitch](
                       int segment, const auto& at, auto& points) {
#pragma unroll
                for (int i = 0; i < Fft::inputs::count; ++i) {
                    points[i] =
                        *at.in(rows + segment * job.from.segment_pitch, i) * roots[i];
                }
            };
        });
}

} // namespace gr::gpudsp::psd
