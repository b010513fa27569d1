// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/sequencer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::gpudsp::packets {
namespace {

constexpr std::size_t most_changes = 16;
/// Fewer packets from the past, and then silence, may merely have been late.
constexpr std::size_t shortest_restart = 4;

bool is_twin(const stamp& a, const stamp& b)
{
    return a.counter == b.counter && a.time.seconds == b.time.seconds &&
           a.time.fraction == b.time.fraction;
}

} // namespace

void sequencer::take(const packet& data, std::size_t samples, double arrival)
{
    data_packet next{ { data.counter, data.counter_bits, data.time, samples },
                      data.payload,
                      arrival,
                      ++d_serial,
                      d_in_order,
                      {} };
    if (d_clock.learn(next)) {
        packet_list waiting = std::exchange(d_ahead, {});
        std::move(d_behind.begin(), d_behind.end(), std::back_inserter(waiting));
        d_behind.clear();
        place_again(std::move(waiting));
    }
    place(std::move(next));
    if (d_behind.size() > d_clock.window(*d_last)) {
        follow_restart(d_behind.size() / 2);
    }
}

void sequencer::place(data_packet&& next)
{
    if (!d_last) {
        emit(std::move(next),
             std::exchange(d_has_restarted, false) ? std::optional<std::uint64_t>(0)
                                                   : std::nullopt);
        return;
    }
    if (d_clock.is_next(*d_last, next)) {
        drop_all(d_behind);
        ++d_in_order;
        emit(std::move(next), std::nullopt);
        follow_on();
    } else if (is_behind(next)) {
        hold(d_behind, std::move(next));
    } else {
        drop_all(d_behind);
        hold(d_ahead, std::move(next));
        while (d_ahead.size() > d_clock.window(*d_last)) {
            if (!skip_a_hole(false)) {
                d_ahead.erase(d_ahead.begin());
                ++d_dropped;
            }
        }
    }
}

void sequencer::place_again(packet_list&& packets)
{
    std::sort(packets.begin(), packets.end(), [](const auto& a, const auto& b) {
        return a.serial < b.serial;
    });
    for (data_packet& each : packets) {
        place(std::move(each));
    }
}

void sequencer::hold(packet_list& list, data_packet&& next)
{
    if (std::any_of(list.begin(), list.end(), [&](const stamp& held) {
            return is_twin(held, next);
        })) {
        ++d_dropped;
        return;
    }
    if (next.copy.empty()) {
        next.copy.assign(next.payload.data, next.payload.data + next.payload.size);
        next.payload.data = next.copy.data();
    }
    list.push_back(std::move(next));
}

bool sequencer::is_behind(const stamp& any) const
{
    return d_clock.distance(*d_last, any) <= double(d_last->samples) / 2;
}

// Sends out those that now follow, and drops those that the stream has passed or
// outlived.
void sequencer::follow_on()
{
    for (auto each = d_ahead.begin(); each != d_ahead.end();) {
        if (d_clock.is_next(*d_last, *each)) {
            emit(std::move(*each), std::nullopt);
            d_ahead.erase(each);
            each = d_ahead.begin();
        } else {
            ++each;
        }
    }
    const auto kept =
        std::remove_if(d_ahead.begin(), d_ahead.end(), [this](const data_packet& each) {
            return is_behind(each) ||
                   d_in_order - each.in_order > 2 * d_clock.window(each);
        });
    d_dropped += d_ahead.end() - kept;
    d_ahead.erase(kept, d_ahead.end());
}

bool sequencer::is_credible(const data_packet& ahead, bool is_end) const
{
    const auto reach = double(longest_fill());
    const double distance = d_clock.distance(*d_last, ahead);
    const auto is_successor = [&](const stamp& other) {
        const double further = d_clock.distance(ahead, other);
        return further > double(ahead.samples) / 2 &&
               further <= reach + double(ahead.samples);
    };
    return distance < (double(d_clock.window(ahead)) + 1.5) * double(d_last->samples) ||
           (is_end && ahead.in_order == d_in_order && distance <= reach) ||
           std::any_of(d_ahead.begin(), d_ahead.end(), is_successor);
}

// Goes on from the nearest packet that can be believed, if there is one.
bool sequencer::skip_a_hole(bool is_end)
{
    auto nearest = d_ahead.end();
    for (auto each = d_ahead.begin(); each != d_ahead.end(); ++each) {
        const bool is_nearer =
            nearest == d_ahead.end() ||
            d_clock.distance(*d_last, *each) < d_clock.distance(*d_last, *nearest);
        nearest = is_nearer && is_credible(*each, is_end) ? each : nearest;
    }
    if (nearest == d_ahead.end()) {
        return false;
    }
    const std::uint64_t gap = d_clock.gap(*d_last, *nearest);
    emit(std::move(*nearest), gap > 0 ? std::optional(gap) : std::nullopt);
    d_ahead.erase(nearest);
    follow_on();
    return true;
}

// The packets that lie behind are a new stream if `fewest` of them have a neighbour
// there.
void sequencer::follow_restart(std::size_t fewest)
{
    const auto has_next = [this](const stamp& one) {
        return std::any_of(d_behind.begin(), d_behind.end(), [&](const stamp& other) {
            return d_clock.is_next(one, other);
        });
    };
    if (std::size_t(std::count_if(d_behind.begin(), d_behind.end(), has_next)) < fewest) {
        d_behind.erase(d_behind.begin());
        ++d_dropped;
        return;
    }
    const auto first = std::find_if(d_behind.begin(), d_behind.end(), has_next);
    packet_list run(std::make_move_iterator(first),
                    std::make_move_iterator(d_behind.end()));
    d_behind.erase(first, d_behind.end());
    const packet_clock learned = d_clock;
    restart();
    d_clock = learned;
    place_again(std::move(run));
}

void sequencer::release(bool is_end)
{
    while (!d_ahead.empty() && skip_a_hole(is_end)) {
    }
    if (d_behind.size() >= shortest_restart &&
        d_clock.distance(*d_last, d_behind[0]) <
            -double(d_clock.window(*d_last) * d_last->samples)) {
        follow_restart(d_behind.size() - 1);
    }
    if (is_end) {
        drop_all(d_behind);
        drop_all(d_ahead);
    }
}

void sequencer::restart()
{
    while (!d_ahead.empty() && skip_a_hole(false)) {
    }
    drop_all(d_ahead);
    drop_all(d_behind);
    d_has_restarted = d_has_restarted || d_last.has_value();
    d_last.reset();
    d_clock.restart();
}

void sequencer::drop_all(packet_list& list)
{
    d_dropped += list.size();
    list.clear();
}

void sequencer::retune(const tuning& next, const timestamp& time)
{
    if (d_changes.size() == most_changes) {
        d_changes.pop_front();
    }
    d_changes.push_back({ next, time, d_serial });
}

// A change may come a little before its samples, and late packets may come after it.
void sequencer::apply_changes(const data_packet& next)
{
    for (; !d_changes.empty(); d_changes.pop_front()) {
        const change& first = d_changes.front();
        const double lead =
            d_clock.samples_between(next.time, first.time).value_or(HUGE_VAL);
        const bool is_due = !d_last || (std::abs(lead) <= double(longest_fill())
                                            ? lead < double(next.samples) / 2
                                            : next.serial > first.serial);
        if (!is_due) {
            return;
        }
        d_must_announce = d_must_announce || first.tuned != d_tuning;
        d_tuning = first.tuned;
        d_clock.set_rate(d_tuning.rate);
    }
}

std::uint64_t sequencer::longest_fill() const
{
    return std::uint64_t(std::min(d_tuning.rate.value_or(0x1p24), 0x1p31));
}

void sequencer::emit(data_packet&& next, std::optional<std::uint64_t> gap)
{
    stretch& out = ready.emplace_back();
    out.gap = gap;
    out.zeros = gap.value_or(0) <= longest_fill() ? gap.value_or(0) : 0;
    d_lost += std::min(gap.value_or(0), UINT64_MAX - d_lost);
    const auto duration = [this](std::uint64_t samples) {
        return d_tuning.rate ? static_cast<long double>(samples) / *d_tuning.rate : 0;
    };
    if (d_time && d_tuning.rate && (!gap || out.zeros > 0)) {
        *d_time += duration(out.zeros);
    } else {
        d_time.reset();
    }
    apply_changes(next);
    const long double time =
        d_time.value_or(std::max(next.arrival - duration(next.samples), 0.0L));
    if (std::exchange(d_must_announce, false) || gap) {
        const auto whole = std::uint64_t(time);
        out.tags = { d_tuning,
                     d_clock.seconds_of(next.time).value_or(
                         std::pair(whole, double(time - whole))) };
    }
    d_time = time + duration(next.samples);
    d_last = static_cast<const stamp&>(next);
    out.data = std::move(next);
}

} // namespace gr::gpudsp::packets
