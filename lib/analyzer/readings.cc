// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/readings.h"

#include <algorithm>
#include <tuple>

namespace gr::gpudsp::analyzer {
namespace {

constexpr std::size_t most_pixels = 1 << 23; // of a reading's rows, and of its spectra
constexpr std::size_t most_floats = 8 * most_pixels; // of all readings
constexpr std::size_t most_readings = 1024;

std::size_t floats_in(const reading& one)
{
    return 4 * one.sums.size() + 2 * one.rows.size() + one.fractions.size() +
           one.spectra.size();
}

/// How many old rows must go before more are added: half, so that this is rare.
std::size_t rows_to_drop(const std::vector<float>& table, std::size_t bins)
{
    return table.size() >= most_pixels ? table.size() / bins / 2 : 0;
}

void append(std::vector<float>& table,
            std::size_t dropped,
            const float* values,
            std::size_t count)
{
    table.erase(table.begin(), table.begin() + std::ptrdiff_t(dropped));
    table.insert(table.end(), values, values + count);
}

auto placing(const histogram::layout& cells)
{
    return std::tie(cells.first, cells.span, cells.min_db, cells.max_db);
}

} // namespace

void readings::begin(const epoch& next)
{
    d_epoch = next;
    d_rows = d_spectra = 0;
    d_band_peak = NAN;
}

void readings::refocus(std::uint64_t serial) { d_serial = serial; }

void readings::add_band_power(float power)
{
    d_band_peak = std::fmax(d_band_peak, power);
}

template <typename Change>
void readings::change_latest(Change change)
{
    const std::lock_guard lock(d_mutex);
    if (d_epoch.told < d_told) {
        return;
    }
    if (d_waiting.empty() || d_waiting.back().epoch.number != d_epoch.number ||
        d_waiting.back().serial != d_serial) {
        std::size_t floats = 0;
        for (const reading& each : d_waiting) {
            floats += floats_in(each);
        }
        for (; floats > most_floats || d_waiting.size() >= most_readings;
             d_waiting.pop_front()) {
            floats -= floats_in(d_waiting.front());
        }
        reading& fresh = d_waiting.emplace_back();
        fresh.epoch = d_epoch;
        fresh.serial = d_serial;
        fresh.first_row = d_rows;
        fresh.first_spectrum = d_spectra;
    }
    change(d_waiting.back());
}

void readings::add_row(const float* values, std::size_t segments)
{
    const std::size_t bins = d_epoch.bins;
    change_latest([&](reading& to) {
        to.sums.resize(bins);
        to.maxima.resize(bins);
        to.minima.resize(bins, INFINITY);
        to.segments += segments;
        for (std::size_t bin = 0; bin < bins; ++bin) {
            to.sums[bin] += values[bin] * double(segments);
            to.maxima[bin] = std::max(to.maxima[bin], values[bins + bin]);
            to.minima[bin] = std::min(to.minima[bin], values[2 * bins + bin]);
        }
        const std::size_t dropped = rows_to_drop(to.rows, bins);
        for (std::size_t row = 0; row < dropped; ++row) {
            to.band_peaks[dropped] =
                std::fmax(to.band_peaks[dropped], to.band_peaks[row]);
        }
        append(to.rows, dropped * bins, values, bins);
        append(to.peaks, dropped * bins, values + bins, bins);
        append(to.band_peaks, dropped, &d_band_peak, 1);
        to.first_row += dropped;
    });
    ++d_rows;
    d_band_peak = NAN;
}

void readings::add_histogram(const float* fractions, const histogram::layout& cells)
{
    const std::size_t size = std::size_t(cells.levels) * cells.columns;
    change_latest([&](reading& to) {
        if (to.fractions.empty() || placing(to.cells) != placing(cells)) {
            to.cells = cells;
            to.fractions.assign(fractions, fractions + size);
            return;
        }
        to.cells.spectra += cells.spectra;
        const auto share = float(double(cells.spectra) / double(to.cells.spectra));
        for (std::size_t cell = 0; cell < size; ++cell) {
            to.fractions[cell] += share * (fractions[cell] - to.fractions[cell]);
        }
    });
}

void readings::add_spectra(const float* values, std::size_t count)
{
    const std::size_t bins = d_epoch.bins;
    change_latest([&](reading& to) {
        const std::size_t dropped = rows_to_drop(to.spectra, bins);
        append(to.spectra, dropped * bins, values, count * bins);
        to.first_spectrum += dropped;
    });
    d_spectra += count;
}

std::vector<reading> readings::take()
{
    const std::lock_guard lock(d_mutex);
    std::vector<reading> all(std::make_move_iterator(d_waiting.begin()),
                             std::make_move_iterator(d_waiting.end()));
    d_waiting.clear();
    if (!all.empty() && all.back().rows.empty()) {
        d_waiting.push_back(std::move(all.back()));
        all.pop_back();
    }
    return all;
}

void readings::drop_before(std::uint64_t told)
{
    const std::lock_guard lock(d_mutex);
    d_told = told;
    d_waiting.clear();
}

} // namespace gr::gpudsp::analyzer
