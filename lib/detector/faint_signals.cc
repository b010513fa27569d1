// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/faint_signals.h"

namespace gr::gpudsp::detector {
namespace {

constexpr double unmissable = 40; ///< the evidence of rows that the engine does not lose

bool are_one(const faint_signals::entry& first, const faint_signals::entry& second)
{
    const auto is_alike = [](double a, double b, double most) {
        return a < most * b && b < most * a;
    };
    const outline& a = first.shape;
    const outline& b = second.shape;
    const std::int64_t gap = std::max(a.start - b.stop, b.start - a.stop);
    return gap <= std::max(first.patience(), second.patience()) &&
           !(first.id && second.id) && is_alike(a.peak, b.peak, level_step) &&
           is_alike(a.high - a.low + 2, b.high - b.low + 2, 3);
}

} // namespace

std::int64_t faint_signals::entry::patience() const
{
    const bool may_miss_tiles = shape.length() >= 2 * std::int64_t(group_rows) &&
                                row_evidence * most_block_rows < unmissable;
    return may_miss_tiles
               ? std::min(8 * shape.length(), longest_absence)
               : std::min(std::int64_t(unmissable / row_evidence), shape.length() / 4);
}

bool faint_signals::is_faint(const outline& shape, double evidence)
{
    return shape.peak < most_level && evidence / double(shape.length()) < unmissable / 4;
}

faint_signals::entry& faint_signals::add(const outline& shape, double evidence)
{
    entry all = { shape, evidence, evidence / double(shape.length()), std::nullopt };
    const auto end = d_waiting.upper_bound(shape.high);
    for (auto each = d_waiting.lower_bound(shape.low - 1); each != end;) {
        if (!are_one(each->second, all)) {
            ++each;
            continue;
        }
        entry other = d_waiting.extract(each++).mapped();
        if (other.evidence > all.evidence) {
            std::swap(all, other);
        }
        all.shape.start = std::min(all.shape.start, other.shape.start);
        all.shape.stop = std::max(all.shape.stop, other.shape.stop);
        all.shape.held = all.shape.length();
        all.id = all.id ? all.id : other.id;
    }
    return d_waiting.emplace(all.shape.peak_channel, all)->second;
}

std::vector<faint_signals::entry> faint_signals::take_ended(std::int64_t row)
{
    std::vector<entry> ended;
    for (auto each = d_waiting.begin(); each != d_waiting.end();) {
        const auto one = each++;
        if (one->second.shape.stop + one->second.patience() < row) {
            ended.push_back(d_waiting.extract(one).mapped());
        }
    }
    return ended;
}

} // namespace gr::gpudsp::detector
