// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/drift.h"
#include "flagger/first_noise.h"

// The first levels of a tile's lines. Nothing is flagged yet, so they trust only medians
// and clusters.
namespace gr::gpudsp::flagger {

/// The level of one of `group` stretches of a row: over the crude powers at first, and
/// then over the bandpass. It is their median or, of rounded powers, the mean near that.
struct sample_row {
    bool crude;

    template <typename Real>
    GPUDSP_INLINE void operator()(const tile& t, int row, lanes<Real> stretches) const
    {
        if (row >= t.rows) {
            return;
        }
        const tile_state& state = t.state();
        const part_scales scales(t, row);
        const float onward = scales.onward(row);
        const auto sampled = [&](const auto& value) {
            return values_of<Real>([&](int i) {
                return stretches.read(group,
                                      [&](int at) { return value(at * group + i); });
            });
        };
        const auto scale = sampled([&](int sample) {
            return crude ? 1 / (t.tables().crude[sample] + state.lift)
                         : scales.at(sampled_channel(t, sample), onward);
        });
        const auto power = sampled(
            [&](int sample) { return usable_power(t, row, sampled_channel(t, sample)); });
        const values_of<Real> ratios([&](int i) {
            return (power(i) + state.lift) *
                   (scale(i) > 0 ? scale(i) : values_of<Real>::all(unknown));
        });
        const Real middle = ratios.median();
        const Real reach = 2.5F * state.step * scale.most();
        stretches.write(group, ratios.mean_near(middle, reach), [&](int at, float ratio) {
            t.row_scratch(row)[at] = std::log(ratio);
        });
    }
};

/// Before the drift is known the stretches differ, and their median is the same one in
/// every row. Afterwards the clean ones agree, even where they are the fewer.
struct guess_row_level {
    bool crude;

    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int row) const
    {
        if (row >= t.rows) {
            return;
        }
        const values stretches([&](int i) { return t.row_scratch(row)[i]; });
        if (crude) {
            t(field::scale, 1)[row] = std::exp(-known_or(stretches.median(), 0));
            return;
        }
        const float sigma = t.state().sigma;
        const float reach =
            1.5F * scatter_at(t, spread_over(t(field::fit), t.job.channels).median());
        t(field::level, 1)[row] = stretches.commonest(reach) - log1pf(quantile(sigma, 0));
        t(field::noise, 1)[row] =
            reach / std::sqrt(float(lesser(t.job.channels, samples)));
    }
};

/// A channel's level in one part: the mean of the pixels that lie near their median.
struct measure_part {
    template <typename Real>
    GPUDSP_INLINE void operator()(const tile& t, int part, lanes<Real> channels) const
    {
        if (part >= t.parts()) {
            return;
        }
        const tile_state& state = t.state();
        const int first = t.part_start(part);
        const int end = t.part_start(part + 1);
        const values_of<Real> powers([&](int i) {
            const int row = spread(first, end, i);
            const Real power = channels.read(
                t.job.channels, [&](int at) { return valid_power(t, row, at); });
            return (power + state.lift) * t(field::scale, 1)[row];
        });
        const Real middle = powers.median();
        const Real reach =
            greater(3 * state.sigma * middle, values_of<Real>::all(2.5F * state.step));
        channels.write(
            t.job.channels, powers.mean_near(middle, reach), [&](int at, float power) {
                t(part_field::level, part)[at] = std::log(power);
            });
    }
};

constexpr float cluster_width = 1.2F; ///< in sigmas

/// The clusters of a channel's parts, without their drift. Bursts lie above the right
/// one, and dips below it.
struct cluster_parts {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const channel_drift drift(t, channel);
        const values parts(
            [&](int part) {
                return t(part_field::level, part)[channel] - t.tables().common[part] -
                       drift(part);
            },
            t.parts());
        const float sigma = scatter_at(t, parts.median());
        const float reach = cluster_width * sigma;
        const float least = parts.least();
        const float most = parts.most();
        t(field::usual)[channel] = parts.commonest(reach);
        t(field::lowest)[channel] = parts.mean_within(least, least + reach);
        t(field::highest)[channel] = parts.mean_within(most - reach, most);
        t(field::floor)[channel] = least;
        t(field::scatter)[channel] = sigma;
    }
};

/// The commonest level, unless a burst or a dip fills most of the tile. That shows at
/// its two sides, where the level at the other extreme goes on into the rest of the band.
struct choose_level {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const float sigma = t(field::scatter)[channel];
        const float usual = t(field::usual)[channel];
        float level = usual;
        for (int side = 0; side < 2; ++side) {
            const float* others = t(side == 0 ? field::highest : field::lowest);
            if (std::abs(others[channel] - usual) > cluster_width * sigma &&
                vote(t, others, channel, -1) + vote(t, others, channel, 1) > 0) {
                level = others[channel];
            }
        }
        t(field::level)[channel] = level;
        t(field::noise)[channel] =
            1.3F * sigma / std::sqrt(float(lesser(t.rows, group) * t.parts()));
    }

private:
    /// How much better the other level goes on than the usual one, where the gap between
    /// them ends in one direction. Half the gap counts for nothing, nor does what the
    /// bandpass bends there.
    GPUDSP_INLINE static float
    vote(const tile& t, const float* others, int channel, int direction)
    {
        constexpr int most_steps = 64;
        const float* usual = t(field::usual);
        const float gap = others[channel] - usual[channel];
        const int stride = direction * greater(t.job.channels / (8 * most_steps), 1);
        for (int step = 0, at = channel; step < most_steps; ++step, at += stride) {
            const int next = at + stride;
            if (next < 0 || next >= t.job.channels) {
                break;
            }
            if (!(std::abs(others[next] - usual[next] - gap) < std::abs(gap) / 2)) {
                const auto behind = [&](int steps) {
                    return usual[bounded(at - steps * stride, 0, t.job.channels - 1)];
                };
                const float slope = (behind(0) - behind(4)) / 4;
                const float bend = std::abs(behind(0) - 2 * behind(2) + behind(4));
                const auto jump = [&](float level) {
                    return lesser(std::abs(level + slope - usual[next]),
                                  std::abs(level + slope - others[next]));
                };
                return known_or(jump(usual[at]) - jump(others[at]) -
                                    greater(bend, std::abs(gap) / 2),
                                0);
            }
        }
        return 0;
    }
};

} // namespace gr::gpudsp::flagger
