// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include "clipping/block.h"

namespace gr::gpudsp::python {

void bind_clip_meter(py::module& module)
{
    block_class<clip_meter>(module, "clip_meter", "Counts the samples near full scale.")
        .def(py::init([](std::int64_t samples,
                         const std::string& input,
                         const std::string& device) {
                 clip_meter::options options;
                 options.samples = samples;
                 set_common(options, input, device, py::none());
                 return make<clip_meter>(options);
             }),
             py::arg("samples"),
             py::arg("input"),
             py::arg("device"));
}

} // namespace gr::gpudsp::python
