// SPDX-License-Identifier: GPL-3.0-or-later
// The demodulator on the CPU. A batch is transposed first, so that every loop runs along
// one channel's time, however the channels' modes differ.

#include "demod/engine.h"
#include "demod/squelch.h"

#include <algorithm>
#include <cstring>

namespace gr::gpudsp::demod {
namespace {

constexpr int group_channels = 16; // fill a cache line of an output vector
constexpr int filtered_at_once = 32;

/// One channel's samples, from which sample 0 is some way in.
struct track {
    const float* re;
    const float* im;

    phasor operator[](int index) const { return { re[index], im[index] }; }
};

GPUDSP_ALSO_FOR("avx2")
frame_sums sum_frame(const batch& job, int start, const channel_plan& plan, track x)
{
    const int end = start + job.frame_samples;
    float power = 0;
#pragma omp simd reduction(+ : power)
    for (int n = start; n < end; ++n) {
        power += power_of(x[n]);
    }
    float envelope = 0;
    float first = 0;
    float second = 0;
    if (plan.needs_envelope()) {
        const float step = 1 / float(job.frame_samples);
#pragma omp simd reduction(+ : envelope, first, second)
        for (int n = start; n < end; ++n) {
            const float size = sqrtf(power_of(x[n]));
            const float time = (float(n - start) + 0.5F) * step;
            envelope += size;
            first += size * time;
            second += size * time * time;
        }
    }
    float swing = 0;
    float product_re = 0;
    float product_im = 0;
    float reference_re = 0;
    float reference_im = 0;
    if (const unsigned step = plan.tone_step, position = job.position; step != 0) {
#pragma omp simd reduction(+ : swing, product_re, product_im, reference_re, reference_im)
        for (int n = start; n < end; ++n) {
            const float turn = swing_of(x[n - 1], x[n]);
            const phasor reference = at_phase((position + n) * step);
            swing += turn;
            product_re += turn * reference.re;
            product_im += turn * reference.im;
            reference_re += reference.re;
            reference_im += reference.im;
        }
    }
    return { power,
             envelope,
             first,
             second,
             swing,
             { product_re, product_im },
             { reference_re, reference_im } };
}

/// The audio before its filter, from sample `first` to before `end`.
GPUDSP_ALSO_FOR("fma")
void detect(const batch& job,
            int channel,
            track x,
            int first,
            int end,
            float* __restrict re,
            float* __restrict im)
{
    const channel_plan plan = job.plans[channel];
    if (plan.kind == detector::frequency) {
        for (int n = first; n < end; ++n) {
            re[n - first] = swing_of(x[n - 1], x[n]) * plan.gain;
        }
        return;
    }
    if (!plan.is_levelled) {
        std::copy(x.re + first, x.re + end, re);
        std::copy(x.im + first, x.im + end, im);
        return;
    }
    const int delay = level_delay(job.frame_samples);
    for (int frame = job.frame_of(first); job.start_of(frame) < end; ++frame) {
        const level_line level(job, frame, channel);
        const int from = std::max(job.start_of(frame), first);
        const int to = std::min(job.start_of(frame + 1), end);
        if (plan.kind == detector::envelope) {
            for (int n = from; n < to; ++n) {
                re[n - first] = modulation_of(x[n - delay], level.gain(n));
            }
            continue;
        }
        for (int n = from; n < to; ++n) {
            re[n - first] = x.re[n - delay] * level.gain(n);
            im[n - first] = x.im[n - delay] * level.gain(n);
        }
    }
}

/// Adds a row of taps' share to the outputs, whose sums stay in registers. It works on
/// whole groups of them, and so may pass `outputs`.
GPUDSP_ALSO_FOR("fma")
void add_filtered(
    float* sums, int outputs, const float* values, const float* taps, int depth)
{
    using vector [[gnu::vector_size(32)]] = float;
    constexpr int lanes = sizeof(vector) / sizeof(float);
    constexpr int vectors = filtered_at_once / lanes;
    for (int first = 0; first < outputs; first += filtered_at_once) {
        vector totals[vectors] = {};
        for (int k = 0; k < depth; ++k) {
            GPUDSP_FULLY_UNROLL
            for (int i = 0; i < vectors; ++i) {
                vector some;
                std::memcpy(&some, values + first + k + i * lanes, sizeof(some));
                totals[i] += some * taps[k];
            }
        }
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < vectors; ++i) {
            vector sum;
            std::memcpy(&sum, sums + first + i * lanes, sizeof(sum));
            sum += totals[i];
            std::memcpy(sums + first + i * lanes, &sum, sizeof(sum));
        }
    }
}

/// Rows that are an odd number of cache lines apart do not compete for the cache's sets.
std::size_t pitch_for(std::size_t floats)
{
    return (divide_up<std::size_t>(floats, 16) | 1) * 16;
}

class cpu_engine final : public engine
{
public:
    cpu_engine(const layout& s, stream::queue& work)
        : engine(s, std::max(65536 / s.channels, 8 * s.frame_samples), work),
          d_audio_pitch(pitch_for(most_outputs_at_once() + filtered_at_once)),
          d_audio(std::min<std::size_t>(s.channels, group_channels) * d_audio_pitch)
    {}

private:
    void prepare(const batch& job, int /*planes*/) override
    {
        const std::size_t samples = most_outputs_at_once() * job.decimation;
        d_pitch = pitch_for(job.history + samples);
        d_tracks.resize(2 * d_pitch * job.channels);
        d_detected.resize(2 * d_pitch);
        d_phase.resize(job.depth + d_audio_pitch);
    }

    void compute(const batch& job, gate_change* changes) override
    {
        // Without new frames to wait for, a group's tracks are used while they are hot.
        const bool measures = job.new_frames > 0;
        for (int first = 0; measures && first < job.channels; first += group_channels) {
            transpose(job, first, first);
            measure_frames(job, first);
        }
        for (int channel = 0; measures && channel < job.channels; ++channel) {
            for (int i = 0; i < job.new_frames; ++i) {
                judge_frame(job, job.first_new_frame + i, channel);
            }
            follow_frames(job, channel, changes);
        }
        for (int first = 0; first < job.channels; first += group_channels) {
            if (!measures) {
                transpose(job, first, 0);
            }
            for (int i = 0; i < group_size(job, first); ++i) {
                make_audio(job,
                           first + i,
                           track_at(job, (measures ? first : 0) + i),
                           &d_audio[i * d_audio_pitch]);
            }
            deliver(job, first);
        }
    }

    static int group_size(const batch& job, int first)
    {
        return std::min(job.channels - first, group_channels);
    }

    track track_at(const batch& job, int slot) const
    {
        const float* re = &d_tracks[2 * d_pitch * slot + job.history];
        return { re, re + d_pitch };
    }

    void transpose(const batch& job, int first, int first_slot)
    {
        constexpr int rows_at_once = 64; // their lines stay in L1 for the whole group
        const int end = job.outputs * job.decimation;
        for (int from = -job.history; from < end; from += rows_at_once) {
            const int to = std::min(from + rows_at_once, end);
            const int held = std::clamp(job.earliest, from, to);
            for (int i = 0; i < group_size(job, first); ++i) {
                float* re = &d_tracks[2 * d_pitch * (first_slot + i) + job.history];
                float* im = re + d_pitch;
                std::fill(re + from, re + held, 0.0F);
                std::fill(im + from, im + held, 0.0F);
                for (std::ptrdiff_t n = held; n < to; ++n) {
                    const phasor x = job.samples[n * job.channels + first + i];
                    re[n] = x.re;
                    im[n] = x.im;
                }
            }
        }
    }

    void measure_frames(const batch& job, int first) const
    {
        for (int channel = first; channel < first + group_size(job, first); ++channel) {
            for (int i = 0; i < job.new_frames; ++i) {
                const int frame = job.first_new_frame + i;
                job.means[job.cell(frame, channel)] =
                    frame_means::of(sum_frame(job,
                                              job.start_of(frame),
                                              job.plans[channel],
                                              track_at(job, channel)),
                                    job.frame_samples);
            }
        }
    }

    void make_audio(const batch& job, int channel, track x, float* audio)
    {
        const int first_frame = job.frame_of_output(0);
        const int last_frame = job.frame_of_output(job.outputs - 1);
        bool is_heard = false;
        for (int frame = first_frame; frame <= last_frame; ++frame) {
            is_heard = is_heard || !job.is_muted(frame, channel);
        }
        if (is_heard && job.plans[channel].depth == 0) {
            detect(job, channel, x, 0, job.outputs, audio, nullptr);
        } else if (is_heard) {
            filter(job, channel, x, audio);
        }
        const auto output_at = [&job](int frame) {
            return std::clamp(job.start_of(frame) / job.decimation, 0, job.outputs);
        };
        for (int frame = first_frame; frame <= last_frame; ++frame) {
            if (job.is_muted(frame, channel)) {
                std::fill(audio + output_at(frame), audio + output_at(frame + 1), 0.0F);
            }
        }
    }

    void filter(const batch& job, int channel, track x, float* audio)
    {
        const channel_plan& plan = job.plans[channel];
        const int step = job.decimation;
        detect(job,
               channel,
               x,
               (1 - plan.depth) * step,
               job.outputs * step,
               d_detected.data(),
               &d_detected[d_pitch]);
        std::fill_n(audio, job.outputs + filtered_at_once, 0.0F);
        const float* taps = job.taps + plan.first_tap;
        for (int row = 0; row < plan.planes() * step; ++row, taps += plan.depth) {
            const float* values = &d_detected[row / step * d_pitch + row % step];
            for (int i = 0; i < plan.depth - 1 + job.outputs; ++i) {
                d_phase[i] = values[std::size_t(i) * step];
            }
            add_filtered(audio, job.outputs, d_phase.data(), taps, plan.depth);
        }
    }

    void deliver(const batch& job, int first) const
    {
        const int count = group_size(job, first);
        float* out = job.out + first * job.channel_step;
        if (job.row_step == 1) {
            for (int i = 0; i < count; ++i) {
                std::copy_n(
                    &d_audio[i * d_audio_pitch], job.outputs, out + i * job.channel_step);
            }
            return;
        }
        for (int row = 0; row < job.outputs; ++row, out += job.row_step) {
            for (int i = 0; i < count; ++i) {
                out[i] = d_audio[i * d_audio_pitch + row];
            }
        }
    }

    std::size_t d_pitch = 0;
    std::vector<float> d_tracks;
    std::vector<float> d_detected;
    std::vector<float> d_phase; ///< every decimation-th of those
    const std::size_t d_audio_pitch;
    std::vector<float> d_audio; ///< of a group
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cpu_engine>(shape, work);
}

} // namespace gr::gpudsp::demod
