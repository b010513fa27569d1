// SPDX-License-Identifier: GPL-3.0-or-later
// The first stages of the floor: the quiet rows of some channels, then the quiet channels
// of each band.
#pragma once

#include "detector/batch.h"

namespace gr::gpudsp::detector {

/// The two lowest of some levels. The second stands for the noise, as one may be a dip.
struct lowest_two {
    float first = FLT_MAX;
    float second = FLT_MAX;

    GPUDSP_INLINE void add(float level)
    {
        if (level > 0) {
            second = lesser(second, greater(first, level));
            first = lesser(first, level);
        }
    }
    GPUDSP_INLINE float reference(bool are_many) const
    {
        return are_many && second < FLT_MAX ? second : first;
    }
};

/// Measures one channel over the groups of rows in which it is quiet.
struct measure_channel {
    batch job;

    GPUDSP_INLINE void operator()(int number, int sample) const
    {
        const tile t(job, number);
        if (sample >= t.samples()) {
            return;
        }
        const int channel = t.channel_of(sample);
        float means[most_groups];
        lowest_two lowest;
        for (int group = 0; group < t.groups; ++group) {
            means[group] = group_mean(t, channel, group);
            lowest.add(means[group]);
        }
        const float reference = lowest.reference(t.groups >= 6);
        noise_sample found = measured(t, channel, means, lowest.first, reference);
        const float reach = 1.1F + 7 * found.spread(group_rows);
        found = measured(t, channel, means, reference / reach, reference * reach);
        t.sample_results()[sample] = found;
        for (int group = 0; group < t.groups; ++group) {
            t.group_levels(group)[sample] =
                found.level > 0 ? means[group] / found.level : 0;
        }
    }

private:
    GPUDSP_INLINE static float group_mean(const tile& t, int channel, int group)
    {
        const int first = group * group_rows;
        float sum = 0;
        int count = 0;
        for (int row = first; row < t.group_end(group); ++row) {
            const float power = t.row(row)[channel];
            sum += is_valid(power) ? power : 0;
            count += is_valid(power);
        }
        return 2 * count >= t.group_end(group) - first && sum < FLT_MAX ? sum / count : 0;
    }

    /// Over the groups whose means lie from `low` to `high`.
    GPUDSP_INLINE noise_sample
    measured(const tile& t, int channel, const float* means, float low, float high) const
    {
        const auto is_quiet = [=](int group) {
            return means[group] > 0 && means[group] >= low && means[group] <= high;
        };
        noise_sample all = {};
        int groups = 0;
        for (int group = 0; group < t.groups; ++group) {
            all.level += is_quiet(group) ? means[group] / most_groups : 0;
            groups += is_quiet(group);
        }
        if (groups == 0) {
            return all;
        }
        all.level *= float(most_groups) / groups;
        const int beside = channel + 1 < job.channels ? channel + 1 : channel - 1;
        const float scale = 1 / all.level;
        const auto deviation = [scale](float power) {
            return is_valid(power) ? lesser(power * scale - 1, 100.0F) : 0;
        };
        float before = 0;
        for (int group = 0; group < t.groups; ++group) {
            for (int row = group * group_rows;
                 is_quiet(group) && row < t.group_end(group);
                 ++row) {
                const float own = deviation(t.row(row)[channel]);
                all.variance += own * own;
                all.row_covariance += own * before;
                all.channel_covariance += own * deviation(t.row(row)[beside]);
                all.pixels += 1;
                before = own;
            }
        }
        const float freedom = greater(all.pixels - 1, 1.0F);
        all.variance /= freedom;
        all.row_covariance /= freedom;
        all.channel_covariance /= freedom;
        if (all.pixels < group_rows) { // too few to tell, so assume the worst
            all.variance = job.looks > 0 ? 1 / (job.looks * t.weight(0)) : 1;
            all.row_covariance = 0;
            all.channel_covariance = 0.8F * all.variance;
        }
        all.position = float(channel) + 0.5F;
        all.channels = 1;
        return all;
    }
};

/// Averages a band's lowest channels: all that noise alone could have spread so far.
struct measure_band {
    batch job;

    GPUDSP_INLINE void operator()(int number, int band) const
    {
        const tile t(job, number);
        if (band >= t.bands) {
            return;
        }
        const noise_sample* samples = t.sample_results() + band * t.band_samples;
        lowest_two lowest;
        for (int n = 0; n < t.band_samples; ++n) {
            lowest.add(samples[n].level);
        }
        noise_sample quiet = mean_of(samples, t.band_samples, lowest.reference(true), 1);
        for (int pass = 0; pass < 3 && quiet.level > 0; ++pass) {
            const float step = 1 + quiet.spread(quiet.pixels);
            const float reach = greater(step * step * step, 1.12F);
            quiet = mean_of(samples, t.band_samples, quiet.level, reach);
        }
        t.band_results()[band] = quiet;
    }

private:
    GPUDSP_INLINE static noise_sample
    mean_of(const noise_sample* samples, int count, float level, float reach)
    {
        noise_sample mean = {};
        for (int n = 0; n < count; ++n) {
            const noise_sample one = samples[n];
            if (one.level > 0 && one.level <= level * reach &&
                one.level * reach * reach >= level) {
                const float share = 1 / (mean.channels += 1);
                const auto take = [share](float& all, float value) {
                    all += share * (value - all);
                };
                take(mean.level, one.level);
                take(mean.position, one.position);
                take(mean.variance, one.variance);
                take(mean.row_covariance, one.row_covariance);
                take(mean.channel_covariance, one.channel_covariance);
                take(mean.pixels, one.pixels);
            }
        }
        return mean;
    }
};

/// How far a group of rows lifts all but the lowest twentieth of the channels.
struct measure_gain {
    batch job;

    GPUDSP_INLINE void operator()(int number, int group) const
    {
        constexpr int most_taken = 128;
        constexpr int most_kept = 6;
        const tile t(job, number);
        if (group >= t.groups) {
            return;
        }
        const int taken = lesser(t.samples(), most_taken);
        float lowest[most_kept];
        for (float& level : lowest) {
            level = FLT_MAX;
        }
        for (int n = 0; n < taken; ++n) {
            float level = t.group_levels(group)[n * t.samples() / taken];
            level = level > 0 ? level : FLT_MAX;
            for (float& kept : lowest) {
                const float higher = greater(kept, level);
                kept = lesser(kept, level);
                level = higher;
            }
        }
        t.floor().gains[group] = lowest[taken * (most_kept - 1) / most_taken];
    }
};

} // namespace gr::gpudsp::detector
