// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/channel_runs.h"

#include <algorithm>

namespace gr::gpudsp::detector {

namespace {

constexpr float skirt_level = 2;

std::uint64_t rows_of(const tile_report::entry& segment, const tile_report& tile)
{
    return ~std::uint64_t(0) >> (64 - (segment.stop - segment.start))
                                    << (segment.start - tile.start);
}

void note_dips(run& found, const tile_report::entry& segment)
{
    constexpr std::int64_t longest_with_dips = 256;
    if (segment.stop - found.start > longest_with_dips) {
        found.dips = {};
        return;
    }
    if (found.rows > 0 && segment.start > found.hidden_to) {
        found.dips.push_back(found.hidden_to);
    }
    for (std::uint64_t bits = segment.dips; bits != 0; bits &= bits - 1) {
        found.dips.push_back(segment.start + __builtin_ctzll(bits));
    }
}

} // namespace

void channel_runs::add(const tile_report& tile)
{
    cast_shadows(tile);
    std::rotate(d_tile_peaks.begin(), d_tile_peaks.end() - 1, d_tile_peaks.end());
    d_tile_peaks[0] = 0;
    for (const tile_report::entry& segment : tile.segments) {
        const int shaded =
            __builtin_popcountll(d_shadows[segment.channel] & rows_of(segment, tile));
        const bool is_skirt =
            segment.level < skirt_level && 3.0F * float(shaded) > segment.rows;
        run& found = run_for(segment);
        note_dips(found, segment);
        found.stop = found.hidden_to = segment.stop;
        found.held = found.length();
        found.rows += segment.rows;
        found.looks += double(segment.rows) * tile.noise.looks;
        found.clear_looks += is_skirt ? 0 : double(segment.rows) * tile.noise.looks;
        found.level_sum += double(segment.rows) * segment.level;
        found.excess += segment.excess;
        found.floor += segment.floor;
        found.last_level = segment.level;
        d_tile_peaks[0] = std::max(d_tile_peaks[0], segment.level);
    }
    d_highest = *std::max_element(d_tile_peaks.begin(), d_tile_peaks.end());
}

// The skirts of many bursts would else add up to a faint signal that lasts.
void channel_runs::cast_shadows(const tile_report& tile)
{
    std::fill(d_shadows.begin(), d_shadows.end(), 0);
    for (const tile_report::entry& segment : tile.segments) {
        if (segment.level > 2 * skirt_level &&
            segment.stop - segment.start < tile.stop - tile.start) {
            const int reach = int(std::min(3 * std::sqrt(segment.level), 24.0F));
            const int end = std::min(segment.channel + reach + 1, channels());
            const std::uint64_t rows = rows_of(segment, tile);
            for (int channel = std::max(segment.channel - reach, 0); channel < end;
                 ++channel) {
                d_shadows[channel] |= rows;
            }
        }
    }
}

// A run goes on behind a stronger signal, if it is there again when that ends.
run& channel_runs::run_for(const tile_report::entry& segment)
{
    std::vector<run*>& list = d_lists[segment.channel];
    run* best = nullptr;
    float least_change = level_step;
    for (run* each : list) {
        const float ratio = segment.level / each->last_level;
        const float change = std::max(ratio, 1 / ratio);
        if (segment.start <= each->hidden_to + 1 && change < least_change) {
            best = each;
            least_change = change;
        }
    }
    for (run* each : list) {
        const std::int64_t longest =
            each->start == 0 ? std::max(each->length(), d_steady_rows) : each->length();
        if (each != best && segment.level > each->last_level &&
            segment.start <= each->hidden_to &&
            segment.stop <= each->stop + std::min(longest, longest_absence)) {
            each->hidden_to = segment.stop;
        }
    }
    if (best == nullptr) {
        best = d_new.emplace_back(std::make_unique<run>()).get();
        best->channel = segment.channel;
        best->start = segment.start;
        list.push_back(best);
    }
    return *best;
}

std::vector<std::unique_ptr<run>> channel_runs::take_new(std::int64_t before)
{
    const auto later =
        std::stable_partition(d_new.begin(), d_new.end(), [before](const auto& each) {
            return each->start < before;
        });
    std::vector<std::unique_ptr<run>> taken(std::make_move_iterator(d_new.begin()),
                                            std::make_move_iterator(later));
    d_new.erase(d_new.begin(), later);
    return taken;
}

void channel_runs::list(piece& owner)
{
    for (const auto& each : owner.runs) {
        if (!std::exchange(each->is_listed, true)) {
            d_lists[each->channel].push_back(each.get());
        }
    }
}

void channel_runs::unlist(piece& owner, std::int64_t row)
{
    for (const auto* all : { &owner.runs, &owner.lobes }) {
        for (const auto& each : *all) {
            if (each->hidden_to < row) {
                unlist(*each);
            }
        }
    }
}

void channel_runs::unlist(run& gone)
{
    if (std::exchange(gone.is_listed, false)) {
        std::vector<run*>& list = d_lists[gone.channel];
        list.erase(std::find(list.begin(), list.end(), &gone));
    }
}

} // namespace gr::gpudsp::detector
