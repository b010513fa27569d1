// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/bits.h"

#include <gr-gpudsp/types.h>

#include <cstdint>
#include <functional>

// What the flagger's stages work on. Each block of spectra is searched as a *tile*,
// with margins of its neighbours' spectra, so all tiles of a batch are independent.
// A tile's *lines* are its channels (axis 0) and its spectra or *rows* (axis 1).
namespace gr::gpudsp::flagger {

constexpr int margin_rows = 64;
constexpr int most_windows = 9;
constexpr int word_bits = 32;

constexpr int group = 15; ///< values in a median
constexpr int samples = group * group;
constexpr int most_cells = 32;
constexpr int tile_shares = 64;

/// A pixel's excess over the background, from -511 to 511 units, times 64, plus `dip` if
/// it is flagged as too low, plus a mark.
using pixel = std::int16_t;
constexpr int most_units = 511;
constexpr int dip = 32;

/// For arithmetic that fits in a pixel: a CPU does twice as much of it at once.
#ifdef __CUDA_ARCH__
using small = int;
#else
using small = pixel;
#endif

/// Marks from 1 up say which sweep flagged a pixel. So a sweep can work in place: it
/// takes its own marks for none.
enum mark : int {
    clear = 0,
    flagged = 1,
    lasting = 29,
    invalid = 30,
    protected_pixel = 31
};

GPUDSP_INLINE int units_of(pixel p) { return p >> 6; }
GPUDSP_INLINE int mark_of(pixel p) { return p & 31; }
GPUDSP_INLINE bool is_flagged(pixel p) { return unsigned(mark_of(p) - 1) < invalid - 1; }
GPUDSP_INLINE pixel unflagged(pixel p) { return pixel(p & -2 * dip); }
GPUDSP_INLINE void flag(pixel& p, int sweep = flagged)
{
    if (const pixel before = p; mark_of(before) == clear) {
        p = pixel(before | sweep);
    }
}

/// Neighbouring pixels from a multiple of 8 on, which a GPU thread loads 8 at a time.
template <int Count>
struct alignas(16) pixel_run {
    pixel values[Count];
};

template <int Count>
GPUDSP_INLINE pixel_run<Count> read_pixels(const pixel* first)
{
    return *reinterpret_cast<const pixel_run<Count>*>(first);
}

/// One SumThreshold window along one axis, in units.
struct window_limit {
    int sum;  ///< that a window must pass
    int low;  ///< or fall below
    int fill; ///< what a flagged pixel counts as
};

/// What is known of a tile as a whole. Sigmas and excesses are parts of the background.
struct tile_state {
    float sigma;
    float near[2]; ///< the correlation of neighbouring pixels, along a line of each axis
    float far;     ///< and of those several channels apart
    float step;    ///< the least difference of two powers, as rounding leaves one
    float lift;    ///< added to every power, where 0 is data
    float mean;
    float weight; ///< the mean of the clear pixels' weights
    float unit;
    float first_limit;
    float first_low;
    int low; ///< the winsorizing bounds, in units
    int high;
    window_limit limits[most_windows][2];
};

/// A tile's small tables. The drift's grid has *parts* of its rows, and *cells* of its
/// channels.
struct tile_tables {
    struct {
        float ratio;
        float step;
        float negative;
        float zero;
    } pairs[samples];
    float crude[samples]; ///< the power of some channels
    float totals[7][tile_shares];
    float drift[group][most_cells];
    float changes[group][most_cells];
    float counts[group][most_cells];
    float change_noise[most_cells];
    float common_change[group]; ///< of all cells, which is gain
    float common[group];
};

/// What a tile leaves for the next, in one channel.
struct handover {
    std::uint64_t margin; ///< the flags after its block
    float evidence;       ///< of a carrier, which is flagged above 1
};

/// The numbers that each line has. Levels are natural logarithms, and NaN if unknown.
enum class field {
    level,  ///< as measured
    noise,  ///< of that
    narrow, ///< as its neighbours have it
    rough,  ///< how they scatter about that
    fit,    ///< the background
    scale,  ///< of a row: exp(-fit)
    whole,  ///< the evidence for flagging the line from end to end
    usable, ///< clear or flagged pixels
    count,  ///< of clear pixels; the sums below are over these
    // Channels only
    sum,
    squares,
    next_row,
    next_channel,
    far_channel,
    weights,
    scatter, ///< the sigma of those pixels
    excess,  ///< and their mean
    sigma,   ///< the noise that the channel is searched with
    weight,  ///< the tile's sigma over that
    usual,   ///< the commonest of the parts' levels
    lowest,  ///< the lowest and highest clusters of them
    highest,
    floor, ///< the lowest of them all, over the first background
    above, ///< the level over the background, after the first pass
    above_noise,
    remembered, ///< the same, in sigmas, over recent blocks
    remembered_rows,
    end
};

/// The numbers that each channel has in each part.
enum class part_field {
    level,
    sum = level, ///< of clear pixels, once the levels are used
    count,
    scale, ///< one over the bandpass and its drift
    end
};

constexpr int row_shares = 32;

struct tuning {
    float sensitivity;
    float threshold;
    float ratio;
    int windows;
    int passes;
    int eta; ///< in 1024ths
    flagger_replace replace;
    bool transients;
    bool zero_is_data;
};

struct batch {
    // Fixed for an engine's life
    int channels;
    int pitch; ///< `channels`, rounded up to whole words
    int block;
    int ahead;                        ///< the margin after a block
    int most_rows;                    ///< of a tile, rounded up to whole words
    const std::uint8_t* is_protected; ///< 1 for each protected channel
    pixel* all_pixels;
    tile_state* states;
    float* all_fields;
    float* all_row_scratch; ///< 3 * row_shares a row
    tile_tables* all_tables;
    handover* handovers;      ///< the last batch's, and then each tile's
    std::uint32_t* all_words; ///< the mask as bits: along channels, then along rows
    int* all_credits;         ///< two a word
    float* memory;            ///< field::remembered and its rows, from batch to batch
    float* reports; ///< each channel's flagged part, then the negative and zero parts

    tuning tune;
    const float* power;
    int history;   ///< rows of `power` before the first block
    int spectra;   ///< in the blocks
    int available; ///< rows of `power`
    int tiles;
    bool remembers;

    GPUDSP_INLINE std::size_t tile_pixels() const
    {
        return std::size_t(most_rows) * pitch;
    }
    GPUDSP_INLINE std::size_t tile_words() const { return 2 * tile_pixels() / word_bits; }
    GPUDSP_INLINE std::size_t tile_fields() const
    {
        return (std::size_t(field::end) + std::size_t(part_field::end) * most_parts()) *
                   pitch +
               std::size_t(field::sum) * most_rows;
    }
    GPUDSP_INLINE int most_parts() const { return lesser(most_rows / 16, group); }
    GPUDSP_INLINE int cells() const { return bounded(channels / 16, 4, most_cells); }
    GPUDSP_INLINE int cell_start(int cell) const { return cell * channels / cells(); }
    GPUDSP_INLINE int report_floats() const { return channels + 2; }
    GPUDSP_INLINE int most_lines(int axis) const
    {
        return axis == 0 ? channels : most_rows;
    }
};

/// One tile of a batch.
struct tile {
    const batch& job;
    int index;
    int first_own; ///< the block's first row
    int own_rows;
    int rows;

    GPUDSP_INLINE tile(const batch& all, int at)
        : job(all),
          index(at),
          first_own(lesser(all.history + at * all.block, margin_rows)),
          own_rows(lesser(all.spectra - at * all.block, all.block)),
          rows(first_own + lesser(all.available - all.history - at * all.block,
                                  all.block + all.ahead))
    {}

    GPUDSP_INLINE int lines(int axis) const { return axis == 0 ? job.channels : rows; }
    GPUDSP_INLINE int parts() const { return bounded(rows / 16, 1, group); }
    GPUDSP_INLINE int part_start(int part) const { return part * rows / parts(); }
    GPUDSP_INLINE tile_state& state() const { return job.states[index]; }
    GPUDSP_INLINE tile_tables& tables() const { return job.all_tables[index]; }

    GPUDSP_INLINE bool follows_another() const { return index > 0 || job.remembers; }
    GPUDSP_INLINE handover* received() const
    {
        return job.handovers + std::size_t(index) * job.channels;
    }
    GPUDSP_INLINE handover* handed_on() const { return received() + job.channels; }

    GPUDSP_INLINE const float* power(int row) const
    {
        return job.power +
               std::size_t(job.history + index * job.block - first_own + row) *
                   job.channels;
    }
    GPUDSP_INLINE pixel* pixels(int row) const
    {
        return job.all_pixels + index * job.tile_pixels() + std::size_t(row) * job.pitch;
    }
    GPUDSP_INLINE float* operator()(field name, int axis = 0) const
    {
        const std::size_t for_channels = std::size_t(axis == 0 ? name : field::end);
        return job.all_fields + index * job.tile_fields() + for_channels * job.pitch +
               axis * std::size_t(name) * job.most_rows;
    }
    GPUDSP_INLINE float* operator()(part_field name, int part) const
    {
        return (*this)(field::sum, 1) +
               (std::size_t(name) * job.most_parts() + part) * job.pitch;
    }
    GPUDSP_INLINE float* row_scratch(int row) const
    {
        return job.all_row_scratch +
               (std::size_t(index) * job.most_rows + row) * 3 * row_shares;
    }
    GPUDSP_INLINE float* report() const
    {
        return job.reports + std::size_t(index) * job.report_floats();
    }
};

/// Neighbouring channels that a stage takes together: one for a GPU thread, and many
/// for a CPU's vector instructions.
template <int Most>
struct strip {
    static constexpr int most = Most;
    int first;
    int count = 1;
    GPUDSP_INLINE int width() const { return Most == 1 ? 1 : count; }
};

struct range {
    int begin;
    int end;
};

/// A strip's channels from top to bottom, for one worker. A GPU has several threads share
/// that work, with the same two functions.
template <int Most>
struct column : strip<Most> {
    /// Which of `total` things this worker takes.
    range share(int total) const { return { 0, total }; }

    /// Combines each worker's value. All of them must call it, and all get the result.
    template <typename Value, typename Combine = std::plus<>>
    Value join(Value own, Combine /*combine*/ = {}) const
    {
        return own;
    }
};

} // namespace gr::gpudsp::flagger
