// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_flowgraph_support.h"
#include "totals/block.h"

namespace gr::gpudsp::totals {
namespace {

void check_totals(const std::string& device, int channels, int rows, int period)
{
    const qa::bytes items = qa::random_floats(rows, std::size_t(rows) * channels, true);
    const auto* power = reinterpret_cast<const float*>(items.data());
    auto given = qa::options_of<spectrum_totals>(qa::on(device));
    given.channels = channels;
    given.period = period;
    const auto subject = spectrum_totals::make(given);
    qa::run_alone(subject, { items });
    const std::vector<period_totals> periods = subject->take_periods();
    const waterfall picture = subject->waterfall();
    const waterfall_grid& grid = picture.grid;
    BOOST_REQUIRE(int(periods.size()) == divide_up(rows, period));
    BOOST_TEST(grid.spectra == rows);

    std::vector<float> cells(grid.cells());
    for (const period_totals& each : periods) {
        std::vector<double> sums(channels);
        std::vector<float> peaks(channels);
        for (std::size_t n = each.start * channels;
             n < (each.start + each.length) * channels;
             ++n) {
            const std::size_t channel = n % channels;
            sums[channel] += power[n];
            peaks[channel] = std::max(peaks[channel], power[n]);
            float& cell = cells[n / channels / grid.row_spectra * grid.columns +
                                channel / grid.column_channels];
            cell = std::max(cell, power[n]);
        }
        BOOST_TEST(each.finite == each.length);
        BOOST_TEST((each.sums == sums && each.peaks == peaks));
    }
    BOOST_TEST((picture.cells == cells));
}

} // namespace

BOOST_AUTO_TEST_SUITE(totals_engines)

GPUDSP_TEST_ON_DEVICES(sums_peaks_and_cells_are_exact)
{
    check_totals(device, 1, 5000, 700);
    check_totals(device, 33, 721, 1);
    check_totals(device, 2050, 3001, 256);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::totals
