// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/phase.h"

#include <cmath>

// Audio needs no state: its filters are finite, and work from the held samples. All that
// is remembered is in *frames* of about 10 ms. Each channel's frames are summed, judged,
// and then followed in order by its squelch. A sample's audio uses only earlier frames.
namespace gr::gpudsp::demod {

enum class detector { frequency, envelope, sideband };

/// A filter's depth is a multiple of this, the outputs that a GPU thread owns.
constexpr int depth_step = 8;
constexpr int most_floor_channels = 32;
/// The frames over which a tone is measured.
constexpr int tone_frames = 25;

/// Of a levelled channel's samples, so that their level is centred on them.
GPUDSP_INLINE int level_delay(int frame_samples) { return 5 * frame_samples / 2; }

struct channel_plan {
    detector kind;
    float gain;       ///< of FM, for radians a sample
    bool is_levelled; ///< its samples are delayed, and divided by their frames' level
    /// Its filter has a row of `depth` taps, oldest first, for each sample of an output.
    /// A sideband has as many again, for the imaginary parts. With none, depth is 0.
    int first_tap;
    int depth;

    bool has_squelch;
    float open_power;    ///< over the floor, if there is one
    unsigned tone_step;  ///< of its phase in a sample; 0 for no tone
    unsigned guard_step; ///< in a frame, of the nearest other tone's against that
    float least_tone;    ///< in radians a sample
    int hang;            ///< in frames

    GPUDSP_INLINE bool is_gated() const { return has_squelch || tone_step != 0; }
    GPUDSP_INLINE bool needs_envelope() const { return is_levelled || tone_step != 0; }
    GPUDSP_INLINE int planes() const { return kind == detector::sideband ? 2 : 1; }
};

/// The sums over a frame's samples, of those things that its channel needs.
struct frame_sums {
    float power;
    float envelope;
    float first_moment; ///< of the envelope, over a time that runs from 0 to 1
    float second_moment;
    float swing;    ///< the turn from one sample to the next
    phasor product; ///< of that and the reference
    phasor reference;
};

/// The same as means, as they are kept.
struct frame_means {
    float power;
    float envelope;
    float rising; ///< the envelope's shares in three overlapping quadratic B-splines
    float falling;
    phasor tone;

    /// A carrier that is off tune makes a steady swing, which is taken off the tone.
    GPUDSP_INLINE static frame_means of(const frame_sums& sums, int samples)
    {
        const float share = 1 / float(samples);
        const float steady = sums.swing * share;
        return { sums.power * share,
                 sums.envelope * share,
                 sums.second_moment * share / 2,
                 (sums.envelope - 2 * sums.first_moment + sums.second_moment) * share / 2,
                 (sums.product + sums.reference * -steady) * share };
    }
};

struct frame_verdict {
    float level; ///< the carrier's amplitude, or what the AGC divides by
    float floor;
    bool has_signal;
    bool can_open;
    bool can_hold;
    bool is_closed; ///< for the frame after it
};

/// What a squelch remembers.
struct gate_state {
    bool is_closed;
    int signal_frames; ///< in a row
    int count;         ///< of the frames in a row that speak for a change
    float level;
    double frames; ///< that have held it open, and their sums
    double power;
    double log_floor; ///< so that a click across the band counts for little
};

struct gate_change {
    int frames; ///< since the signal began, or less than 0 since it ended; 0 for no
                ///< change
    float power;
    float floor;
};

/// Some outputs of every channel. Samples count from the first output's first, and frames
/// from one so long before that, that none is negative.
struct batch {
    int channels;
    int decimation;
    int frame_samples;
    const channel_plan* plans;
    const float* taps;
    int depth;   ///< the greatest
    int history; ///< the samples before the first that any channel may need
    bool mutes;
    const int* floor_channels; ///< a row for each channel
    int floor_count;

    const phasor* samples;
    int earliest;      ///< those before it count as zeros
    unsigned position; ///< of sample 0 in the stream, modulo 2^32
    int outputs;
    float* out;
    std::size_t row_step;
    std::size_t channel_step;

    // Means and verdicts lie in rings, whose length is a power of two.
    frame_means* means;
    frame_verdict* verdicts;
    gate_state* gates;
    unsigned ring_mask;
    unsigned frame_zero; ///< in the stream, modulo 2^32
    int frame_offset;    ///< from that frame's start to sample 0
    int first_new_frame;
    int new_frames;

    GPUDSP_INLINE phasor sample(int index, int channel) const
    {
        return index < earliest ? phasor{}
                                : samples[std::ptrdiff_t(index) * channels + channel];
    }

    /// The samples before the first that the filters take.
    GPUDSP_INLINE int filter_history() const
    {
        return greater(depth - 1, 0) * decimation;
    }

    GPUDSP_INLINE int frame_of(int index) const
    {
        return int(unsigned(index + frame_offset) / unsigned(frame_samples));
    }
    GPUDSP_INLINE int start_of(int frame) const
    {
        return frame * frame_samples - frame_offset;
    }
    GPUDSP_INLINE std::size_t cell(int frame, int channel) const
    {
        return std::size_t((frame_zero + frame) & ring_mask) * channels + channel;
    }

    /// An output belongs to the frame of its last sample.
    GPUDSP_INLINE int frame_of_output(int output) const
    {
        return frame_of(output * decimation + decimation - 1);
    }
    GPUDSP_INLINE bool is_muted(int frame, int channel) const
    {
        return mutes && verdicts[cell(frame - 1, channel)].is_closed;
    }
};

/// The level across a frame: a straight line between those of the two before it.
class level_line
{
public:
    GPUDSP_INLINE level_line(const batch& job, int frame, int channel)
        : d_start(job.start_of(frame)),
          d_level(job.verdicts[job.cell(frame - 2, channel)].level),
          d_slope((job.verdicts[job.cell(frame - 1, channel)].level - d_level) /
                  float(job.frame_samples))
    {}

    /// The factor that takes the level at a sample to 1, or 0 in silence.
    GPUDSP_INLINE float gain(int index) const
    {
        const float level = d_level + d_slope * float(index - d_start);
        return level > 1e-30F ? 1 / level : 0;
    }

private:
    int d_start;
    float d_level;
    float d_slope;
};

GPUDSP_INLINE float power_of(phasor x) { return x.re * x.re + x.im * x.im; }

/// The turn from one sample to the next, in radians.
GPUDSP_INLINE float swing_of(phasor before, phasor x)
{
    const phasor turn = x * phasor{ before.re, -before.im };
    return angle_of(turn.re, turn.im);
}

GPUDSP_INLINE float modulation_of(phasor x, float gain)
{
    return sqrtf(power_of(x)) * gain - (gain > 0 ? 1.0F : 0.0F);
}

} // namespace gr::gpudsp::demod
