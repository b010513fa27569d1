// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include "stream/device.h"

#include <gnuradio/logger.h>
#include <gr-gpudsp/info.h>

namespace gr::gpudsp::python {
namespace {

void bind_common(py::module& module)
{
    py::class_<block, gr::block, gr::basic_block, std::shared_ptr<block>>(
        module, "block", "What every block of this module offers.")
        .def("device", &block::device, "'cpu' or 'cuda:N'.")
        .def("error", &block::error, "The fault that ended the stream, or ''.")
        .def("items_in", &block::items_in, "Items taken from each input.")
        .def("items_out", &block::items_out, "Items given to each output.")
        .def("bytes_uploaded", &block::bytes_uploaded, "Sample bytes sent to the GPU.")
        .def("bytes_downloaded", &block::bytes_downloaded, "Bytes fetched from it.");

    py::class_<gpu_info>(module, "gpu_info")
        .def_readonly("index", &gpu_info::index)
        .def_readonly("name", &gpu_info::name)
        .def_readonly("memory_bytes", &gpu_info::memory_bytes)
        .def_readonly("compute_capability", &gpu_info::compute_capability)
        .def_readonly("problem", &gpu_info::problem);

    module.def("version", version);
    module.def("backends", backends, "'cpu', and 'cuda' if its engines were built.");
    module.def("gpus", gpus, "The GPUs, each with the problem that makes it unusable.");
    module.def("cuda_problem", cuda_problem, "Why no GPU is usable, or '' if one is.");
    module.def("compiler_problem",
               compiler_problem,
               "Why kernels cannot be compiled at run time, or '' if they can.");

    // The rest is for the package's own use.
    module.def("usual_name", usual_name);
    // GNU Radio's own way, set_default_level(), came with 3.10.5.
    module.def("quieten_log", [] {
        gr::logging::singleton().default_backend()->set_level(spdlog::level::critical);
    });
    module.def(
        "check_device",
        [](const std::string& name) { return stream::open_device(name).handle->name(); },
        py::call_guard<py::gil_scoped_release>());
}

} // namespace

std::vector<void (*)(py::module&)>& all_bindings()
{
    static std::vector<void (*)(py::module&)> all;
    return all;
}

} // namespace gr::gpudsp::python

PYBIND11_MODULE(gpudsp_python, module)
{
    using namespace gr::gpudsp::python;
    bind_common(module);
    for (const auto bind : all_bindings()) {
        bind(module);
    }
}
