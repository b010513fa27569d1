// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/tracker.h"

#include "detector/grouping.h"
#include "detector/parts.h"
#include "detector/pauses.h"

#include <algorithm>

namespace gr::gpudsp::detector {
namespace {

constexpr double least_evidence = 24;      ///< noise has that in under one of 10^9 pixels
constexpr double least_faint_evidence = 8; ///< to go on with a signal
constexpr std::int64_t linking_rows = 4;   ///< after its end, a piece may still grow

} // namespace

tracker::tracker(int channels, listener tell)
    : d_steady_rows(std::clamp((1 << 21) / channels, 8, 128)),
      d_tell(std::move(tell)),
      d_runs(channels, d_steady_rows)
{}

// A piece that has ended waits for one more tile, in which its parts may join it.
void tracker::add(const tile_report& tile)
{
    d_runs.add(tile);
    d_channels_alike = tile.noise.channels_alike;
    d_known = tile.stop;
    d_is_last = tile.is_last;
    d_grouped = d_is_last ? d_known : d_known - d_steady_rows;
    group_runs(d_runs.take_new(d_grouped), d_runs, d_steady_rows, d_pieces);

    follow_carriers();

    piece_list ended;
    piece_list lasting;
    for (std::size_t n = 0; n < d_pieces.size(); ++n) { // they grow meanwhile
        piece& each = *d_pieces[n];
        if (each.runs.empty()) {
            continue;
        }
        each.is_faint =
            each.is_faint && each.whole().peak < 1.5 * faint_signals::most_level;
        const bool is_over = has_ended(each);
        if (!each.is_finished && !each.is_faint && (is_over || !each.id)) {
            cut_at_pauses(each);
        }
        (is_over ? ended : lasting).push_back(&each);
    }
    give_to_wholes(ended);
    for (piece* each : lasting) {
        each->is_finished = false;
        announce(*each);
    }
    for (piece* each : ended) {
        if (std::exchange(each->is_finished, true) || d_is_last) {
            publish(*each);
        }
    }
    publish_faint();
    tidy();
}

// Where runs are still to be grouped, all that looks like a pause need not be one.
void tracker::cut_at_pauses(piece& each)
{
    if (each.runs.size() < 2 || evidence_of(each) < least_evidence) {
        return;
    }
    for (const std::int64_t row : pauses_in(each)) {
        if (d_is_last || row + linking_rows < d_grouped) {
            piece& earlier = *d_pieces.emplace_back(each.split_off(row));
            earlier.id = std::exchange(each.id, std::nullopt);
            earlier.announced_start = std::exchange(each.announced_start, INT64_MAX);
            d_runs.list(earlier);
        }
    }
}

// Weak runs that outlast all the rest are another signal, and become a piece of their
// own.
bool tracker::has_ended(piece& each)
{
    if (d_is_last) {
        return true;
    }
    const auto is_alive = [this](const run& one) {
        return one.is_listed && one.hidden_to + linking_rows >= d_grouped;
    };
    double level_sum = 0;
    double alive = 0;
    row_span rows = { INT64_MAX, 0 };
    bool is_still_on = false;
    for (const auto& one : each.runs) {
        level_sum += one->level_sum;
        rows = { std::min(rows.first, one->start), std::max(rows.second, one->stop) };
        if (is_alive(*one)) {
            alive += one->level();
            is_still_on = is_still_on || one->stop == d_known;
        }
    }
    if (alive * 2 * level_step > level_sum / double(rows.second - rows.first)) {
        return false;
    }
    if (is_still_on) {
        piece& rest = *d_pieces.emplace_back(std::make_unique<piece>());
        const auto going = std::stable_partition(
            each.runs.begin(), each.runs.end(), [this](const auto& one) {
                return one->stop < d_known;
            });
        std::for_each(
            going, each.runs.end(), [&rest](auto& one) { rest.add(std::move(one)); });
        each.runs.erase(going, each.runs.end());
        each.forget_outline();
    }
    return true;
}

double tracker::evidence_of(const piece& each) const
{
    return each.evidence(d_channels_alike) * d_sensitivity;
}

void tracker::follow_carriers()
{
    piece_list fresh;
    for (const auto& each : d_pieces) {
        if (each->is_finished) {
            continue;
        }
        each->forget_outline();
        if (!each->is_known() && evidence_of(*each) >= least_evidence) {
            fresh.push_back(each.get());
        }
    }
    std::stable_sort(fresh.begin(), fresh.end(), [](piece* a, piece* b) {
        return a->whole().start < b->whole().start;
    });
    for (piece* each : fresh) {
        if (piece* carrier = carrier_of(*each, d_runs)) {
            carrier->take(*each);
        }
    }
}

// The strongest go first, so that a lobe's scraps find it in its signal.
void tracker::give_to_wholes(piece_list& parts)
{
    piece_list signals;
    for (piece* each : parts) {
        if (!each->is_known() && evidence_of(*each) >= least_faint_evidence) {
            signals.push_back(each);
        }
    }
    std::stable_sort(signals.begin(), signals.end(), [](piece* a, piece* b) {
        return a->whole().power > b->whole().power;
    });
    for (piece* each : signals) {
        if (const auto [whole, is_twin] = whole_of(*each, d_runs, d_known); whole) {
            whole->take(*each, !is_twin);
        }
    }
}

bool tracker::is_lasting(piece& each) const
{
    if (evidence_of(each) < least_evidence || each.whole().length() < d_steady_rows) {
        return false;
    }
    const std::vector<std::int64_t> pauses = pauses_in(each);
    return pauses.empty() || pauses.front() >= each.whole().start + d_steady_rows;
}

void tracker::announce(piece& each)
{
    if (!each.is_known() && is_lasting(each) &&
        whole_of(each, d_runs, d_known).whole == nullptr) {
        each.is_faint = faint_signals::is_faint(each.whole(), evidence_of(each));
        if (!each.is_faint) {
            each.id = d_next_id++;
            each.announced_start = each.whole().start;
            tell(each.whole(), *each.id, true);
        }
    }
    if (each.is_faint) {
        add_faint(each);
    }
}

void tracker::publish(piece& each)
{
    const double evidence = evidence_of(each);
    if (each.id) {
        outline shape = each.whole();
        shape.start = std::min(shape.start, each.announced_start);
        tell(shape, *each.id, false);
    } else if (evidence >= least_faint_evidence) {
        if (each.is_faint || faint_signals::is_faint(each.whole(), evidence)) {
            add_faint(each);
        } else if (evidence >= least_evidence) {
            tell(each.whole(), d_next_id++, false);
        }
    }
    d_runs.unlist(each);
    each.runs.clear();
}

// It is announced late, when the parts before it have come.
void tracker::add_faint(piece& each)
{
    faint_signals::entry& all = d_faint.add(each.whole(), evidence_of(each));
    if (!all.id && !d_is_last && all.evidence >= least_evidence &&
        all.shape.length() >= 2 * (d_steady_rows + most_block_rows)) {
        all.id = d_next_id++;
        tell(all.shape, *all.id, true);
    }
}

// One that is steady, and could have been missed at an end of the stream, gets that end.
void tracker::publish_faint()
{
    const std::int64_t row =
        d_is_last ? INT64_MAX : d_grouped - d_steady_rows - most_block_rows;
    for (faint_signals::entry& each : d_faint.take_ended(row)) {
        outline& shape = each.shape;
        if (const std::int64_t patience = std::min(each.patience(), shape.length());
            shape.length() >= d_steady_rows) {
            shape.start = shape.start <= patience ? 0 : shape.start;
            shape.stop = shape.stop + patience >= d_known ? d_known : shape.stop;
            shape.held = shape.length();
        }
        if (each.id || each.evidence >= least_evidence) {
            tell(shape, each.id ? *each.id : d_next_id++, false);
        }
    }
}

// In a short stream, what lasts nearly throughout is steady.
void tracker::tell(const outline& shape, std::uint64_t id, bool is_ongoing) const
{
    const bool is_steady = shape.held >= std::min(d_steady_rows, d_known - d_known / 5);
    d_tell({ shape, id, is_steady, is_ongoing });
}

// Old runs of a lasting piece stay listed for as long as a part may look for them.
void tracker::tidy()
{
    d_pieces.erase(std::remove_if(d_pieces.begin(),
                                  d_pieces.end(),
                                  [](const auto& each) { return each->runs.empty(); }),
                   d_pieces.end());
    for (const auto& each : d_pieces) {
        d_runs.unlist(*each, d_grouped - 2 * most_block_rows);
        each->fold();
    }
}

void tracker::clear()
{
    for (const auto& one : d_runs.take_new(INT64_MAX)) {
        d_runs.unlist(*one);
    }
    for (const auto& each : std::exchange(d_pieces, {})) {
        d_runs.unlist(*each);
    }
    d_faint = {};
    d_next_id = 0;
}

} // namespace gr::gpudsp::detector
