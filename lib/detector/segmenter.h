// SPDX-License-Identifier: GPL-3.0-or-later
// Cuts each channel into stretches of one level, by Viterbi's method: the states are the
// floor and a ladder of levels above it, a pixel costs its negative log-likelihood, and a
// change of state has a price. So a strong signal gets its exact rows, and a faint one is
// summed over as many as it takes.
#pragma once

#include "detector/batch.h"

namespace gr::gpudsp::detector {

constexpr int ladder_states = 12;
constexpr float change_price = 4.5F;
/// With fewer looks than this, a channel's neighbours count too.
constexpr float few_looks = 8;

/// What a tile's noise makes of the ladder.
struct ladder {
    float side;  ///< the weight of each neighbour
    float looks; ///< of a pixel with its neighbours
    float price;
    float faintest; ///< the lowest level above the floor
    float top;
    float slope[ladder_states];
    float offset[ladder_states];

    GPUDSP_INLINE ladder(const noise_shape& noise, float sensitivity)
    {
        side = noise.looks < few_looks ? 0.25F : 0;
        const float alone = noise.looks < few_looks ? 8.0F / 3 : 1;
        looks = noise.looks * greater(alone / powf(noise.channels_alike, 0.85F), 1.0F);
        price = change_price / sensitivity;
        // No floor is known much better than to a tenth.
        faintest = greater(1 / sqrtf(looks), 0.35F) / sqrtf(sensitivity);
        float level = 0;
        GPUDSP_FULLY_UNROLL
        for (int state = 0; state < ladder_states; ++state) {
            top = 1 + level;
            slope[state] = looks / top;
            offset[state] = looks * logf(top);
            level = state == 0 ? faintest : level * (state < 4 ? 4 : 8);
        }
    }

    /// Below this, a pixel in that state is more like noise.
    GPUDSP_INLINE float dip_level(int state) const
    {
        const float level =
            faintest * exp2f(float(state < 5 ? 2 * state - 2 : 3 * state - 6));
        return level < 1.3F ? 0 : greater(logf(1 + level) * (1 + 1 / level), level / 16);
    }
};

/// Collects one channel's stretches, from the last to the first. Those that touch and are
/// alike become one segment.
class segment_writer
{
public:
    struct stretch {
        int start = 0;
        int stop = 0;
        float rows = 0; ///< by their weights
        float raw = 0;  ///< the sums of their ratios to the floor
        float smoothed = 0;
        float excess = 0; ///< these two only within the tile
        float floor = 0;
    };

    GPUDSP_INLINE segment_writer(const tile& t, const ladder& steps, int channel)
        : d_tile(t), d_steps(steps), d_channel(channel)
    {}

    GPUDSP_INLINE void add(const stretch& earlier)
    {
        if (d_open.rows > 0 && earlier.stop == d_open.start && is_alike(earlier)) {
            d_open.start = earlier.start;
            d_open.rows += earlier.rows;
            d_open.raw += earlier.raw;
            d_open.smoothed += earlier.smoothed;
            d_open.excess += earlier.excess;
            d_open.floor += earlier.floor;
        } else {
            close();
            d_open = earlier;
        }
    }

    GPUDSP_INLINE int finish()
    {
        close();
        return d_count;
    }

private:
    GPUDSP_INLINE float level(float sum, float rows) const
    {
        return greater(sum / rows - 1, d_steps.faintest / 8);
    }

    GPUDSP_INLINE bool is_alike(const stretch& other) const
    {
        const float ratio =
            level(other.smoothed, other.rows) / level(d_open.smoothed, d_open.rows);
        return ratio < level_step && ratio * level_step > 1;
    }

    GPUDSP_INLINE void close()
    {
        const batch& job = d_tile.job;
        const int start = greater(d_open.start, d_tile.start) - d_tile.start;
        const int stop = lesser(d_open.stop, d_tile.stop) - d_tile.start;
        if (d_open.rows == 0 || start >= stop) {
            return;
        }
        // The raw level shows a narrow valley, and the smoothed one has no chance holes.
        const bool is_noisy = d_open.rows * d_tile.floor().shape.looks < few_looks;
        const float sum = is_noisy ? greater(d_open.raw, d_open.smoothed) : d_open.raw;
        segment found = { std::uint16_t(start),
                          std::uint16_t(stop),
                          level(sum, d_open.rows),
                          d_open.excess,
                          d_open.floor };
        if (d_count == job.slots()) { // the last slot takes all that is left
            found.stop = d_last.stop;
            found.level = greater(found.level, d_last.level);
            found.excess += d_last.excess;
            found.floor += d_last.floor;
            --d_count;
        }
        const std::size_t slot = d_tile.index * job.slots() + d_count++;
        job.results.segments[slot * job.channels + d_channel] = found;
        d_last = found;
    }

    const tile& d_tile;
    const ladder& d_steps;
    const int d_channel;
    stretch d_open;
    segment d_last = {};
    int d_count = 0;
};

/// A call owns `Lanes` channels of a tile: one on a GPU, and a few vectors' worth on the
/// CPU.
template <int Lanes>
struct find_segments {
    batch job;

    GPUDSP_INLINE void operator()(int number, int strip) const
    {
        const tile t(job, number);
        const ladder steps(t.floor().shape, job.sensitivity);
        const int first = strip * Lanes;
        float floors[Lanes];
        for (int lane = 0; lane < Lanes; ++lane) {
            floors[lane] = floor_at(t, lesser(first + lane, job.channels - 1));
        }
        // For each row, a bit for each state that is best reached by a change, and above
        // those the state that the change comes from.
        std::uint16_t trace[most_window_rows + 1][Lanes];
        trace_forwards(t, steps, first, floors, trace);

        std::uint16_t stays[Lanes] = {};
        for (int row = 0; row <= t.rows; ++row) {
            for (int lane = 0; lane < Lanes; ++lane) {
                stays[lane] |= trace[row][lane];
            }
        }
        for (int lane = 0; lane < lesser(Lanes, job.channels - first); ++lane) {
            const bool is_empty =
                (stays[lane] & 1) == 0; // the floor never follows a signal
            job.results.counts[std::size_t(number) * job.channels + first + lane] =
                is_empty
                    ? 0
                    : trace_back(t, steps, first + lane, floors[lane], &trace[0][lane]);
        }
    }

private:
    GPUDSP_INLINE float floor_at(const tile& t, int channel) const
    {
        const float place =
            (float(channel) + 0.5F) * (floor_nodes - 1) / float(job.channels);
        const int node = lesser(int(place), floor_nodes - 2);
        const float* nodes = t.floor().nodes + node;
        const float own = nodes[0] + (place - float(node)) * (nodes[1] - nodes[0]);
        // The band wraps around, so each edge leaks into the other.
        const float* all = t.floor().nodes;
        const bool is_at_edge = channel < 2 || channel >= job.channels - 2;
        return is_at_edge ? greater(own, greater(all[0], all[floor_nodes - 1])) : own;
    }

    GPUDSP_INLINE static float ratio(float power, float scale)
    {
        return is_valid(power) ? lesser(power * scale, 1e18F) : 1;
    }

    /// The path starts on the floor, and one step past the last row takes it back there.
    GPUDSP_INLINE void trace_forwards(const tile& t,
                                      const ladder& steps,
                                      int first,
                                      const float* floors,
                                      std::uint16_t (*trace)[Lanes]) const
    {
        float costs[ladder_states][Lanes];
        float scales[Lanes];
        for (int lane = 0; lane < Lanes; ++lane) {
            scales[lane] = 1 / floors[lane];
            GPUDSP_FULLY_UNROLL
            for (int state = 0; state < ladder_states; ++state) {
                costs[state][lane] = state == 0 ? 0 : FLT_MAX;
            }
        }
        for (int row = 0; row <= t.rows; ++row) {
            const int known = lesser(row, t.rows - 1);
            const float weight = t.weight(known);
            const float loss = 1 / t.floor().gains[t.group_of(known)];
            float power[Lanes + 2];
            load(t.row(known), first - 1, power);
            GPUDSP_VECTOR_LOOP
            for (int lane = 0; lane < Lanes; ++lane) {
                const float scale = scales[lane] * loss;
                const float value =
                    lesser((1 - 2 * steps.side) * ratio(power[lane + 1], scale) +
                               steps.side * (ratio(power[lane], scale) +
                                             ratio(power[lane + 2], scale)),
                           steps.top);
                float least = costs[0][lane];
                int best = 0;
                GPUDSP_FULLY_UNROLL
                for (int state = 1; state < ladder_states; ++state) {
                    best = costs[state][lane] < least ? state : best;
                    least = lesser(costs[state][lane], least);
                }
                int changes = 0;
                GPUDSP_FULLY_UNROLL
                for (int state = 0; state < ladder_states; ++state) {
                    const float behind = costs[state][lane] - least;
                    changes |= behind > steps.price ? 1 << state : 0;
                    costs[state][lane] =
                        lesser(behind, steps.price) +
                        weight * (value * steps.slope[state] + steps.offset[state]);
                }
                trace[row][lane] = std::uint16_t(changes | best << ladder_states);
            }
        }
    }

    GPUDSP_INLINE void load(const float* row, int first, float* power) const
    {
        if (Lanes > 1 && first >= 0 && first + Lanes + 2 <= job.channels) {
            memcpy(power, row + first, (Lanes + 2) * sizeof(float));
            return;
        }
        for (int n = 0; n < Lanes + 2; ++n) {
            power[n] = row[bounded(first + n, 0, job.channels - 1)];
        }
    }

    GPUDSP_INLINE int trace_back(const tile& t,
                                 const ladder& steps,
                                 int channel,
                                 float plain_floor,
                                 const std::uint16_t* trace) const
    {
        const int below = greater(channel - 1, 0);
        const int above = lesser(channel + 1, job.channels - 1);
        segment_writer writer(t, steps, channel);
        segment_writer::stretch part;
        int state = 0;
        float dip_level = 0;
        std::uint64_t dips = 0;
        for (int row = t.rows; row >= 0; --row) {
            if (state > 0) {
                const float* power = t.row(row);
                const float floor = plain_floor * t.floor().gains[t.group_of(row)];
                const float scale = 1 / floor;
                const float weight = t.weight(row);
                const float raw = ratio(power[channel], scale);
                const float beside =
                    ratio(power[below], scale) + ratio(power[above], scale);
                const float own = row >= t.start && row < t.stop ? weight * floor : 0;
                const float smoothed = raw + steps.side * (beside - 2 * raw);
                const bool is_dip = own > 0 && smoothed < dip_level;
                dips |= is_dip ? std::uint64_t(1) << (row - t.start) : 0;
                part.rows += weight;
                part.raw += weight * raw;
                part.smoothed += weight * smoothed;
                part.excess += own * (raw - 1);
                part.floor += own;
            }
            const int step = trace[row * Lanes];
            if ((step >> state & 1) != 0) {
                part.start = row;
                if (state > 0) {
                    writer.add(part);
                }
                part = {};
                part.stop = row;
                state = step >> ladder_states;
                dip_level = steps.dip_level(state);
            }
        }
        job.results.dips[std::size_t(t.index) * job.channels + channel] = dips;
        return writer.finish();
    }
};

} // namespace gr::gpudsp::detector
