// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/tags.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace gr::gpudsp::stream {

std::optional<double> tag_number(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value)) {
        return static_cast<double>(pmt::to_uint64(value));
    }
    if (pmt::is_real(value) || pmt::is_integer(value)) {
        return pmt::to_double(value);
    }
    return std::nullopt;
}

void tag_queue::add(std::vector<gr::tag_t>& tags)
{
    static const pmt::pmt_t rx_rate = pmt::intern("rx_rate");
    std::stable_sort(tags.begin(), tags.end(), [](const auto& a, const auto& b) {
        return a.offset < b.offset;
    });
    // Radios put rx_time before rx_rate on the same item, so an item's rate comes first.
    for (auto first = tags.begin(), next = first; first != tags.end();) {
        for (; next != tags.end() && next->offset == first->offset; ++next) {
            const double rate =
                pmt::eq(next->key, rx_rate) ? tag_number(next->value).value_or(0) : 0;
            d_rate = rate > 0 && std::isfinite(rate) ? rate : d_rate;
        }
        for (; first != next; ++first) {
            d_entries.push_back({ *first, d_rate });
        }
    }
}

bool tag_queue::thin(std::uint64_t end)
{
    if (d_entries.size() <= 2 * d_kept || d_entries[2 * d_kept].tag.offset >= end) {
        return false;
    }
    const auto newest =
        std::partition_point(d_entries.begin(),
                             d_entries.end(),
                             [end](const entry& each) { return each.tag.offset < end; }) -
        least_kept;
    std::unordered_set<pmt::pmt_t> keys;
    const auto kept = std::remove_if(
        std::make_reverse_iterator(newest), d_entries.rend(), [&keys](const entry& each) {
            return !keys.insert(each.tag.key).second;
        });
    d_entries.erase(d_entries.begin(), kept.base());
    d_kept = least_kept + keys.size();
    return true;
}

std::optional<tag_queue::entry> tag_queue::take_before(std::uint64_t end)
{
    if (d_entries.empty() || d_entries.front().tag.offset >= end) {
        return std::nullopt;
    }
    entry first = std::move(d_entries.front());
    d_entries.pop_front();
    return first;
}

void tag_queue::drop_from(std::uint64_t position)
{
    while (!d_entries.empty() && d_entries.back().tag.offset >= position) {
        d_entries.pop_back();
    }
}

std::optional<std::pair<std::uint64_t, double>> tag_time(const gr::tag_t& tag)
{
    static const pmt::pmt_t rx_time = pmt::intern("rx_time");
    if (!pmt::eq(tag.key, rx_time) || !pmt::is_tuple(tag.value) ||
        pmt::length(tag.value) != 2) {
        return std::nullopt;
    }
    const pmt::pmt_t whole = pmt::tuple_ref(tag.value, 0);
    const pmt::pmt_t part = pmt::tuple_ref(tag.value, 1);
    const bool countable =
        pmt::is_uint64(whole) || (pmt::is_integer(whole) && pmt::to_long(whole) >= 0);
    if (!countable || !pmt::is_real(part) || !std::isfinite(pmt::to_double(part))) {
        return std::nullopt;
    }
    return std::pair(pmt::to_uint64(whole), pmt::to_double(part));
}

void shift_time(gr::tag_t& tag, double samples, double rate)
{
    const auto time = tag_time(tag);
    if (!time || rate == 0 || samples == 0) {
        return;
    }
    const std::uint64_t seconds = time->first;
    const double fraction = time->second + samples / rate;
    // The seconds are unsigned, so a time before zero keeps a negative fraction.
    const double carry = std::max(std::floor(fraction), -static_cast<double>(seconds));
    tag.value = pmt::make_tuple(pmt::from_uint64(seconds + std::llround(carry)),
                                pmt::from_double(fraction - carry));
}

} // namespace gr::gpudsp::stream
