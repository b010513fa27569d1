// SPDX-License-Identifier: GPL-3.0-or-later
#include "histogram/engine.h"

namespace gr::gpudsp::histogram {

engine::engine(const layout& given, stream::queue& work)
    : d_work(work),
      d_floors(work, given.levels),
      d_open(work, std::size_t(given.levels) * given.columns)
{
    set(given);
}

void engine::set(const layout& given)
{
    const double step = (given.max_db - given.min_db) / given.levels;
    std::vector<float> floors(given.levels);
    for (int level = 0; level < given.levels; ++level) {
        const double exact = std::pow(10.0, (given.min_db + level * step) / 10);
        const auto nearest = static_cast<float>(exact);
        floors[level] = nearest < exact ? std::nextafter(nearest, INFINITY) : nearest;
    }
    d_floors.assign(d_work, floors);
    d_grid = { given.channels,
               given.columns,
               given.levels,
               given.first,
               given.span,
               d_floors.data(),
               float(10 * std::log10(2.0) / step),
               float(-given.min_db / step) };
    d_spectra = given.spectra;
    d_counted = 0;
}

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    const std::size_t cells = d_grid.cells();
    const std::size_t outputs = (d_counted + count) / d_spectra;
    std::size_t used = 0;
    if (outputs > 0) {
        auto* counts = out.port<std::uint32_t>(0);
        used = outputs * d_spectra - d_counted;
        clear(counts, outputs * cells);
        add(d_grid, in.port<float>(0), used, d_counted, d_spectra, counts);
        finish(
            counts, outputs * cells, d_open.data(), d_counted > 0 ? cells : 0, d_spectra);
        d_counted = 0;
    }
    if (used < count) {
        if (d_counted == 0) {
            clear(d_open.data(), cells);
        }
        add(d_grid,
            in.port<float>(0) + used * d_grid.channels,
            count - used,
            0,
            d_spectra,
            d_open.data());
        d_counted += count - used;
    }
    return { count, outputs };
}

} // namespace gr::gpudsp::histogram
