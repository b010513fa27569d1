// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/values.h"

// The first guess of a tile's noise, and of the step that it is rounded to, from pairs of
// scattered pixels.
namespace gr::gpudsp::flagger {

GPUDSP_INLINE float valid_power(const tile& t, int row, int channel)
{
    const float power = t.power(row)[channel];
    return is_valid(power, t.job.tune.zero_is_data) ? power : unknown;
}

GPUDSP_INLINE float usable_power(const tile& t, int row, int channel)
{
    return t.job.is_protected[channel] == 0 ? valid_power(t, row, channel) : unknown;
}

/// Where 0 is data, all powers are raised by one step, so that they have logarithms.
GPUDSP_INLINE float lift_for(const tile& t, float step)
{
    return t.job.tune.zero_is_data ? greater(step, 1e-30F) : 0;
}

GPUDSP_INLINE int sampled_channel(const tile& t, int sample)
{
    return sample * t.job.channels / samples;
}

/// One of `samples` medians of the ratios of scattered pixels to those a little later,
/// and the usual power of one of as many channels.
struct sample_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int at) const
    {
        const int lag = lesser(3, t.rows - 1);
        const int aside = lag == 0 ? 3 : 0; // a lone spectrum has only its neighbours
        const auto scattered = [at](int i, unsigned factor, int range) {
            return int(std::uint64_t((at * group + i) * factor) * unsigned(range) >> 32);
        };
        const auto row = [&](int i) { return scattered(i, 3242174889U, t.rows - lag); };
        const auto channel = [&](int i) {
            return scattered(i, 2447445414U, t.job.channels - aside);
        };
        const values now([&](int i) { return usable_power(t, row(i), channel(i)); });
        int negative = 0;
        const values later([&](int i) {
            negative += int(t.power(row(i) + lag)[channel(i) + aside] < 0);
            return usable_power(t, row(i) + lag, channel(i) + aside);
        });
        const float step =
            values([&](int i) {
                return now(i) == later(i) ? unknown : std::abs(now(i) - later(i));
            }).least();
        int zero = 0; // one step below the pixel before, which a gap is not
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < group; ++i) {
            zero += int(now(i) == known_or(step, now(i)) &&
                        t.power(row(i) + lag)[channel(i) + aside] == 0);
        }
        const float lift = lift_for(t, step);
        const float ratio = median([&](int i) {
            const float one = now(i) + lift;
            const float other = later(i) + lift;
            return one > other ? one / other : other / one;
        });
        constexpr float pairs = samples * group;
        t.tables().pairs[at] = {
            ratio, step, float(negative) / pairs, float(zero) / pairs
        };
        t.tables().crude[at] = median([&](int i) {
            return valid_power(t, spread(0, t.rows, i), sampled_channel(t, at));
        });
    }
};

/// Merges a group of those, `stride` apart, into its first.
GPUDSP_INLINE void merge_pairs(const tile& t, int first, int stride)
{
    const auto pair = [&](int i) { return t.tables().pairs[first + i * stride]; };
    auto all = pair(0);
    for (int i = 1; i < group; ++i) {
        all.step = fminf(all.step, pair(i).step);
        all.negative += pair(i).negative;
        all.zero += pair(i).zero;
    }
    all.ratio = median([&](int i) { return pair(i).ratio; });
    t.tables().pairs[first] = all;
}

struct gather_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int at) const
    {
        merge_pairs(t, at * group, 1);
    }
};

struct guess_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int /*at*/) const
    {
        merge_pairs(t, 0, group);
        const auto all = t.tables().pairs[0];
        // For gamma noise the change is ln 3 at sigma 1, and 0.954 sigma for small ones.
        const float change = std::log(all.ratio);
        const float sigma = change / (0.954F + 0.12F * change * change);
        tile_state& state = t.state();
        state = {};
        state.sigma = greater(known_or(sigma, 1), least_sigma);
        state.step = known_or(all.step, 0);
        state.lift = lift_for(t, state.step);
        t.report()[t.job.channels] = all.negative;
        t.report()[t.job.channels + 1] = all.zero;
    }
};

} // namespace gr::gpudsp::flagger
