// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chirp_fft.cuh"
#include "psd/accumulator.cuh"
#include "psd/mean_remover.cuh"
#include "psd/segments.cuh"

// The PSD's kernels that have a transform inside them.
namespace gr::gpudsp::psd {

using point = cuda::complex<float>;

/// Calls `body(task, wanted)` for a team's share of `tasks`. Teams of a thread block keep
/// step, so one with nothing left to do repeats the last task, unwanted.
template <typename Fft, typename Body>
__device__ __forceinline__ void for_each_task(unsigned tasks, cuda::member me, Body&& body)
{
    for (unsigned first = blockIdx.x * Fft::teams; first < tasks; first += gridDim.x * Fft::teams) {
        body(min(first + me.team, tasks - 1), first + me.team < tasks);
    }
}

/// Transforms the segments of a run, which `load(segment, points)` gives, and adds them up.
template <typename Fft, typename Accumulator, typename Load>
__device__ __forceinline__ void sum_run(const segment_run& run,
                                        int longest_run,
                                        cuda::member me,
                                        const point* tables,
                                        Accumulator (&totals)[Fft::outputs::count],
                                        Load&& load)
{
    constexpr bool keeps_step = Fft::teams > 1 && !Fft::within_warp;
    const int end = keeps_step ? run.first + longest_run : run.end;
#ifdef X_AHEAD
    point next[Fft::inputs::count];
    load(run.first, next);
#endif
#pragma unroll 1
    for (int segment = run.first; segment < end; ++segment) {
        point points[Fft::inputs::count];
        point bins[Fft::outputs::count];
#ifdef X_AHEAD
#pragma unroll
        for (int i = 0; i < Fft::inputs::count; ++i) points[i] = next[i];
        load(points);
        if (segment + 1 < run.end) load(segment + 1, next);
#else
        load(keeps_step ? min(segment, run.end - 1) : segment, points);
        load(points);
#endif
        Fft::run(points, bins, tables, me, me);
        if (!keeps_step || segment < run.end) {
#pragma unroll
            for (int i = 0; i < Fft::outputs::count; ++i) {
                totals[i].add(bins[i]);
            }
        }
    }
}

template <typename A, typename B>
struct both : A, B { using A::operator(); using B::operator(); };
template <typename A, typename B>
__device__ both<A, B> overload(A a, B b) { return { a, b }; }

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

/// Welch's method with no spectrum written to device memory. A team owns a run of
/// segments at a time, and each thread the same few points, and bins, of every segment.
template <typename Fft, typename Accumulator, detrending Way, int Type>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void fused_welch(
    welch_job job, const point* __restrict__ tables)
{
    const auto me = cuda::member::along<Fft>();
    const auto at = Fft::points_of(me);
    for_each_task<Fft>(job.to.plan.runs(), me, [&](unsigned index, bool wanted) {
        const segment_run run = job.to.plan.run(index);
        const segment_source in = job.in.in_row_of(run.first);
        Accumulator totals[Fft::outputs::count];
        sum_run<Fft>(run, job.to.plan.longest(), me, tables, totals, overload([&](int segment, auto& points) {
            if constexpr (Way == detrending::from_pass) {
                in.load_detrended<Type>(segment, at, points);
            } else {
                in.load<Type>(segment, at, Fft::overhangs || in.nperseg < Fft::size, points);
            }
#ifdef X_PREFETCH
            if (segment + X_PREFETCH < run.end) in.prefetch(segment + X_PREFETCH, me.lane, Fft::threads);
#endif
        }, [&](auto& points) {
            if constexpr (Way == detrending::own_mean) {
                mean_remover<Fft>::run(points, in.nperseg, me.lane, cuda::shared_memory<point>() + Fft::teams * Fft::pitch);
            }
            in.taper(at, points);
        }));
        if (wanted) {
            job.to.deliver(index, run, Fft::bins_of(me), totals);
        }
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

/// The first step for a large size. A segment is a matrix, `width` wide, and a team windows
/// and transforms one column. Row s of the result is the input of slice s.
template <typename Fft, int Type>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void window_columns(
    columns_job job, const point* __restrict__ tables)
{
    const auto me = cuda::member::across<Fft>();
    const int column = blockIdx.x * Fft::teams + me.team;
    const unsigned segment = blockIdx.y;

    point points[Fft::inputs::count];
    point bins[Fft::outputs::count];
    job.in.load_windowed<Type>(segment, Fft::points_of(me).down(min(column, job.width - 1), job.width), points);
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

/// The second step. A team owns one slice of a run: it turns each row down by the slice's
/// first bin, transforms it and sums.
template <typename Fft, typename Accumulator>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void sum_slices(
    slices_job job, const point* __restrict__ tables)
{
    const auto me = cuda::member::along<Fft>();
    const auto at = Fft::points_of(me);
    const cuda::divisor& slices = job.to.slices.count;
    for_each_task<Fft>(job.to.plan.runs() * slices.value(), me, [&](unsigned task, bool wanted) {
        const unsigned index = task / slices;
        const int slice = task % slices;
        const segment_run run = job.to.plan.run(index);
        const point* rows = job.from.points + slice * job.from.slice_pitch;
        point roots[Fft::inputs::count];
        job.roots.fill(roots, at, slice);
        Accumulator totals[Fft::outputs::count];
        sum_run<Fft>(run, job.to.plan.longest(), me, tables, totals, overload([&](int segment, auto& points) {
#pragma unroll
            for (int i = 0; i < at.count; ++i) {
                points[i] = *at.in(rows + segment * job.from.segment_pitch, i);
            }
#ifdef X_PREFETCH
            if (segment + 1 < run.end) cuda::prefetch(rows + (segment + 1) * job.from.segment_pitch, Fft::size * 8, me.lane, Fft::threads);
#endif
        }, [&](auto& points) {
#pragma unroll
            for (int i = 0; i < at.count; ++i) {
                points[i] = points[i] * roots[i];
            }
        }));
        if (wanted) {
            job.to.deliver(index, run, Fft::bins_of(me), totals, slice, slices.value());
        }
    });
}

} // namespace gr::gpudsp::psd
