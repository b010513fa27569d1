// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/packet_clock.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::gpudsp::packets {
namespace {

constexpr std::size_t reorder_window = 16;
/// Senders round their timestamps by up to a sample.
constexpr double rounding = 1.5;
/// One stray timestamp makes two.
constexpr int misses_to_give_up = 3;

double tolerance(const stamp& before)
{
    return std::max(double(before.samples) / 2, 1.0);
}

std::int64_t counter_step(const stamp& from, const stamp& to)
{
    const int unused = 64 - from.counter_bits;
    return from.counter_bits == 0
               ? 1
               : std::int64_t((to.counter - from.counter) << unused) >> unused;
}

/// Whether a counter of 4 bits only seems to count on, from loss or disorder.
bool is_laps_away(double distance, const stamp& before)
{
    const double lap = 16 * double(before.samples);
    const double extra = distance - double(before.samples);
    return std::abs(extra) < 2.5 * lap &&
           std::abs(std::remainder(extra, lap)) < tolerance(before);
}

} // namespace

void packet_clock::set_rate(std::optional<double> rate)
{
    if (rate != d_rate && !d_has_failed) {
        d_scale.reset();
    }
    d_rate = rate;
}

void packet_clock::restart()
{
    packet_clock fresh(d_tick_rate);
    fresh.d_rate = d_rate;
    *this = fresh;
}

double packet_clock::span(const timestamp& from, const timestamp& to) const
{
    const double second = from.kind == timestamp::unit::picoseconds ? 1e12
                          : from.kind == timestamp::unit::samples   ? d_rate.value_or(0)
                                                                    : 0;
    return double(to.seconds - from.seconds) * second +
           double(std::int64_t(to.fraction - from.fraction));
}

double packet_clock::stated_scale(timestamp::unit kind) const
{
    if (kind == timestamp::unit::picoseconds) {
        return d_rate.value_or(0) * 1e-12;
    }
    return kind == timestamp::unit::ticks && d_tick_rate
               ? d_rate.value_or(0) / *d_tick_rate
               : 1;
}

std::optional<double> packet_clock::samples_between(const timestamp& from,
                                                    const timestamp& to) const
{
    const double scale = d_scale.value_or(stated_scale(from.kind));
    const bool is_usable = from.kind == to.kind && from.kind != timestamp::unit::none &&
                           (from.kind != timestamp::unit::samples || d_rate) && scale > 0;
    return is_usable ? std::optional(span(from, to) * scale) : std::nullopt;
}

bool packet_clock::learn(const stamp& next)
{
    const std::optional<stamp> before = std::exchange(d_previous, next);
    if (!before || next.time.kind == timestamp::unit::none ||
        before->time.kind != next.time.kind || counter_step(*before, next) != 1) {
        d_misses = 0;
        return false;
    }
    const double between = span(before->time, next.time);
    const auto miss = [&](double samples_a_unit) {
        return samples_a_unit > 0
                   ? std::abs(between * samples_a_unit - double(before->samples))
                   : HUGE_VAL;
    };
    const double stated = stated_scale(next.time.kind);
    const double present = d_scale.value_or(stated);
    if (miss(present) < tolerance(*before)) {
        d_misses = d_support = 0;
        d_jitter = std::max(miss(present), 0.99 * d_jitter);
        return false;
    }
    if (next.counter_bits == 4 && is_laps_away(between * present, *before)) {
        return false;
    }
    const double proposal = miss(stated) < tolerance(*before) ? stated
                            : miss(d_proposal) < rounding     ? d_proposal
                            : between > 0 ? double(before->samples) / between
                                          : 0;
    d_support = proposal > 0 && proposal == d_proposal ? d_support + 1 : 0;
    d_proposal = proposal;
    // Timestamps that have failed once may fit a few times by chance.
    if (d_support >= (d_has_failed ? 32 : 2)) {
        d_scale = proposal;
        d_misses = 0;
        return true;
    }
    if (present > 0 && ++d_misses >= misses_to_give_up + d_support) {
        d_scale = 0;
        d_has_failed = true;
        return true;
    }
    return false;
}

double packet_clock::distance(const stamp& from, const stamp& to) const
{
    return samples_between(from.time, to.time)
        .value_or(double(counter_step(from, to)) * double(from.samples));
}

bool packet_clock::is_next(const stamp& before, const stamp& next) const
{
    return counter_step(before, next) == 1 &&
           std::abs(distance(before, next) - double(before.samples)) < tolerance(before);
}

// Lost packets are as long as the last one, unless the timestamps plainly say otherwise.
std::uint64_t packet_clock::gap(const stamp& before, const stamp& next) const
{
    const auto length = double(before.samples);
    const double missing = std::clamp(distance(before, next) - length, 0.0, 0x1p62);
    const double whole = std::round(missing / length) * length;
    const bool is_whole = d_jitter > rounding || std::abs(missing - whole) <= rounding;
    return std::uint64_t(is_whole ? whole : std::round(missing));
}

std::size_t packet_clock::window(const stamp& any) const
{
    const bool counts_too_few =
        any.counter_bits == 4 && !samples_between(any.time, any.time);
    return counts_too_few ? 4 : reorder_window;
}

std::optional<std::pair<std::uint64_t, double>>
packet_clock::seconds_of(const timestamp& time) const
{
    const bool runs_free = time.kind == timestamp::unit::ticks;
    const std::optional<double> units = time.kind == timestamp::unit::picoseconds ? 1e12
                                        : runs_free && d_tick_rate ? d_tick_rate
                                                                   : d_rate;
    if (time.kind == timestamp::unit::none || !units) {
        return std::nullopt;
    }
    const long double seconds = static_cast<long double>(time.fraction) / *units;
    const auto whole = std::uint64_t(seconds);
    return std::pair(
        whole + (runs_free ? 0 : time.seconds),
        double((time.fraction - whole * static_cast<long double>(*units)) / *units));
}

} // namespace gr::gpudsp::packets
