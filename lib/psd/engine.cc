// SPDX-License-Identifier: GPL-3.0-or-later
#include "psd/engine.h"

#include "common/fast_sizes.h"
#include "common/samples.h"

#include <algorithm>

namespace gr::gpudsp::psd {

bool layout::is_one_sided() const { return is_real(input) && !two_sided; }

std::size_t layout::bins() const
{
    return is_one_sided() ? nfft / 2 + (nyquist ? 1 : 0) : nfft;
}

std::size_t layout::rotation() const { return shift && !is_one_sided() ? nfft / 2 : 0; }

bool layout::wants(psd_detector detector) const
{
    return std::find(detectors.begin(), detectors.end(), detector) != detectors.end();
}

engine::engine(layout shape)
    : d_layout(std::move(shape)),
      d_item_cost(transform_cost(d_layout.nfft) / double(d_layout.hop)),
      d_grid{ d_layout.nperseg, d_layout.hop }
{}

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    const layout& s = d_layout;
    const std::uint64_t end = d_grid.within(d_position + count);
    std::size_t produced = 0;
    while (d_next < end) {
        const std::size_t first = d_grid.start_of(d_next) - d_position;
        const std::size_t done = d_next % d_averages;
        const std::size_t taken = add_segments(
            { in.data + first * sample_bytes(s.input), d_next, end - d_next },
            done,
            readout_to({ out.data + produced * s.bins() * sizeof(float), out.stride }));
        d_next += taken;
        produced += (done + taken) / d_averages;
    }
    const std::size_t consumed = std::min(d_grid.start_of(d_next) - d_position, count);
    d_position += consumed;
    return { consumed, produced };
}

std::size_t engine::input_limit(std::size_t outputs) const
{
    // One sample short of the segment that would complete one output more. No memory
    // holds the cap's worth of samples; it only keeps the product from overflowing.
    const std::size_t cap = (std::size_t(1) << 60) / std::max(d_grid.hop, d_grid.nperseg);
    const std::size_t segments =
        std::min((outputs + 1) * d_averages - d_next % d_averages - 1, cap);
    return d_grid.start_of(d_next + segments) - d_position + d_layout.nperseg - 1;
}

std::size_t engine::most_outputs(std::size_t count) const
{
    return d_grid.within(d_position + count) / d_averages - d_next / d_averages;
}

std::size_t engine::lead_in() const
{
    return d_layout.nperseg - std::min(d_layout.hop, d_layout.nperseg);
}

void engine::set_row_length(std::size_t samples)
{
    d_grid.row_length = samples;
    restart();
}

void engine::set_averages(std::size_t averages)
{
    d_averages = averages;
    restart();
}

void engine::set_window(const window& taper)
{
    load_window(taper.values);
    d_window_sum = taper.sum;
    d_window_sum_of_squares = taper.sum_of_squares;
    restart();
}

readout engine::readout_to(stream::port_array out) const
{
    const auto port_of = [&](psd_detector detector) -> float* {
        const auto& wanted = d_layout.detectors;
        const auto found = std::find(wanted.begin(), wanted.end(), detector);
        return found == wanted.end() ? nullptr : out.port<float>(found - wanted.begin());
    };
    readout to;
    to.mean = port_of(psd_detector::mean);
    to.max = port_of(psd_detector::max);
    to.min = port_of(psd_detector::min);
    to.kurtosis = port_of(psd_detector::kurtosis);
    to.nfft = d_layout.nfft;
    to.bins = d_layout.bins();
    to.rotation = d_layout.rotation();
    to.fold = d_layout.is_one_sided() && d_units.scaling != psd_scaling::none;
    to.db = d_units.db;
    to.averages = d_averages;
    to.scale = d_units.gain;
    if (d_units.scaling == psd_scaling::density) {
        to.scale /= d_units.samp_rate * d_window_sum_of_squares;
    } else if (d_units.scaling == psd_scaling::spectrum) {
        to.scale /= d_window_sum * d_window_sum;
    }
    to.mean_scale = to.scale / static_cast<double>(d_averages);
    return to;
}

} // namespace gr::gpudsp::psd
