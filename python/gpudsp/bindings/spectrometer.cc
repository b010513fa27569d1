// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/spectrometer.h>

namespace gr::gpudsp::python {

GPUDSP_BINDING(spectrometer)
{
    using options = spectrometer::options;
    const choices<spectrometer_products> kinds = {
        { "power", spectrometer_products::power },
        { "stokes", spectrometer_products::stokes },
        { "cross", spectrometer_products::cross }
    };
    bind_block<spectrometer>(
        module,
        "spectrometer",
        "An integrating polyphase spectrometer: 1 to 8 streams in, and a port of vectors "
        "out for each power, Stokes parameter or cross-spectrum.",
        GPUDSP_OPTION(nfft).required(),
        GPUDSP_OPTION(taps),
        GPUDSP_OPTION(averages),
        GPUDSP_OPTION(inputs),
        GPUDSP_OPTION_AS(products, kinds),
        GPUDSP_OPTION_AS(window, to_window, py::str("hann")),
        GPUDSP_OPTION(samp_rate),
        GPUDSP_OPTION(shift),
        GPUDSP_OPTION(nyquist),
        GPUDSP_OPTION(restart_tag),
        GPUDSP_OPTION(input),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes))
        .def("frequencies", &spectrometer::frequencies, "Each bin's offset in Hz.")
        .def("rbw", &spectrometer::rbw, "A channel's noise bandwidth in Hz.");
}

} // namespace gr::gpudsp::python
