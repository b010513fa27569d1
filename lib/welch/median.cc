// SPDX-License-Identifier: GPL-3.0-or-later
#include "welch/median.h"

#include "common/arithmetic.h"

#include <algorithm>

namespace gr::gpudsp::welch {
namespace {

// Short rows share launches, as far as their spectra fit in this many slices.
constexpr std::size_t usual_slices = 8;

std::size_t usual_spectra(stream::queue& work, std::size_t bins)
{
    return usual_slices * work.owner().staging().slice_bytes / sizeof(float) / bins;
}

} // namespace

void median_engine::prepare(std::size_t rows, std::size_t per_row)
{
    d_per_row = per_row;
    d_capacity = per_row * std::clamp<std::size_t>(
                               usual_spectra(d_work, d_bins) / per_row, 1, rows);
    if (d_capacity > d_allocated) {
        d_work.finish();
        d_power = {};
        d_allocated = 0;
        d_power = { d_work, d_capacity * d_bins };
        d_allocated = d_capacity;
    }
}

void median_engine::release()
{
    if (d_allocated > usual_spectra(d_work, d_bins)) {
        d_work.finish();
        d_power = {};
        d_allocated = 0;
    }
}

stream::progress
median_engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    stream::progress done;
    for (bool is_full = true; is_full;) {
        const stream::progress more = d_spectra.process(
            { in.data + done.consumed * d_sample_bytes },
            std::min(count - done.consumed, d_spectra.input_limit(d_capacity - d_filled)),
            { reinterpret_cast<std::byte*>(d_power.data() + d_filled * d_bins) });
        const std::size_t first = d_filled / d_per_row;
        d_filled += more.produced;
        const std::size_t rows = d_filled / d_per_row - first;
        if (rows > 0) {
            select(d_power.data() + first * d_per_row * d_bins,
                   rows,
                   d_per_row,
                   out.port<float>(0) + done.produced * d_bins);
        }
        done += { more.consumed, rows };
        is_full = d_filled == d_capacity;
        d_filled %= d_capacity;
    }
    return done;
}

std::size_t median_engine::input_limit(std::size_t outputs) const
{
    return d_spectra.input_limit((outputs + 1) * d_per_row - d_filled % d_per_row - 1);
}

std::size_t median_engine::most_outputs(std::size_t count) const
{
    return (d_filled % d_per_row + d_spectra.most_outputs(count)) / d_per_row;
}

stream::rational_rate median_engine::rate() const
{
    return { 1, d_spectra.rate().decimation * d_per_row };
}

void median_engine::restart()
{
    d_spectra.restart();
    d_filled = 0;
}

} // namespace gr::gpudsp::welch
