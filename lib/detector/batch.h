// SPDX-License-Identifier: GPL-3.0-or-later
// What the detector's stages share. A row is one spectrum, and a tile is `block` rows.
// Each tile is judged alone, in a window that has some rows more on either side.
#pragma once

#include "common/arithmetic.h"

#include <cfloat>
#include <cmath>
#include <cstdint>

namespace gr::gpudsp::detector {

constexpr int group_rows = 8; ///< are averaged to tell whether a channel is quiet
constexpr int margin_rows = group_rows;
constexpr int most_block_rows = 64;
constexpr int most_window_rows = most_block_rows + 2 * margin_rows;
constexpr int most_groups = most_window_rows / group_rows;

// The floor is measured in bands of equal width, on a sample of each one's channels.
constexpr int most_bands = 64;
constexpr int most_band_samples = 64;
constexpr int floor_nodes = 2 * most_bands + 1;

/// Levels that differ by more than this factor belong to different signals.
constexpr float level_step = 8;

/// The pixels that share one independent value, if their correlation is bell-shaped.
GPUDSP_INLINE float pixels_alike(float correlation)
{
    const float next = bounded(correlation, 1e-6F, 0.99F);
    return greater(sqrtf(-float(pi) / logf(next)), 1 + 2 * next);
}

/// Some channels' noise. The level is 0 if there is none.
struct noise_sample {
    float level;
    float position;           ///< in channels
    float variance;           ///< of a pixel, over the level's square
    float row_covariance;     ///< likewise, with the next row
    float channel_covariance; ///< and with the next channel
    float pixels;             ///< in each channel
    float channels;

    /// The deviation of a mean over so many rows of a channel, over the level.
    GPUDSP_INLINE float spread(float rows) const
    {
        const float alike = pixels_alike(row_covariance / greater(variance, 1e-8F));
        return sqrtf(variance * lesser(alike / rows, 1.0F));
    }
};

/// Noise in a tile is gamma-distributed, and correlated over some channels.
struct noise_shape {
    float looks;
    float channels_alike;
};

struct tile_floor {
    noise_shape shape;
    float nodes[floor_nodes]; ///< evenly spaced, from one edge of the band to the other
    float gains[most_groups]; ///< of each group of rows, as after a step of an AGC
};

/// The rows of one channel and tile in which a signal keeps its level.
struct alignas(16) segment {
    std::uint16_t start;
    std::uint16_t stop;
    float level;  ///< its excess over the floor, as a multiple of the floor
    float excess; ///< summed over the rows, in the input's unit
    float floor;  ///< likewise
};

/// Where results go: pinned memory, of which only what holds a signal is written.
struct batch_results {
    noise_shape* shapes; ///< [tile]
    /// [tile][channel]: a bit for each row of a clear segment that looks like noise.
    /// Alone it is chance, but those of many channels show a pause.
    std::uint64_t* dips;
    std::uint8_t* counts; ///< [tile][channel]
    segment* segments;    ///< [tile][slot][channel], the latest first
};

/// Consecutive tiles.
struct batch {
    const float* power; ///< from the first row of history on
    int channels;
    int block;
    int history; ///< rows before the first tile
    int rows;    ///< all that there are
    int tiles;
    float last_weight; ///< of the last row, if it averages fewer segments
    float looks;       ///< 0 to measure it
    float sensitivity;

    noise_sample* samples; ///< [tile][sample]
    float* group_levels;   ///< [tile][group][sample], over the sample's level
    noise_sample* bands;   ///< [tile][band]
    tile_floor* floors;
    batch_results results;

    GPUDSP_INLINE int slots() const { return block / 2; }
    GPUDSP_INLINE int most_samples() const
    {
        return lesser(channels, most_bands * most_band_samples);
    }
};

/// Zeros stand for lost samples, and say as little of the noise as a NaN does.
GPUDSP_INLINE bool is_valid(float power) { return (power > 1e-35F) & (power <= FLT_MAX); }

struct tile {
    const batch& job;
    int index;
    int first; ///< the window's first row in the batch
    int rows;  ///< in the window
    int start; ///< the tile's own rows in the window
    int stop;
    int whole_rows; ///< those that the floor is measured on
    int groups;
    int bands;
    int band_samples;

    GPUDSP_INLINE tile(const batch& all, int number) : job(all), index(number)
    {
        const int own = job.history + index * job.block;
        const int end = lesser(own + job.block + margin_rows, job.rows);
        first = greater(end - job.block - 2 * margin_rows, 0);
        rows = end - first;
        start = own - first;
        stop = lesser(start + job.block, rows);
        whole_rows = rows - (rows > 1 && weight(rows - 1) < 1 ? 1 : 0);
        groups = greater(whole_rows / group_rows, 1);
        // A band needs 8 channels, and enough pixels for a level.
        bands = bounded(job.channels * lesser(whole_rows, 32) / 256, 1, most_bands);
        band_samples = lesser(job.channels / bands, most_band_samples);
    }

    GPUDSP_INLINE const float* row(int number) const
    {
        return job.power + std::size_t(first + number) * job.channels;
    }
    GPUDSP_INLINE float weight(int number) const
    {
        return first + number == job.rows - 1 ? job.last_weight : 1;
    }
    GPUDSP_INLINE int group_of(int number) const
    {
        return lesser(number / group_rows, groups - 1);
    }
    GPUDSP_INLINE int group_end(int group) const
    {
        return group == groups - 1 ? whole_rows : (group + 1) * group_rows;
    }

    GPUDSP_INLINE int samples() const { return bands * band_samples; }
    /// They are uneven, so that a comb of carriers cannot cover them all.
    GPUDSP_INLINE int channel_of(int sample) const
    {
        const int low = int(std::int64_t(sample) * job.channels / samples());
        return low +
               int(unsigned(sample) * 2654435761U >> 8) % (job.channels / samples());
    }
    GPUDSP_INLINE noise_sample* sample_results() const
    {
        return job.samples + index * job.most_samples();
    }
    GPUDSP_INLINE float* group_levels(int group) const
    {
        return job.group_levels + (index * most_groups + group) * job.most_samples();
    }
    GPUDSP_INLINE noise_sample* band_results() const
    {
        return job.bands + index * most_bands;
    }
    GPUDSP_INLINE tile_floor& floor() const { return job.floors[index]; }
};

} // namespace gr::gpudsp::detector
