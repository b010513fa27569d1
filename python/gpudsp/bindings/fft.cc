// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/fft.h>
#include <gr-gpudsp/fft2d.h>

namespace gr::gpudsp::python {
namespace {

std::vector<double> to_fft_window(const std::string& name, const py::object& value)
{
    return value.is_none() ? std::vector<double>()
                           : to_vector<double>(numbers(name, value));
}

} // namespace

GPUDSP_BINDING(fft2d)
{
    using options = fft2d::options;
    bind_block<fft2d>(module,
                      "fft2d",
                      "The transform of each row-major matrix.",
                      GPUDSP_OPTION(rows).required(),
                      GPUDSP_OPTION(cols).required(),
                      GPUDSP_OPTION(forward),
                      GPUDSP_OPTION(shift),
                      GPUDSP_OPTION(input),
                      GPUDSP_OPTION(device),
                      GPUDSP_OPTION(buffer_bytes));
}

GPUDSP_BINDING(fft)
{
    using options = fft::options;
    bind_block<fft>(
        module,
        "fft",
        "The transform of each vector, as fft_vcc gives it.",
        GPUDSP_OPTION(size).required(),
        GPUDSP_OPTION(forward),
        GPUDSP_OPTION_AS(window, to_fft_window, py::none()).set_by(&fft::set_window),
        GPUDSP_OPTION(shift),
        GPUDSP_OPTION(input),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes));

    module.def(
        "next_fast_size",
        [](const py::object& n) { return next_fast_size(whole("n", n)); },
        py::arg("n"),
        "The smallest size from n up with no prime factor above 7.");
}

} // namespace gr::gpudsp::python
