// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/tuner.h>

namespace gr::gpudsp::python {

GPUDSP_BINDING(tuner)
{
    using options = tuner::options;
    bind_block<tuner>(module,
                      "tuner",
                      "Mixes down, filters and resamples any number of channels, each at "
                      "any frequency.",
                      GPUDSP_OPTION(samp_rate).required(),
                      GPUDSP_OPTION_AS(frequencies, reals, py::none())
                          .required()
                          .set_by(&tuner::set_frequencies),
                      GPUDSP_OPTION(out_rate).required(),
                      GPUDSP_OPTION_AS(bandwidth, reals, py::none()),
                      GPUDSP_OPTION_AS(transition, reals, py::none()),
                      GPUDSP_OPTION(center_freq).set_by(&tuner::set_center_freq),
                      GPUDSP_OPTION_AS(output, channel_outputs()),
                      GPUDSP_OPTION(input),
                      GPUDSP_OPTION(device),
                      GPUDSP_OPTION(buffer_bytes),
                      GPUDSP_OPTION(freq_tag))
        .def(
            "set_frequency",
            [](tuner& self, const py::object& k, double hz) {
                self.set_frequency(whole("k", k), hz);
            },
            py::arg("k"),
            py::arg("hz"))
        .def("frequencies", &tuner::frequencies)
        .def("center_freq", &tuner::center_freq, "As last set or tagged.")
        .def(
            "filter_seconds", &tuner::filter_seconds, "The length of the longest filter.")
        .def("block_outputs",
             &tuner::block_outputs,
             "The most outputs of a channel that are computed together.");
}

} // namespace gr::gpudsp::python
