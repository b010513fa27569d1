// SPDX-License-Identifier: GPL-3.0-or-later
// The base of arrays/array_block.py's class, which makes the function that this calls.

#include "options.h"
#include "python_function.h"

namespace gr::gpudsp::python {
namespace {

auto to_function(const std::string& /*name*/, const py::object& value)
{
    decltype(array_block::options::function) function;
    if (!value.is_none()) {
        function = [shared = std::make_shared<python_function>(value)](
                       const array_batch& batch) { (*shared)(batch); };
    }
    return function;
}

/// From a (dtype, length) for each port.
std::vector<port_type> to_ports(const std::string& name, const py::object& value)
{
    std::vector<port_type> side;
    for (const py::handle port : value) {
        const auto [type, given] = port.cast<std::pair<py::dtype, py::object>>();
        const std::string entry = name + "[" + std::to_string(side.size()) + "]'s length";
        const std::size_t length = in_range(entry, whole(entry, given), 1, INT32_MAX);
        side.push_back({ type.kind(),
                         std::size_t(type.itemsize()),
                         std::vector(length > 1 ? 1 : 0, length) });
    }
    return side;
}

} // namespace

GPUDSP_BINDING(array_block)
{
    using options = array_block::options;
    bind_block<array_block>(module,
                            "array_block_base",
                            "Calls a function with each batch.",
                            GPUDSP_OPTION_AS(function, to_function, py::none()),
                            GPUDSP_OPTION_AS(inputs, to_ports, py::tuple()),
                            GPUDSP_OPTION_AS(outputs, to_ports, py::tuple()),
                            GPUDSP_OPTION(decimation),
                            GPUDSP_OPTION(history),
                            GPUDSP_OPTION(device),
                            GPUDSP_OPTION(buffer_bytes));
    py::class_<lent_batch, std::shared_ptr<lent_batch>>(module, "array_batch")
        .def_readonly("items", &lent_batch::items)
        .def_property_readonly(
            "stream",
            [](const lent_batch& self) { return std::uintptr_t(self.cuda_stream.get()); })
        .def("read", &lent_batch::read)
        .def("write", &lent_batch::write);
    py::module::import("atexit").attr("register")(
        py::cpp_function(python_function::stop_all));
}

} // namespace gr::gpudsp::python
