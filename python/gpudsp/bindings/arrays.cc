// SPDX-License-Identifier: GPL-3.0-or-later
#include "arrays.h"

#include "common/arithmetic.h"

#include <chrono>

namespace gr::gpudsp::python {
namespace {

/// How the structure in a DLPack capsule begins.
struct dlpack_tensor {
    std::byte* data;
    std::int32_t device_type;
    std::int32_t device_index;
    std::int32_t dimensions;
    std::uint32_t number_type;
    const std::int64_t* shape;
    const std::int64_t* strides;
    std::uint64_t byte_offset;
};

std::size_t process_arrays(block& self,
                           const py::sequence& inputs,
                           std::size_t items,
                           const py::function& allocate,
                           bool last,
                           std::optional<std::uintptr_t> stream)
{
    const auto places = addresses_of<const void>(inputs);
    const process_options how = options_for_call(last, stream);
    const auto outputs_for = [&allocate](std::size_t room) {
        const with_gil locked;
        return addresses_of<void>(call(allocate, py::int_(room)));
    };
    const without_gil unlocked;
    return self.process(places, items, outputs_for, how);
}

/// Each port as (NumPy's code for its numbers, the shape of an item).
py::list described(const std::vector<port_type>& side)
{
    py::list all;
    for (const port_type& type : side) {
        all.append(py::make_tuple(type.kind + std::to_string(type.number_bytes),
                                  py::tuple(py::cast(type.shape))));
    }
    return all;
}

} // namespace

void* address_of(const py::handle& array)
{
    if (PyCapsule_CheckExact(array.ptr()) == 0) {
        return const_cast<void*>(array.cast<py::array>().data());
    }
    const auto* tensor =
        static_cast<dlpack_tensor*>(PyCapsule_GetPointer(array.ptr(), "dltensor"));
    if (tensor == nullptr) {
        throw py::error_already_set();
    }
    return tensor->data + tensor->byte_offset;
}

process_options options_for_call(bool last, std::optional<std::uintptr_t> stream)
{
    using clock = std::chrono::steady_clock;
    const auto check_signals = [checked = clock::now()]() mutable {
        if (clock::now() > checked + std::chrono::milliseconds(100)) {
            const with_gil locked;
            checked = clock::now();
            if (PyErr_CheckSignals() != 0) {
                throw py::error_already_set();
            }
        }
    };
    return {
        last, stream.has_value(), same_bits<void*>(stream.value_or(0)), check_signals
    };
}

py::object call(const py::handle& function, const py::object& argument)
{
    PyObject* result = unless_python_exits(
        [&] { return PyObject_CallOneArg(function.ptr(), argument.ptr()); });
    if (result == nullptr) {
        throw py::error_already_set();
    }
    return py::reinterpret_steal<py::object>(result);
}

GPUDSP_BINDING(arrays)
{
    module.def("process_arrays", process_arrays);
    module.def("port_types", [](const block& self) {
        return py::make_tuple(described(self.input_types()),
                              described(self.output_types()));
    });
}

} // namespace gr::gpudsp::python
