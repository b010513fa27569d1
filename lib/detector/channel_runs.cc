// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/channel_runs.h"

#include <algorithm>

namespace gr::gpudsp::detector {

namespace {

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
    for (const tile_report::entry& segment : tile.segments) {
        run& found = run_for(segment);
        note_dips(found, segment);
        found.stop = found.hidden_to = segment.stop;
        found.held = found.length();
        found.rows += segment.rows;
        found.looks += double(segment.rows) * tile.noise.looks;
        found.level_sum += double(segment.rows) * segment.level;
        found.excess += segment.excess;
        found.floor += segment.floor;
        found.last_level = segment.level;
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
