// SPDX-License-Identifier: GPL-3.0-or-later
// Tells the bands that show the noise from those that a signal fills, and draws the floor
// through the first.
//
// A receiver's floor slopes gently, and a signal begins with a step. So a walk along the
// bands follows slopes, and leaves out what lies between a step up and a step down. A
// band is free if the walks from both edges keep it.
#pragma once

#include "detector/batch.h"

namespace gr::gpudsp::detector {

class floor_fit
{
public:
    GPUDSP_INLINE explicit floor_fit(const tile& t)
        : d_tile(t), d_bands(t.band_results()), d_count(t.bands)
    {
        float spreads[most_bands];
        int known = 0;
        for (int band = 0; band < d_count; ++band) {
            const noise_sample quiet = d_bands[band];
            d_db[band] = quiet.level > 0 ? 10 * log10f(quiet.level) : 0;
            if (quiet.level > 0) {
                d_usable |= bit(band);
                const float alike = pixels_alike(quiet.channel_covariance /
                                                 greater(quiet.variance, 1e-8F));
                spreads[known++] = quiet.spread(quiet.pixels) *
                                   sqrtf(lesser(alike / quiet.channels, 1.0F));
            }
        }
        d_doubt = known > 0 ? 4.34F * sqrtf(2) * median(spreads, known) : 0;
        d_scale = float(most_bands) / d_count;
    }

    GPUDSP_INLINE void write()
    {
        const band_set free = d_usable == 0 ? 0 : free_bands();
        write_nodes(free);
        write_shape(free);
        write_gains();
    }

private:
    using band_set = std::uint64_t;

    // In dB for each 64th of the whole band.
    static constexpr float level_slope = 0.5F;
    static constexpr float steepest = 1.5F;
    static constexpr float steepest_at_edge = 3; ///< where filters roll off
    static constexpr float hidden_drift = 0.05F; ///< of the floor under a signal
    static constexpr float hidden_slope = 0.3F;  ///< the same, if a step down ends that

    GPUDSP_INLINE static band_set bit(int band) { return band_set(1) << band; }
    GPUDSP_INLINE bool has(band_set set, int band) const
    {
        return band >= 0 && band < d_count && (set & bit(band)) != 0;
    }

    GPUDSP_INLINE static float median(float* values, int count)
    {
        for (int n = 1; n < count; ++n) {
            const float value = values[n];
            int at = n;
            for (; at > 0 && values[at - 1] > value; --at) {
                values[at] = values[at - 1];
            }
            values[at] = value;
        }
        return values[count / 2];
    }

    GPUDSP_INLINE float allowed(float slope) const
    {
        return greater(lesser(slope * d_scale, 2 * slope), 4 * d_doubt);
    }

    GPUDSP_INLINE band_set free_bands()
    {
        drop_skirt(0, 1);
        drop_skirt(d_count - 1, -1);
        drop_notches();
        const band_set all = d_usable;
        // A tenth is free. Less than that is the foot of a filter's skirt.
        while (d_usable != 0) {
            const band_set free = walk(1) & walk(-1);
            if (free == 0) {
                break;
            }
            if (level_bands(free) * 64 >= 5 * d_count) {
                return free;
            }
            d_usable &= ~free;
        }
        d_usable = all;
        const band_set free = walk(1) & walk(-1);
        return free != 0 ? free : all;
    }

    /// A filter's skirt that is too steep to follow, in the outer 16th. A walk that began
    /// at its foot would take the pass band for a signal.
    GPUDSP_INLINE void drop_skirt(int band, int way)
    {
        band_set skirt = 0;
        bool is_steep = false;
        for (int n = 0; n < d_count / 16 && has(d_usable, band); ++n, band += way) {
            const float rise = d_db[band + way] - d_db[band];
            if (!has(d_usable, band + way) || rise <= allowed(level_slope)) {
                break;
            }
            skirt |= bit(band);
            is_steep = is_steep || rise > allowed(steepest_at_edge);
        }
        d_usable &= is_steep ? ~skirt : ~band_set(0);
    }

    /// A few narrow dips, as from a filter for DC. Many are the gaps between signals.
    GPUDSP_INLINE void drop_notches()
    {
        band_set notches = 0;
        int count = 0;
        for (int band = 0; band < d_count; ++band) {
            const auto is_above = [&](int other) {
                return !has(d_usable, other) ||
                       d_db[other] > d_db[band] + allowed(steepest);
            };
            if (2 * d_bands[band].channels <= float(d_tile.band_samples) &&
                has(d_usable, band) && is_above(band - 1) && is_above(band + 1)) {
                notches |= bit(band);
                ++count;
            }
        }
        d_usable &=
            count * 20 <= d_count && notches != d_usable ? ~notches : ~band_set(0);
    }

    /// How many are not on a steep slope.
    GPUDSP_INLINE int level_bands(band_set free) const
    {
        int count = 0;
        for (int band = 0; band < d_count; ++band) {
            const auto is_level = [&](int other) {
                return has(free, other) &&
                       fabsf(d_db[other] - d_db[band]) < allowed(level_slope);
            };
            const bool is_lone = !has(free, band - 1) && !has(free, band + 1) &&
                                 has(d_usable, band - 1) && has(d_usable, band + 1);
            count +=
                has(free, band) && (is_lone || is_level(band - 1) || is_level(band + 1));
        }
        return count;
    }

    GPUDSP_INLINE band_set walk(int way) const
    {
        band_set kept = 0;
        int last = -1;   // the last band that was kept
        int before = -1; // and that was seen
        float level = 0;
        bool has_fallen = false;
        for (int n = 0; n < d_count; ++n) {
            const int band = way > 0 ? n : d_count - 1 - n;
            if (!has(d_usable, band)) {
                continue;
            }
            bool is_floor = last < 0;
            if (!is_floor) {
                const float step =
                    allowed(16 * n < 3 * d_count ? steepest_at_edge : steepest);
                const float change = d_db[band] - d_db[before];
                has_fallen = change < -step || (has_fallen && change <= step);
                const float hidden = float((band - last) * way - 1) * d_scale;
                const float slope =
                    has_fallen ? hidden_slope : hidden_drift + fall_at(kept, last, way);
                is_floor = d_db[band] - level <= step + hidden * slope;
            }
            if (is_floor) {
                // One band that is low by chance must not set the level.
                level = last < 0
                            ? d_db[band]
                            : bounded(d_db[last], d_db[band], d_db[band] + allowed(0));
                kept |= bit(band);
                last = band;
                has_fallen = false;
            }
            before = band;
        }
        return kept;
    }

    /// The slope on the way to `last`, if that is downwards.
    GPUDSP_INLINE float fall_at(band_set kept, int last, int way) const
    {
        for (int back = 12; back >= 4; --back) {
            if (has(kept, last - way * back)) {
                const float change = d_db[last] - d_db[last - way * back];
                return bounded(change / (back * d_scale), -hidden_slope, 0.0F);
            }
        }
        return 0;
    }

    /// A band is no lower than both its neighbours, which evens out what is left of dips.
    GPUDSP_INLINE float filled(band_set free, int band) const
    {
        const int below = has(free, band - 1) ? band - 1 : band + 1;
        const int above = has(free, band + 1) ? band + 1 : band - 1;
        const bool is_at_edge = band == 0 || band == d_count - 1;
        return has(free, below) && (below != above || is_at_edge)
                   ? greater(d_db[band], lesser(d_db[below], d_db[above]))
                   : d_db[band];
    }

    GPUDSP_INLINE int next_of(band_set set, int band) const
    {
        do {
            ++band;
        } while (band < d_count && !has(set, band));
        return band;
    }

    GPUDSP_INLINE void write_nodes(band_set free) const
    {
        const float width = float(d_tile.job.channels) / most_bands;
        int below = -1;
        int above = next_of(free, -1);
        for (int node = 0; node < floor_nodes; ++node) {
            const float position = node * width / 2;
            while (above < d_count && d_bands[above].position <= position) {
                below = above;
                above = next_of(free, above);
            }
            float db = 0;
            if (below >= 0 && above < d_count) {
                const float from = d_bands[below].position;
                const float share = (position - from) / (d_bands[above].position - from);
                db = (1 - share) * filled(free, below) + share * filled(free, above);
            } else if (free != 0) {
                const int end = below < 0 ? above : below;
                const int way = below < 0 ? -1 : 1;
                const float slope =
                    has(d_usable, end + way) ? fall_at(free, end, way) : 0;
                db = filled(free, end) +
                     slope * fabsf(position - d_bands[end].position) / width;
            }
            d_tile.floor().nodes[node] = free == 0 ? FLT_MAX : powf(10, db / 10);
        }
    }

    GPUDSP_INLINE float median_of(band_set free, float noise_sample::*field) const
    {
        float values[most_bands];
        int count = 0;
        for (int band = next_of(free, -1); band < d_count; band = next_of(free, band)) {
            values[count++] = d_bands[band].*field;
        }
        return count > 0 ? median(values, count) : 1;
    }

    GPUDSP_INLINE void write_shape(band_set free) const
    {
        const float variance = greater(median_of(free, &noise_sample::variance), 1e-8F);
        const float rows_alike =
            pixels_alike(median_of(free, &noise_sample::row_covariance) / variance);
        const batch& job = d_tile.job;
        const noise_shape shape = {
            job.looks > 0 ? job.looks : 1 / (variance * rows_alike),
            pixels_alike(median_of(free, &noise_sample::channel_covariance) / variance)
        };
        d_tile.floor().shape = shape;
        job.results.shapes[d_tile.index] = shape;
    }

    /// What lifts the whole band by up to 10 dB for three groups of rows is the receiver.
    GPUDSP_INLINE void write_gains() const
    {
        tile_floor& floor = d_tile.floor();
        const int groups = d_tile.groups;
        const float spread = 1 / sqrtf(floor.shape.looks * group_rows);
        const float root = greater(1 - spread * spread / 9 - 1.7F * spread / 3, 0.5F);
        const float expected = root * root * root; // the twentieth of noise alone
        float lasting[most_groups];
        for (int group = 0; group < groups; ++group) {
            // What fills a margin is taken to go on beyond it.
            const bool is_margin =
                (group == 0 && d_tile.start >= margin_rows) ||
                (group == groups - 1 && d_tile.rows - d_tile.stop >= margin_rows);
            const float beside = lesser(floor.gains[greater(group - 1, 0)],
                                        floor.gains[lesser(group + 1, groups - 1)]);
            const float gain =
                lesser(floor.gains[group], is_margin ? FLT_MAX : beside) / expected;
            lasting[group] = gain > 1.15F + spread && gain < 10 ? gain : 1;
        }
        // One group more on either side, which holds the step.
        for (int group = 0; group < groups; ++group) {
            floor.gains[group] = 1;
            for (int other = greater(group - 2, 0); other < lesser(group + 3, groups);
                 ++other) {
                floor.gains[group] = greater(floor.gains[group], lasting[other]);
            }
        }
    }

    const tile& d_tile;
    const noise_sample* d_bands;
    const int d_count;
    float d_db[most_bands];
    band_set d_usable = 0;
    float d_doubt; ///< the deviation of a step from band to band, in dB
    float d_scale; ///< 64ths in a band
};

struct fit_floor {
    batch job;

    GPUDSP_INLINE void operator()(int /*line*/, int number) const
    {
        const tile t(job, number);
        floor_fit(t).write();
    }
};

} // namespace gr::gpudsp::detector
