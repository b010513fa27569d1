// SPDX-License-Identifier: GPL-3.0-or-later
#include "psd/averager.h"

namespace gr::gpudsp::psd {

stream::progress
averager::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    const std::uint64_t end = d_grid.within(d_position + count);
    std::size_t produced = 0;
    while (d_next < end) {
        const std::size_t first = d_grid.start_of(d_next) - d_position;
        const std::size_t done = d_next % d_averages;
        const std::size_t taken =
            take({ in.data + first * d_in_bytes, in.stride, d_next, end - d_next },
                 done,
                 { out.data + produced * d_out_bytes, out.stride });
        d_next += taken;
        produced += (done + taken) / d_averages;
    }
    const std::size_t consumed = std::min(d_grid.start_of(d_next) - d_position, count);
    d_position += consumed;
    return { consumed, produced };
}

std::size_t averager::input_limit(std::size_t outputs) const
{
    // One sample short of the segment that would complete one output more. No memory
    // holds the cap's worth of samples; it only keeps the product from overflowing.
    const std::size_t cap = (std::size_t(1) << 60) / std::max(d_grid.hop, d_grid.nperseg);
    const std::size_t segments =
        std::min((outputs + 1) * d_averages - d_next % d_averages - 1, cap);
    return d_grid.start_of(d_next + segments) - d_position + d_grid.nperseg - 1;
}

std::size_t averager::most_outputs(std::size_t count) const
{
    return d_grid.within(d_position + count) / d_averages - d_next / d_averages;
}

std::size_t averager::lead_in() const
{
    return d_grid.nperseg - std::min(d_grid.hop, d_grid.nperseg);
}

void averager::set_row_length(std::size_t samples)
{
    d_grid.row_length = samples;
    restart();
}

void averager::set_averages(std::size_t averages)
{
    d_averages = averages;
    restart();
}

} // namespace gr::gpudsp::psd
