// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/parts.h"

#include <algorithm>

namespace gr::gpudsp::detector {
namespace {

constexpr double weak_snr = 4;
constexpr double lobe_depth = 4;            ///< the least, under the peak of its signal
constexpr std::size_t most_neighbours = 24; ///< on each side

bool is_tone(const outline& shape)
{
    return shape.high - shape.low < 2.25 * shape.peakedness;
}

/// Another piece, as seen along one row.
struct neighbour {
    piece* owner;
    int gap;      ///< the channels between the two
    int distance; ///< from the part's peak to its bulk
};

class part_test
{
public:
    part_test(piece& part, const channel_runs& listed, std::int64_t end)
        : d_piece(part), d_part(part.whole()), d_listed(listed), d_end(end)
    {}

    belonging find_whole()
    {
        belonging best;
        for (const int way : { -1, 1 }) {
            for (const neighbour& other : neighbours(way)) {
                const outline& whole = other.owner->whole();
                if ((best.whole == nullptr || whole.power > best.whole->whole().power) &&
                    belongs_to(whole, other)) {
                    best = { other.owner, is_twin(whole, other) || is_other_tone(whole) };
                }
            }
        }
        return best;
    }

private:
    bool is_at_peak_row(const run& each) const
    {
        return each.start <= d_part.peak_row + 2 && each.stop >= d_part.peak_row - 1;
    }

    std::vector<neighbour> neighbours(int way) const
    {
        const int width = d_part.high - d_part.low;
        const bool may_be_lobe =
            !d_piece.is_finished && d_listed.highest_level() >= lobe_depth * d_part.snr;
        const int reach =
            4 * width + (may_be_lobe ? std::max(d_listed.channels() / 2, 64) : 8);
        std::vector<neighbour> found;
        int own = 0;
        // What is far away matters only if it is wide.
        for (int distance = 0; distance <= reach && found.size() < most_neighbours;
             distance += 1 + (distance - own) / 64) {
            for (const run* each : d_listed.of(d_part.peak_channel + way * distance)) {
                own = each->owner == &d_piece ? distance : own;
                if (each->owner == &d_piece || each->owner == nullptr ||
                    !is_at_peak_row(*each)) {
                    continue;
                }
                auto known =
                    std::find_if(found.begin(), found.end(), [each](const auto& other) {
                        return other.owner == each->owner;
                    });
                if (known == found.end()) {
                    known =
                        found.insert(known, { each->owner, distance - own - 1, reach });
                }
                if (each->level() * 2 >= each->owner->whole().snr) {
                    known->distance = std::min(known->distance, distance);
                }
            }
        }
        return found;
    }

    bool has_ends(const outline& whole) const
    {
        return whole.start > 0 || whole.stop < d_end;
    }

    /// Noise blurs the ends of what is weak.
    std::int64_t blur() const
    {
        const auto most = std::min<std::int64_t>(d_part.length() / 2, most_block_rows);
        return 2 + (d_part.snr < weak_snr ? most : 0);
    }

    bool belongs_to(const outline& whole, const neighbour& seen) const
    {
        if (is_other_tone(whole)) {
            return true;
        }
        if (whole.energy() < d_part.energy() || d_part.start < whole.start - blur() ||
            d_part.stop > whole.stop + blur()) {
            return false;
        }
        return is_scrap(whole, seen) || is_lobe(whole, seen) || is_twin(whole, seen);
    }

    /// Of a signal that is ragged, or that wanders.
    bool is_scrap(const outline& whole, const neighbour& seen) const
    {
        const int slack = whole.snr < weak_snr ? whole.high - whole.low + 2 : 2;
        const bool is_dense =
            2 * whole.width >= whole.high - whole.low && whole.snr >= weak_snr;
        const bool is_in_band =
            d_part.low >= whole.low - slack && d_part.high <= whole.high + slack;
        const bool is_alike = d_part.snr <= 3 * std::max(whole.snr, whole.peak / 2);
        // Where the width keeps changing, a scrap may be of any level, or jut out.
        const bool is_fringe = whole.peakedness > 1.5 &&
                               whole.length() > 8 * d_part.length() &&
                               d_part.power < whole.power / 2 &&
                               d_part.high > whole.low && d_part.low < whole.high;
        return (is_in_band && is_alike && (seen.gap <= 2 || is_dense)) ||
               (is_fringe && seen.gap <= 2);
    }

    /// Keying spreads power that falls with the square of the distance. A clear signal at
    /// such a level is one of its own, unless it has a mirror image.
    bool is_lobe(const outline& whole, const neighbour& seen) const
    {
        const double distance = seen.distance + whole.width / 2;
        const double skirt =
            whole.power * std::max(whole.width, 3.0) / (2 * distance * distance);
        if (d_part.snr > std::min(skirt, whole.peak / lobe_depth)) {
            return false;
        }
        // Much else may happen beside a signal that lasts.
        const bool is_brief =
            has_ends(whole) && whole.length() < 2 * std::int64_t(most_block_rows);
        const bool is_with_start =
            whole.start > 0 && d_part.start <= whole.start + blur();
        const bool is_with_stop =
            whole.stop < d_end && d_part.stop >= whole.stop - blur();
        const bool is_timed = is_brief || is_with_start || is_with_stop;
        const bool is_click = d_part.length() <= 3;
        const bool is_splash =
            seen.gap <= 2 && d_part.high - d_part.low <= 2 * (whole.high - whole.low);
        return (d_part.snr < weak_snr && (is_timed || seen.gap <= 2)) ||
               (is_click && (is_timed || is_splash)) || is_mirrored(whole);
    }

    bool is_mirrored(const outline& whole) const
    {
        if (d_part.length() * 10 < whole.length() * 7) {
            return false;
        }
        const int mirror = int(std::lround(2 * whole.centre - d_part.peak_channel));
        const int reach = 2 + int(std::min(d_part.width / 2, 64.0));
        for (int channel = mirror - reach; channel <= mirror + reach; ++channel) {
            for (const run* each : d_listed.of(channel)) {
                if (each->owner != &d_piece && is_at_peak_row(*each) &&
                    each->level() * 3 > d_part.snr && each->level() < 3 * d_part.peak &&
                    each->length() <= 2 * d_part.length() + 2) {
                    return true;
                }
            }
        }
        return false;
    }

    /// What begins and ends with the whole is the same signal if the two touch, if it is
    /// a sideband, or if they are the rounded humps of FSK. Plain tones and flat blocks
    /// stay apart.
    bool is_twin(const outline& whole, const neighbour& seen) const
    {
        const auto is_hump = [](const outline& each) {
            return !is_tone(each) && each.peakedness > 1.3;
        };
        const int apart = std::max(whole.low - d_part.high, d_part.low - whole.high);
        const int slack = apart <= 1 ? 2 : 1;
        if (!has_ends(whole) || std::abs(whole.start - d_part.start) > slack ||
            std::abs(whole.stop - d_part.stop) > slack) {
            return false;
        }
        return (apart <= 1 && !(is_tone(whole) && is_tone(d_part))) ||
               (apart <= 3 && is_tone(whole) && !is_tone(d_part) && is_mirrored(whole)) ||
               (is_hump(whole) && is_hump(d_part) && whole.power < 4 * d_part.power &&
                seen.gap <= 3 * (d_part.high - d_part.low));
    }

    /// Where a spectrum is as short as a symbol, the tones of narrow FSK take turns.
    bool is_other_tone(const outline& whole) const
    {
        const int apart = std::max(whole.low - d_part.high, d_part.low - whole.high);
        return d_part.looks < 2.5 && apart <= 2 && d_part.high - d_part.low <= 7 &&
               whole.high - whole.low <= 12 &&
               whole.length() < 2 * std::int64_t(most_block_rows) &&
               d_part.length() < 2 * std::int64_t(most_block_rows) &&
               d_part.start <= whole.stop && whole.start <= d_part.stop &&
               !(is_tone(whole) && is_tone(d_part)) && whole.snr < 3 * d_part.snr &&
               d_part.snr < 3 * whole.snr;
    }

    piece& d_piece;
    const outline d_part;
    const channel_runs& d_listed;
    const std::int64_t d_end;
};

/// `is_spread` tells that the level at the carrier has changed.
bool goes_on_as(const outline& whole, const outline& part, bool is_spread)
{
    const int whole_width = whole.high - whole.low;
    const int part_width = part.high - part.low;
    if (std::abs(whole.centre - part.centre) > 1 + (whole_width + part_width) / 6.0 ||
        whole.start >= part.start - 2 || whole.stop < part.start) {
        return false;
    }
    const double share = part.power / whole.power;
    const bool may_be_sidebands = whole.stop >= part.stop &&
                                  part_width <= 4 * whole_width + 8 &&
                                  (whole_width <= 4 || whole.peakedness > 1.5);
    // A burst on a line that was always there, as at DC, is no part of it.
    return share < 0.3
               ? may_be_sidebands
               : share < 3 && (is_spread || (may_be_sidebands && whole.start > 0));
}

} // namespace

piece* carrier_of(piece& later, const channel_runs& listed)
{
    const outline& part = later.whole();
    const int reach = 1 + (part.high - part.low) / 6;
    const int centre = int(std::lround(part.centre));
    for (int channel = centre - reach; channel <= centre + reach; ++channel) {
        for (const run* each : listed.of(channel)) {
            if (each->owner != nullptr && each->owner != &later &&
                each->start < part.start && each->stop >= part.start &&
                goes_on_as(each->owner->whole(), part, each->stop < part.stop)) {
                return each->owner;
            }
        }
    }
    return nullptr;
}

belonging whole_of(piece& part, const channel_runs& listed, std::int64_t end)
{
    return part_test(part, listed, end).find_whole();
}

} // namespace gr::gpudsp::detector
