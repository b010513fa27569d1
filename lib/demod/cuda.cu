// SPDX-License-Identifier: GPL-3.0-or-later
// The demodulator on a GPU. Samples lie in rows of all channels, so neighbouring threads
// take neighbouring channels, and then the next stretch of time. Only a squelch's few
// steps run in order.

#include "cuda/divisor.cuh"
#include "cuda/launch.cuh"
#include "demod/engine.h"
#include "demod/squelch.h"

namespace gr::gpudsp::demod {
namespace {

using stream::device_array;

constexpr std::size_t batch_points = 1 << 23;
constexpr unsigned block_threads = 256;
constexpr unsigned frame_parts = 8;
constexpr unsigned frames_in_block = block_threads / frame_parts;
/// The samples or outputs of a thread.
constexpr int run_length = depth_step;

/// A thread's channel, and which of that channel's pieces it owns.
struct own_piece {
    int channel;
    int index;

    __device__ own_piece(const cuda::divisor& channels)
    {
        const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
        channel = thread % channels;
        index = thread / channels;
    }
};

/// A column of threads (y) owns one frame of a channel, and each of them a part.
__global__ __launch_bounds__(block_threads) void measure_frames(batch job,
                                                                cuda::divisor channels)
{
    __shared__ frame_sums parts[frame_parts][frames_in_block];
    const own_piece me(channels);
    const int frame = job.first_new_frame + me.index;
    frame_sums sums{};
    if (me.index < job.new_frames) {
        const channel_plan plan = job.plans[me.channel];
        const int start = job.start_of(frame);
        const int first = job.frame_samples * threadIdx.y / frame_parts;
        const int end = job.frame_samples * (threadIdx.y + 1) / frame_parts;
        const float step = 1 / float(job.frame_samples);
        phasor before = job.sample(start + first - 1, me.channel);
#pragma unroll 4
        for (int i = first; i < end; ++i) {
            const phasor x = job.sample(start + i, me.channel);
            sums.power += power_of(x);
            if (plan.needs_envelope()) {
                const float size = sqrtf(power_of(x));
                const float time = (float(i) + 0.5F) * step;
                sums.envelope += size;
                sums.first_moment += size * time;
                sums.second_moment += size * time * time;
            }
            if (plan.tone_step != 0) {
                const float turn = swing_of(before, x);
                const phasor reference =
                    at_phase((job.position + start + i) * plan.tone_step);
                sums.swing += turn;
                sums.product = sums.product + reference * turn;
                sums.reference = sums.reference + reference;
            }
            before = x;
        }
    }
    parts[threadIdx.y][threadIdx.x] = sums;
    __syncthreads();
    if (threadIdx.y == 0 && me.index < job.new_frames) {
        for (int part = 1; part < frame_parts; ++part) {
            const frame_sums more = parts[part][threadIdx.x];
            sums = { sums.power + more.power,
                     sums.envelope + more.envelope,
                     sums.first_moment + more.first_moment,
                     sums.second_moment + more.second_moment,
                     sums.swing + more.swing,
                     sums.product + more.product,
                     sums.reference + more.reference };
        }
        job.means[job.cell(frame, me.channel)] = frame_means::of(sums, job.frame_samples);
    }
}

__global__ void judge_frames(batch job, cuda::divisor channels)
{
    if (const own_piece me(channels); me.index < job.new_frames) {
        judge_frame(job, job.first_new_frame + me.index, me.channel);
    }
}

__global__ void follow_gates(batch job, cuda::divisor channels, gate_change* changes)
{
    if (const own_piece me(channels); me.index == 0) {
        follow_frames(job, me.channel, changes);
    }
}

/// Puts out a run of a channel's outputs, from `first` on.
__device__ __forceinline__ void
deliver(const batch& job, int channel, int first, const float (&audio)[run_length])
{
    float* out = job.out + channel * job.channel_step + first * job.row_step;
    const int count = min(job.outputs - first, run_length);
    unsigned muted = 0;
    if (job.mutes) {
        const int frame = job.frame_of_output(first);
        if (job.start_of(frame + 1) >= (first + count) * job.decimation) {
            muted = job.is_muted(frame, channel) ? ~0U : 0;
        } else {
            for (int i = 0; i < count; ++i) {
                muted |= unsigned(job.is_muted(job.frame_of_output(first + i), channel))
                         << i;
            }
        }
    }
#pragma unroll
    for (int i = 0; i < run_length; ++i) {
        if (i < count) {
            out[i * job.row_step] = (muted >> i & 1) != 0 ? 0 : audio[i];
        }
    }
}

/// The audio before its filters, in rows like the samples' from the filters' history on.
struct detected_planes {
    float* values;
    std::size_t plane_step;
};

/// A thread owns a run of one channel's samples. Where no channel has a filter, they are
/// the outputs.
template <bool Filtered>
__global__ __launch_bounds__(block_threads) void detect(batch job,
                                                        cuda::divisor channels,
                                                        detected_planes to)
{
    const own_piece me(channels);
    const int first = me.index * run_length - job.filter_history();
    const int last = job.outputs * job.decimation - 1;
    if (first > last) {
        return;
    }
    const channel_plan& plan = job.plans[me.channel];
    const detector kind = plan.kind;
    const bool is_levelled = plan.is_levelled;
    const int delay = is_levelled ? level_delay(job.frame_samples) : 0;
    phasor x[run_length + 1];
#pragma unroll
    for (int i = 0; i <= run_length; ++i) {
        x[i] = job.sample(min(first + i - 1, last) - delay, me.channel);
    }
    float re[run_length];
    float im[run_length] = {};
    if (kind == detector::frequency) {
#pragma unroll
        for (int i = 0; i < run_length; ++i) {
            re[i] = swing_of(x[i], x[i + 1]) * plan.gain;
        }
    } else {
#pragma unroll
        for (int i = 0; i < run_length; ++i) {
            const int n = min(first + i, last);
            const float gain =
                is_levelled ? level_line(job, job.frame_of(n), me.channel).gain(n) : 1;
            re[i] = kind == detector::envelope ? modulation_of(x[i + 1], gain)
                                               : x[i + 1].re * gain;
            im[i] = x[i + 1].im * gain;
        }
    }
    if constexpr (Filtered) {
        float* out =
            to.values + std::size_t(me.index) * run_length * job.channels + me.channel;
#pragma unroll
        for (int i = 0; i < run_length; ++i, out += job.channels) {
            out[0] = re[i];
            if (kind == detector::sideband) {
                out[to.plane_step] = im[i];
            }
        }
    } else {
        deliver(job, me.channel, first, re);
    }
}

/// A thread owns a run of one channel's outputs. For each row of taps it slides a window
/// over every decimation-th value, so a value and a tap are loaded once for the whole
/// run.
__global__ __launch_bounds__(block_threads) void filter(batch job,
                                                        cuda::divisor channels,
                                                        detected_planes from)
{
    const own_piece me(channels);
    const int first = me.index * run_length;
    if (first >= job.outputs) {
        return;
    }
    const channel_plan& plan = job.plans[me.channel];
    const int depth = plan.depth;
    const int step = job.decimation * job.channels;
    const float* oldest =
        from.values + std::size_t(first + job.depth - max(depth, 1)) * step + me.channel;
    const auto* taps = reinterpret_cast<const float4*>(job.taps + plan.first_tap);
    float sums[run_length];
#pragma unroll
    for (int i = 0; i < run_length; ++i) {
        sums[i] = depth == 0 ? oldest[i * step] : 0;
    }
    for (int plane = 0; depth > 0 && plane < plan.planes(); ++plane) {
        for (int phase = 0; phase < job.decimation; ++phase) {
            const float* values = oldest + plane * from.plane_step + phase * job.channels;
            float window[2 * run_length];
#pragma unroll
            for (int i = 0; i < run_length; ++i, values += step) {
                window[i] = __ldg(values);
            }
#pragma unroll 2
            for (int done = 0; done < depth; done += run_length, taps += 2) {
                const float4 low = __ldg(taps);
                const float4 high = __ldg(taps + 1);
                const float weights[run_length] = { low.x,  low.y,  low.z,  low.w,
                                                    high.x, high.y, high.z, high.w };
#pragma unroll
                for (int i = 0; i < run_length; ++i, values += step) {
                    window[run_length + i] = __ldg(values);
                }
#pragma unroll
                for (int i = 0; i < run_length; ++i) {
#pragma unroll
                    for (int k = 0; k < run_length; ++k) {
                        sums[i] += weights[k] * window[i + k];
                    }
                    window[i] = window[run_length + i];
                }
            }
        }
    }
    deliver(job, me.channel, first, sums);
}

class cuda_engine final : public engine
{
public:
    cuda_engine(const layout& s, stream::queue& work)
        : engine(s, batch_points / s.channels, work),
          d_work(work),
          d_changes(work, most_changes())
    {}

private:
    void prepare(const batch& job, int planes) override
    {
        // The last run of outputs reads, and does not use, up to two runs too far.
        const std::size_t rows = job.depth + most_outputs_at_once() + 2 * run_length;
        d_plane_step = job.depth == 0 ? 0 : rows * job.decimation * job.channels;
        if (planes * d_plane_step > d_detected_size) {
            d_detected = { d_work, planes * d_plane_step };
            d_detected_size = planes * d_plane_step;
        }
    }

    void compute(const batch& job, gate_change* changes) override
    {
        if (job.new_frames > 0) {
            launch(measure_frames, job, job.new_frames, { frames_in_block, frame_parts });
            launch(judge_frames, job, job.new_frames, 128);
            launch(follow_gates, job, 1, 32, d_changes.data());
        }
        const detected_planes planes{ d_detected.data(), d_plane_step };
        const int runs =
            divide_up(job.filter_history() + job.outputs * job.decimation, run_length);
        launch(job.depth == 0 ? detect<false> : detect<true>,
               job,
               runs,
               block_threads,
               planes);
        if (job.depth > 0) {
            launch(
                filter, job, divide_up(job.outputs, run_length), block_threads, planes);
        }
        if (job.new_frames > 0) {
            d_work.copy(changes,
                        d_changes.data(),
                        sizeof(gate_change) * job.new_frames * job.channels,
                        stream::direction::download);
        }
    }

    /// With a thread along x for each of every channel's `pieces`.
    template <typename Kernel, typename... More>
    void
    launch(Kernel kernel, const batch& job, unsigned pieces, dim3 threads, More... more)
    {
        cuda::launch(kernel,
                     d_work,
                     divide_up(pieces * job.channels, threads.x),
                     threads,
                     0,
                     job,
                     cuda::divisor(job.channels),
                     more...);
    }

    stream::queue& d_work;
    device_array<gate_change> d_changes;
    device_array<float> d_detected;
    std::size_t d_detected_size = 0;
    std::size_t d_plane_step = 0;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cuda_engine>(shape, work);
}

} // namespace gr::gpudsp::demod
