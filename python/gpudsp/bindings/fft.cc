// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gr-gpudsp/fft.h>
#include <gr-gpudsp/fft2d.h>

namespace gr::gpudsp::python {
namespace {

std::vector<double> to_fft_window(const py::object& value)
{
    return value.is_none() ? std::vector<double>()
                           : to_vector<double>(numbers("window", value));
}

fft::sptr make_fft(const py::object& size,
                   bool forward,
                   const py::object& window,
                   bool shift,
                   const std::string& input,
                   const std::string& device,
                   const py::object& buffer_bytes)
{
    fft::options options;
    options.size = whole("size", size);
    options.forward = forward;
    options.window = to_fft_window(window);
    options.shift = shift;
    set_common(options, input, device, buffer_bytes);
    return make<fft>(options);
}

fft2d::sptr make_fft2d(const py::object& rows,
                       const py::object& cols,
                       bool forward,
                       bool shift,
                       const std::string& input,
                       const std::string& device,
                       const py::object& buffer_bytes)
{
    fft2d::options options;
    options.rows = whole("rows", rows);
    options.cols = whole("cols", cols);
    options.forward = forward;
    options.shift = shift;
    set_common(options, input, device, buffer_bytes);
    return make<fft2d>(options);
}

} // namespace

void bind_fft(py::module& module)
{
    const fft::options defaults;
    block_class<fft>(module, "fft", "The transform of each vector, as fft_vcc gives it.")
        .def(py::init(&make_fft),
             py::arg("size"),
             py::arg("forward") = defaults.forward,
             py::arg("window") = py::none(),
             py::arg("shift") = defaults.shift,
             py::arg("input") = "cf32",
             py::arg("device") = defaults.device,
             py::arg("buffer_bytes") = py::none())
        .def(
            "set_window",
            [](fft& self, const py::object& window) {
                return self.set_window(to_fft_window(window));
            },
            py::arg("window"));

    block_class<fft2d>(module, "fft2d", "The transform of each row-major matrix.")
        .def(py::init(&make_fft2d),
             py::arg("rows"),
             py::arg("cols"),
             py::arg("forward") = defaults.forward,
             py::arg("shift") = defaults.shift,
             py::arg("input") = "cf32",
             py::arg("device") = defaults.device,
             py::arg("buffer_bytes") = py::none());

    module.def(
        "next_fast_size",
        [](const py::object& n) { return next_fast_size(whole("n", n)); },
        py::arg("n"),
        "The smallest size from n up with no prime factor above 7.");
}

} // namespace gr::gpudsp::python
