// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/persistence.h>

namespace gr::gpudsp::python {

GPUDSP_BINDING(persistence)
{
    using options = persistence::options;
    bind_block<persistence>(module,
                            "persistence",
                            "Histograms of spectra, for a persistence display.",
                            GPUDSP_OPTION(channels).required(),
                            GPUDSP_OPTION(levels),
                            GPUDSP_OPTION(min_db),
                            GPUDSP_OPTION(max_db),
                            GPUDSP_OPTION(spectra).set_by(&persistence::set_spectra),
                            GPUDSP_OPTION(columns),
                            GPUDSP_OPTION(device),
                            GPUDSP_OPTION(buffer_bytes),
                            GPUDSP_OPTION(restart_tag))
        .def("set_range", &persistence::set_range, py::arg("min_db"), py::arg("max_db"))
        .def(
            "set_span",
            [](persistence& self, const py::object& first, const py::object& last) {
                self.set_span(whole("first", first), whole("last", last));
            },
            py::arg("first"),
            py::arg("last"));
}

} // namespace gr::gpudsp::python
