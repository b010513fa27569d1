// SPDX-License-Identifier: GPL-3.0-or-later
#include "pfb/engine.h"

#include "common/fast_sizes.h"

#include <algorithm>
#include <numeric>

namespace gr::gpudsp::pfb {

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    constexpr std::size_t most_samples = 1 << 30; // so that kernels can index with an int
    const std::size_t step = d_layout.decimation;
    stream::progress done;
    for (std::size_t left = (count - d_history) / step; left > 0;) {
        const std::size_t rows = compute(
            { { in.data + done.consumed * sample_bytes(d_layout.input), in.stride },
              { out.data + done.produced * d_layout.output_bytes(), out.stride },
              d_history + step - 1,
              d_column,
              std::min(left, most_samples / d_layout.channels) });
        const std::size_t used = d_history + rows * step;
        d_history = std::min(used, d_length - 1);
        d_column = (d_column + rows * step) % d_layout.channels;
        done.consumed += used - d_history;
        done.produced += rows;
        left -= rows;
    }
    return done;
}

std::size_t engine::input_limit(std::size_t outputs) const
{
    return d_history + (outputs + 1) * d_layout.decimation - 1;
}

void engine::restart()
{
    d_history = 0;
    d_column = 2 * d_layout.decimation % d_layout.channels;
}

void engine::set_taps(const prototype& filter)
{
    d_length = filter.length();
    const double row = (filter.is_complex() ? 8.0 : 4.0) * double(d_length) +
                       transform_cost(d_layout.channels);
    d_item_cost = row * double(d_layout.batch) / double(d_layout.decimation);
    load_taps(filter);
}

void engine::set_map(const std::vector<int>& map)
{
    std::vector<int> all(d_layout.channels);
    std::iota(all.begin(), all.end(), 0);
    d_map = map;
    d_whole_rows = !d_layout.streams && map == all;
    load_map();
}

} // namespace gr::gpudsp::pfb
