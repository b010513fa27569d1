// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/column_pass.cuh"
#include "ddc/blocks.h"

// The tuner's transforms, with conversion inside the forward one, and the filter and the
// mixer inside each inverse one. That is a forward one between two conjugations.
namespace gr::gpudsp::ddc {

using point = cuda::complex<float>;

struct forward_job {
    block_run run;
    sample_type type;
    point* spectra;
    cuda::first_columns columns;

    /// A block's points at the places of a comb.
    template <int Type, typename Comb>
    __device__ __forceinline__ void
    load(int block, const Comb& at, point (&points)[Comb::count]) const
    {
        const int first = run.first_sample(block);
        const unsigned count = run.end_sample(block) - first;
        cuda::with_samples<Type>(type, run.samples, [&](auto* samples) {
            samples += run.origin_of(block);
#pragma unroll
            for (int i = 0; i < Comb::count; ++i) {
                points[i] = unsigned(at[i] - first) < count
                                ? cuda::load<float>(at.in(samples, i))
                                : point{};
            }
        });
    }
};

/// The first pass of the blocks' transforms; see column_pass.cuh.
template <typename Fft, int Type>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void first_pass(
    forward_job job, const point* __restrict__ twiddles)
{
    const int block = blockIdx.x / job.columns.tiles;
    job.columns.run<Fft>(
        blockIdx.x % job.columns.tiles,
        twiddles,
        job.spectra + std::size_t(block) * job.run.cut.size,
        [&](const auto& from, auto& points) { job.load<Type>(block, from, points); });
}

struct inverse_job {
    block_run run;
    const point* spectra;
    cuda::divisor size;
    const tuning* tunings;
    const float* gains;
    int channels;
    cuda::divisor tiles; ///< thread blocks across the channels

    /// The conjugates of a channel's filtered bins, at the places of a comb.
    template <typename Comb>
    __device__ __forceinline__ void gather(int block,
                                           const block_place& place,
                                           int channel,
                                           const Comb& at,
                                           point (&points)[Comb::count]) const
    {
        const point* spectrum = spectra + std::size_t(block) * run.cut.size;
        const float* own_gains = gains + channel * run.cut.bins;
        const unsigned lowest = tunings[channel].lowest_bin;
        const float turns = place.advance / float(run.cut.bins);
#pragma unroll
        for (int i = 0; i < Comb::count; ++i) {
            points[i] = spectrum[(lowest + at[i]) % size] * __ldg(at.in(own_gains, i));
        }
#pragma unroll
        for (int i = 0; i < Comb::count; ++i) {
            const phasor ramp = place.ramp(at[i], turns);
            points[i] = conjugate(points[i] * point{ ramp.re, ramp.im });
        }
    }

    /// Puts out those of a channel's transformed points that the block keeps.
    template <typename Comb>
    __device__ __forceinline__ void deliver(const block_place& place,
                                            int channel,
                                            const Comb& at,
                                            const point (&points)[Comb::count]) const
    {
        const tuning own = tunings[channel];
        const std::uint64_t phase = place.phase_of(own);
        point* out = static_cast<point*>(run.out) + channel * run.channel_step +
                     place.first_row * run.row_step;
#pragma unroll
        for (int i = 0; i < Comb::count; ++i) {
            const unsigned row = at[i] - place.skipped;
            if (at.owns(i) && row < place.rows) {
                const phasor mixer =
                    at_phase((phase - unsigned(at[i]) * own.output_step) >> 32);
                out[row * unsigned(run.row_step)] =
                    conjugate(points[i]) * point{ mixer.re, mixer.im };
            }
        }
    }
};

/// A team owns one channel of one block, and a thread block neighbouring channels.
/// Neighbouring threads read neighbouring bins, and write neighbouring outputs: so for
/// vectors they change places before the last stage.
template <typename Fft>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void tune_channels(
    inverse_job job, const point* __restrict__ twiddles)
{
    static_assert(Fft::stages > 1, "threads change places in a trade");
    const int block = blockIdx.x / job.tiles;
    const int first = blockIdx.x % job.tiles * Fft::teams;
    const auto reader = cuda::member::along<Fft>();
    const auto writer = job.run.row_step == 1 ? reader : cuda::member::across<Fft>();
    const block_place place = job.run.place_of(block);

    point bins[Fft::inputs::count];
    point points[Fft::outputs::count];
    job.gather(block,
               place,
               min(first + reader.team, job.channels - 1),
               Fft::points_of(reader),
               bins);
    Fft::run(bins, points, twiddles, reader, writer);
    if (first + writer.team < job.channels) {
        job.deliver(place, first + writer.team, Fft::bins_of(writer), points);
    }
}

} // namespace gr::gpudsp::ddc
