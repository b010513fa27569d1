// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "demod/batch.h"

// What both engines do once for each frame of a channel.
namespace gr::gpudsp::demod {

/// A channel stays open down to half of the power and of the tone that open it.
constexpr float hysteresis = 0.5F;
/// A click touches two frames at most.
constexpr int frames_to_open = 3;
/// A change from a lower tone to a higher one sweeps through those between, but faster.
constexpr int frames_to_trust_a_tone = 10;
/// How much earlier than those frames a weaker start may lie.
constexpr int frames_of_rise = 5;
/// The AGC's level falls by 20 dB in two seconds.
constexpr float agc_decay = 0.9886F;

/// The envelope of FM is steady. For noise this ratio is pi / 4.
GPUDSP_INLINE bool has_carrier(const frame_means& frame)
{
    return frame.envelope * frame.envelope > 0.84F * frame.power;
}

/// The lower quartile of the powers of a channel's floor channels, or 1 if it has none.
GPUDSP_INLINE float floor_of(const batch& job, int frame, int channel)
{
    const frame_means* row = job.means + job.cell(frame, 0);
    const int* others = job.floor_channels + channel * job.floor_count;
    float powers[most_floor_channels];
    for (int i = 0; i < job.floor_count; ++i) {
        powers[i] = row[others[i]].power;
    }
    float floor = job.floor_count == 0 ? 1 : INFINITY;
    for (int i = 0; i < job.floor_count; ++i) {
        int no_higher = 0;
        for (int j = 0; j < job.floor_count; ++j) {
            no_higher += powers[j] <= powers[i] ? 1 : 0;
        }
        floor = 4 * no_higher >= job.floor_count ? lesser(powers[i], floor) : floor;
    }
    return floor;
}

struct tone_measure {
    float amplitude; ///< 0 if another tone is nearer
    bool is_whole;   ///< every frame had a carrier
};

/// The window is far too short to part neighbouring tones. But a tone is the nearest one
/// if the spectrum is higher at it than at a neighbour's distance on either side.
GPUDSP_INLINE tone_measure measure_tone(const batch& job, int last_frame, int channel)
{
    const unsigned guard_step = job.plans[channel].guard_step;
    phasor own{};
    phasor above{};
    phasor below{};
    bool is_whole = true;
    for (int age = 0; age < tone_frames; ++age) {
        const frame_means frame = job.means[job.cell(last_frame - age, channel)];
        if (!has_carrier(frame)) {
            is_whole = false;
            continue;
        }
        const float hann = 1 + turned_by((float(age) + 0.5F) / tone_frames - 0.5F).re;
        const phasor weighed = frame.tone * hann;
        const phasor aside = at_phase(guard_step * age);
        own = own + weighed;
        above = above + weighed * aside;
        below = below + weighed * phasor{ aside.re, -aside.im };
    }
    const bool is_nearest = power_of(own) > greater(power_of(above), power_of(below));
    return { is_nearest ? sqrtf(power_of(own)) * 2 / tone_frames : 0, is_whole };
}

/// Needs the means of all channels, up to this frame.
GPUDSP_INLINE void judge_frame(const batch& job, int frame, int channel)
{
    const channel_plan& plan = job.plans[channel];
    const frame_means now = job.means[job.cell(frame, channel)];
    frame_verdict verdict{ 0, 1, true, true, true, false };
    if (plan.is_levelled) {
        const frame_means before = job.means[job.cell(frame - 1, channel)];
        verdict.level = job.means[job.cell(frame - 2, channel)].rising + before.envelope -
                        before.rising - before.falling + now.falling;
    }
    if (plan.is_gated()) {
        verdict.floor = floor_of(job, frame, channel);
        const float enough = plan.has_squelch ? plan.open_power * verdict.floor : 0;
        verdict.has_signal = now.power > hysteresis * enough && now.power < INFINITY &&
                             (plan.tone_step == 0 || has_carrier(now));
        verdict.can_open = verdict.has_signal && now.power > enough;
        verdict.can_hold = verdict.has_signal;
    }
    if (plan.tone_step != 0 && verdict.has_signal) {
        const tone_measure tone = measure_tone(job, frame, channel);
        verdict.can_open =
            verdict.can_open && tone.is_whole && tone.amplitude > plan.least_tone;
        verdict.can_hold = tone.amplitude > hysteresis * plan.least_tone;
    }
    job.verdicts[job.cell(frame, channel)] = verdict;
}

GPUDSP_INLINE gate_change closing_of(const gate_state& gate)
{
    const double frames = greater(gate.frames, 1.0);
    return { -gate.count,
             float(gate.power / frames),
             expf(float(gate.log_floor / frames)) };
}

GPUDSP_INLINE gate_change step_gate(gate_state& gate,
                                    const channel_plan& plan,
                                    const frame_verdict& verdict,
                                    float power)
{
    const bool has_tone = plan.tone_step != 0;
    const int wait = has_tone ? frames_to_trust_a_tone : frames_to_open;
    const int furthest = wait + frames_of_rise + (has_tone ? 2 * tone_frames : 0);
    gate.signal_frames =
        verdict.has_signal ? lesser(gate.signal_frames + 1, furthest) : 0;
    // A click does not bring a signal back, as it would not have opened for one.
    const bool holds =
        verdict.can_hold && (gate.count == 0 || gate.signal_frames >= frames_to_open);
    gate.count = (gate.is_closed ? verdict.can_open : !holds) ? gate.count + 1 : 0;
    if (gate.is_closed && gate.count >= wait) {
        gate = {
            false, gate.signal_frames, 0, gate.level, 1, power, logf(verdict.floor)
        };
        return { gate.signal_frames, power, verdict.floor };
    }
    if (!gate.is_closed && gate.count >= plan.hang) {
        const gate_change closing = closing_of(gate);
        gate = { true, 0, 0, gate.level, 0, 0, 0 };
        return closing;
    }
    if (!gate.is_closed && holds) {
        gate.frames += 1;
        gate.power += power;
        gate.log_floor += logf(verdict.floor);
    }
    return {};
}

/// Takes a channel's squelch and AGC through the new frames, once those are judged.
/// `changes` has a row for each.
GPUDSP_INLINE void follow_frames(const batch& job, int channel, gate_change* changes)
{
    const channel_plan plan = job.plans[channel];
    gate_state gate = job.gates[channel];
    for (int i = 0; i < job.new_frames; ++i) {
        const std::size_t cell = job.cell(job.first_new_frame + i, channel);
        frame_verdict verdict = job.verdicts[cell];
        changes[std::size_t(i) * job.channels + channel] =
            step_gate(gate, plan, verdict, job.means[cell].power);
        verdict.is_closed = gate.is_closed;
        if (plan.kind == detector::sideband) {
            // Speech peaks at about twice its mean envelope.
            const float peak = verdict.level < 1e30F ? 2 * verdict.level : 0;
            verdict.level = gate.level = greater(peak, gate.level * agc_decay);
        }
        job.verdicts[cell] = verdict;
    }
    job.gates[channel] = gate;
}

} // namespace gr::gpudsp::demod
