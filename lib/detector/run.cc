// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/run.h"

#include "detector/pauses.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace gr::gpudsp::detector {
namespace {

constexpr double floor_doubt = 1.12;
constexpr double run_toll = 4; ///< the evidence that any run has for being one

struct channel_sums {
    double excess = 0;
    double floor = 0;
};

/// The channels that leave out so much of the power on each side.
std::pair<int, int>
bulk_of(const std::vector<channel_sums>& channels, double total, double left_out)
{
    int low = 0;
    int high = int(channels.size());
    for (double sum = 0;
         low + 1 < high && (sum += channels[low].excess) < left_out * total;) {
        ++low;
    }
    for (double sum = 0;
         low + 1 < high && (sum += channels[high - 1].excess) < left_out * total;) {
        --high;
    }
    return { low, high };
}

outline outline_of(const piece& whole, row_span span)
{
    std::vector<const run*> runs;
    double peak = 0;
    for (const auto& each : whole.runs) {
        if (each->start < span.second && each->stop > span.first) {
            runs.push_back(each.get());
            peak = std::max(peak, each->level());
        }
    }
    // What lies under the noise beside a clear signal may well be another's.
    const auto is_slight = [peak](const run* each) {
        return each->level() < std::min(peak / 6, 1.0);
    };
    runs.erase(std::remove_if(runs.begin(), runs.end(), is_slight), runs.end());
    outline found;
    std::tie(found.start, found.stop) = span;
    const auto [lowest, highest] =
        std::minmax_element(runs.begin(), runs.end(), [](auto* a, auto* b) {
            return a->channel < b->channel;
        });
    const int first = (*lowest)->channel;
    std::vector<channel_sums> channels((*highest)->channel + 1 - first);
    const auto rows = double(found.length());
    const auto inside = [&found](const run& each) {
        return row_span(std::max(each.start, found.start),
                        std::min(each.stop, found.stop));
    };
    double pixels = 0;
    double total = 0;
    double strongest = 0;
    for (const run* each : runs) {
        const auto [start, stop] = inside(*each);
        const double share = double(stop - start) / double(each->length());
        const double excess = share * std::max(each->excess, 1e-3 * each->floor);
        channels[each->channel - first].excess += excess;
        channels[each->channel - first].floor += share * each->floor;
        total += excess;
        pixels += share * each->rows;
        found.power += share * each->level_sum / rows;
        found.peak = std::max(found.peak, each->level());
        if (share * each->level_sum > strongest) {
            strongest = share * each->level_sum;
            found.peak_channel = each->channel;
            found.peak_row = (start + stop) / 2;
        }
    }
    const auto [low, high] = bulk_of(channels, total, 0.005);
    const auto [core_low, core_high] = bulk_of(channels, total, 0.05);
    channel_sums band;
    double squares = 0;
    for (int channel = low; channel < high; ++channel) {
        band.excess += channels[channel].excess;
        band.floor += channels[channel].floor;
        squares += std::pow(channels[channel].excess / total, 2);
        found.centre += channels[channel].excess * (first + channel);
    }
    found.low = first + low;
    found.high = first + high;
    found.centre /= band.excess;
    found.width = std::clamp<double>(pixels / rows, 1, core_high - core_low);
    found.peakedness = squares * (high - low);
    found.excess = total / rows;
    found.looks = runs.front()->looks / runs.front()->rows;
    found.snr = band.excess / band.floor;
    for (const run* each : runs) {
        if (each->level() * 4 > found.snr) {
            const auto [start, stop] = inside(*each);
            found.held = std::max(found.held, std::min(each->held, stop - start));
        }
    }
    return found;
}

} // namespace

double run::evidence() const
{
    const double ratio = std::max((1 + level()) / floor_doubt, 1.0);
    return clear_looks * (ratio - 1 - std::log(ratio));
}

std::unique_ptr<run> run::split_off(std::int64_t row)
{
    auto earlier = std::make_unique<run>(*this);
    const double share = double(row - start) / double(length());
    for (double run::*sum : { &run::rows,
                              &run::looks,
                              &run::clear_looks,
                              &run::level_sum,
                              &run::excess,
                              &run::floor }) {
        (*earlier).*sum *= share;
        this->*sum *= 1 - share;
    }
    earlier->is_listed = false;
    earlier->stop = earlier->hidden_to = start = row;
    earlier->held = std::min(held, earlier->length());
    held = std::min(held, length());
    const auto later = std::lower_bound(dips.begin(), dips.end(), row);
    earlier->dips.resize(later - dips.begin());
    dips.erase(dips.begin(), later);
    return earlier;
}

void piece::add(std::unique_ptr<run> more)
{
    more->owner = this;
    runs.push_back(std::move(more));
    forget_outline();
}

void piece::take(piece& other, bool as_lobe)
{
    for (auto [from, to] :
         { std::pair(&other.runs, as_lobe ? &lobes : &runs), { &other.lobes, &lobes } }) {
        for (auto& each : std::exchange(*from, {})) {
            to->emplace_back(std::move(each))->owner = this;
        }
    }
    if (!as_lobe) {
        forget_outline();
    }
    id = id ? id : other.id;
    announced_start = std::min(announced_start, other.announced_start);
    is_faint = !id && (is_faint || other.is_faint);
}

void piece::fold()
{
    const auto is_gone = [](const auto& each) { return !each->is_listed; };
    lobes.erase(std::remove_if(lobes.begin(), lobes.end(), is_gone), lobes.end());
    if (runs.size() < 2 * d_folded + 4096) {
        return;
    }
    std::map<int, run*> sums;
    for (auto& each : runs) {
        run* sum = each->is_listed
                       ? each.get()
                       : sums.emplace(each->channel, each.get()).first->second;
        if (sum != each.get()) {
            sum->start = std::min(sum->start, each->start);
            sum->stop = std::max(sum->stop, each->stop);
            sum->held = std::max(sum->held, each->held);
            sum->dips.clear();
            sum->rows += each->rows;
            sum->looks += each->looks;
            sum->clear_looks += each->clear_looks;
            sum->level_sum += each->level_sum;
            sum->excess += each->excess;
            sum->floor += each->floor;
            each.reset();
        }
    }
    runs.erase(std::remove(runs.begin(), runs.end(), nullptr), runs.end());
    d_folded = runs.size();
}

double piece::evidence(float channels_alike) const
{
    double best = 0;
    double sum = 0;
    for (const auto& each : runs) {
        const double own = each->evidence();
        best = std::max(best, own);
        sum += std::max(own - run_toll, 0.0);
    }
    return std::max(best, sum / channels_alike);
}

const outline& piece::whole()
{
    if (!d_whole) {
        d_whole = outline_of(*this, strong_rows(*this));
    }
    return *d_whole;
}

std::unique_ptr<piece> piece::split_off(std::int64_t row)
{
    auto earlier = std::make_unique<piece>();
    for (auto& each : runs) {
        if (each->stop <= row) {
            earlier->add(std::move(each));
        } else if (each->start < row) {
            earlier->add(each->split_off(row));
        }
    }
    runs.erase(std::remove(runs.begin(), runs.end(), nullptr), runs.end());
    forget_outline();
    return earlier;
}

} // namespace gr::gpudsp::detector
