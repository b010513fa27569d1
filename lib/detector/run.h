// SPDX-License-Identifier: GPL-3.0-or-later
// The host's view of what the engine finds. A run is one channel's segments of one level,
// joined across tiles, and a piece is runs that belong together. Rows count from the last
// restart, and levels are multiples of the floor.
#pragma once

#include "detector/engine.h"

#include <optional>

namespace gr::gpudsp::detector {

/// The rows for which a signal may be hidden or lost, and stay the same one.
constexpr std::int64_t longest_absence = 1024;

struct piece;

struct run {
    int channel = 0;
    std::int64_t start = 0;
    std::int64_t stop = 0;
    std::int64_t hidden_to = 0; ///< stronger signals cover it from `stop` to here
    std::int64_t held = 0;      ///< its length, or the longest of those folded into it
    double rows = 0;            ///< in which it was seen
    double looks = 0;           ///< in all of those
    double clear_looks = 0;     ///< in those that no burst's skirt explains
    double level_sum = 0;
    double excess = 0;
    double floor = 0;
    float last_level = 0;
    std::vector<std::int64_t> dips; ///< rows that look like noise, while it is short
    bool is_listed = true;          ///< in its channel, where neighbours can find it
    piece* owner = nullptr;
    int node = 0; ///< for the grouping

    double level() const { return level_sum / rows; }
    std::int64_t length() const { return stop - start; }
    /// Takes the rows before this one out of it.
    std::unique_ptr<run> split_off(std::int64_t row);
    /// The log-likelihood over noise, allowing for a floor that is a little off.
    double evidence() const;
};

/// A piece in figures, or one stretch of time of it.
struct outline {
    std::int64_t start = 0;
    std::int64_t stop = 0;
    int low = 0; ///< the channels with 99% of the power, up to before `high`
    int high = 0;
    double centre = 0;
    double width = 0;      ///< at one time, of the bulk of the power
    double power = 0;      ///< the sum of a row's levels
    double peak = 0;       ///< the highest level
    double peakedness = 0; ///< 1 for a flat spectrum
    double excess = 0;     ///< of a row, in the input's unit
    double snr = 0;
    double looks = 0;      ///< in a pixel
    std::int64_t held = 0; ///< the rows for which it keeps its channels
    int peak_channel = 0;
    std::int64_t peak_row = 0;

    std::int64_t length() const { return stop - start; }
    double energy() const { return power * double(length()); }
};

struct piece {
    std::vector<std::unique_ptr<run>> runs; ///< none once it has joined another
    std::vector<std::unique_ptr<run>>
        lobes;                       ///< which do not shape it, while they are listed
    std::optional<std::uint64_t> id; ///< once it is announced
    std::int64_t announced_start = INT64_MAX; ///< which stronger rows do not move
    bool is_faint = false; ///< and lasting, so that faint_signals has it
    bool is_finished = false;
    int node = -1;

    bool is_known() const { return id || is_faint; }
    void add(std::unique_ptr<run> more);
    void take(piece& other, bool as_lobe = false);
    /// Bounds the runs of an endless piece, by summing each channel's old ones.
    void fold();

    double evidence(float channels_alike) const;

    /// Without the weak rows at either end. It is kept until forget_outline().
    const outline& whole();
    void forget_outline() { d_whole.reset(); }
    /// Removes and gives its runs' rows before this one.
    std::unique_ptr<piece> split_off(std::int64_t row);

private:
    std::optional<outline> d_whole;
    std::size_t d_folded = 0;
};

} // namespace gr::gpudsp::detector
