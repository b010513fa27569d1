// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include "detector/block.h"
#include "totals/block.h"

namespace gr::gpudsp::python {
namespace {

/// The cells, the spectra in all of them, and those in a row.
py::tuple parts_of_waterfall(const waterfall& picture)
{
    const waterfall_grid& grid = picture.grid;
    const py::array_t<float> cells({ waterfall_grid::most_rows, grid.columns },
                                   picture.cells.data());
    return py::make_tuple(cells, grid.spectra, grid.row_spectra);
}

detector::for_scans& for_scans(signal_detector& block)
{
    return dynamic_cast<detector::for_scans&>(block);
}

} // namespace

GPUDSP_BINDING(signal_detector)
{
    using options = signal_detector::options;
    auto bound = bind_block<signal_detector>(
        module,
        "signal_detector",
        "Finds transmissions in spectra of linear power.",
        GPUDSP_OPTION(channels).required(),
        GPUDSP_OPTION(sensitivity).set_by(&signal_detector::set_sensitivity),
        GPUDSP_OPTION(first_freq),
        GPUDSP_OPTION(spacing),
        GPUDSP_OPTION(period),
        GPUDSP_OPTION(restart_tag),
        GPUDSP_OPTION(looks),
        GPUDSP_OPTION(block),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes));

    py::class_<detected_signal>(bound, "signal", "One transmission.")
        .def_readonly("id", &detected_signal::id)
        .def_readonly("start", &detected_signal::start)
        .def_readonly("length", &detected_signal::length)
        .def_readonly("low", &detected_signal::low)
        .def_readonly("high", &detected_signal::high)
        .def_readonly("power", &detected_signal::power)
        .def_readonly("snr_db", &detected_signal::snr_db)
        .def_readonly("steady", &detected_signal::steady)
        .def_readonly("ongoing", &detected_signal::ongoing)
        .def("__repr__", [](const py::object& self) {
            return py::
                str("signal(id={0.id}, start={0.start}, length={0.length}, low={0.low}, "
                    "high={0.high}, power={0.power:.4g}, snr_db={0.snr_db:.1f}, "
                    "steady={0.steady}, ongoing={0.ongoing})")
                    .format(self);
        });
    py::class_<channel_use>(bound, "channel_use", "The occupancy of some spectra.")
        .def_readonly("start", &channel_use::start)
        .def_readonly("length", &channel_use::length)
        .def_property_readonly("occupancy", as_array(&channel_use::occupancy))
        .def_property_readonly("excess", as_array(&channel_use::excess));

    bound.def("take_signals", &signal_detector::take_signals)
        .def("take_occupancy", &signal_detector::take_occupancy)
        .def("sensitivity", &signal_detector::sensitivity)
        .def("_begin_scan", [](signal_detector& self) { for_scans(self).begin_scan(); })
        .def("_end_scan",
             [](signal_detector& self, double share) { for_scans(self).end_scan(share); })
        .def("_mask", [](signal_detector& self) {
            return parts_of_waterfall(for_scans(self).mask());
        });
}

GPUDSP_BINDING(spectrum_totals)
{
    using options = spectrum_totals::options;
    using totals::period_totals;
    auto bound = bind_block<spectrum_totals>(module,
                                             "spectrum_totals",
                                             "Sums spectra, and draws their waterfall.",
                                             GPUDSP_OPTION(channels).required(),
                                             GPUDSP_OPTION(period),
                                             GPUDSP_OPTION(restart_tag),
                                             GPUDSP_OPTION(device));
    py::class_<period_totals>(bound, "period")
        .def_readonly("start", &period_totals::start)
        .def_readonly("length", &period_totals::length)
        .def_readonly("finite", &period_totals::finite)
        .def_property_readonly("sums", as_array(&period_totals::sums))
        .def_property_readonly("peaks", as_array(&period_totals::peaks));
    bound.def("take_periods", &spectrum_totals::take_periods)
        .def("waterfall",
             [](spectrum_totals& self) { return parts_of_waterfall(self.waterfall()); });
}

} // namespace gr::gpudsp::python
