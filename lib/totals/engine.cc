// SPDX-License-Identifier: GPL-3.0-or-later
#include "totals/engine.h"

#include <algorithm>

namespace gr::gpudsp::totals {

engine::engine(stream::queue& work, const layout& shape)
    : d_work(work),
      d_channels(shape.channels),
      d_open(work.owner().allocate(open_bytes())),
      d_row_peaks(work, d_channels),
      d_period(shape.period),
      d_grid(d_channels),
      d_cells(work, d_grid.cells()),
      d_reports(work.owner(), open_bytes())
{
    clear();
}

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    stream::progress done;
    while (true) {
        if (d_summed == d_period || (d_is_flushed && out.room > 0)) {
            std::byte* report = d_reports.add({ d_grid.spectra - d_summed, d_summed }, 1);
            d_work.copy(report, d_open.get(), open_bytes(), stream::direction::download);
            ++done.produced;
            restart();
        }
        if (done.consumed == count) {
            return done;
        }
        if (d_grid.spectra == waterfall_grid::most_rows * d_grid.row_spectra) {
            run(merge_rows{ d_cells.data(), d_grid.columns, false });
            d_grid.row_spectra *= 2;
        }
        const std::size_t in_row =
            d_grid.row_spectra - d_grid.spectra % d_grid.row_spectra;
        const std::size_t taken =
            std::min({ count - done.consumed, d_period - d_summed, in_row });
        add(in.port<float>(0) + done.consumed * d_channels, int(taken));
        done.consumed += taken;
        d_summed += taken;
        d_grid.spectra += std::int64_t(taken);
        if (taken == in_row) {
            end_row();
        }
    }
}

void engine::end_row()
{
    float* cells =
        d_cells.data() + (d_grid.spectra - 1) / d_grid.row_spectra * d_grid.columns;
    run(draw_row{ d_row_peaks.data(), d_channels, d_grid.column_channels, cells },
        d_grid.columns);
    d_work.fill_with_zeros(d_row_peaks.data(), d_channels * sizeof(float));
}

// One period a call, as each takes a pinned buffer.
std::size_t engine::input_limit(std::size_t outputs) const
{
    return outputs == 0 ? 0 : d_period - d_summed;
}

void engine::restart()
{
    d_work.fill_with_zeros(d_open.get(), open_bytes());
    d_summed = 0;
    d_is_flushed = false;
}

void engine::clear()
{
    d_grid = waterfall_grid(d_channels);
    d_work.fill_with_zeros(d_row_peaks.data(), d_channels * sizeof(float));
    d_work.fill_with_zeros(d_cells.data(), d_grid.cells() * sizeof(float));
    d_reports.clear();
    restart();
}

std::vector<period_totals> engine::take_periods(std::size_t outputs)
{
    std::vector<period_totals> all;
    d_reports.take(outputs, [&](const note& about, const std::byte* buffer) {
        const channel_totals found(buffer, d_channels);
        all.push_back({ about.start,
                        about.length,
                        *std::min_element(found.finite, found.finite + d_channels),
                        { found.sums, found.sums + d_channels },
                        { found.peaks, found.peaks + d_channels } });
    });
    return all;
}

waterfall engine::fetch_waterfall()
{
    if (d_grid.spectra > 0) {
        end_row();
    }
    return { d_grid, stream::fetch(d_work, d_cells.data(), d_grid.cells()) };
}

} // namespace gr::gpudsp::totals
