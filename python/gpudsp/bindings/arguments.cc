// SPDX-License-Identifier: GPL-3.0-or-later
// Python values as C++ options, with errors that name the argument.

#include "bindings.h"

#include <map>

namespace gr::gpudsp::python {

std::string usual_name(const std::string& typed)
{
    static const std::map<std::string, std::string> others = {
        { "hanning", "hann" }, { "rect", "boxcar" }, { "rectangular", "boxcar" },
        { "fc32", "cf32" },    { "fc64", "cf64" },   { "sc16", "ci16" },
        { "cs16", "ci16" },    { "sc8", "ci8" },     { "cs8", "ci8" },
    };
    std::string name;
    for (const char letter : lower_case(typed)) {
        if (letter != ' ' && letter != '-' && letter != '_') {
            name += letter;
        }
    }
    return others.count(name) > 0 ? others.at(name) : name;
}

void refuse_object(const std::string& argument,
                   const py::handle& value,
                   const std::string& allowed)
{
    const py::object shortened = py::module::import("reprlib").attr("repr")(value);
    refuse(argument, shortened.cast<std::string>(), allowed);
}

std::int64_t whole(const std::string& argument, const py::handle& value)
{
    if (PyIndex_Check(value.ptr()) == 0 &&
        !(py::hasattr(value, "is_integer") && value.attr("is_integer")().cast<bool>())) {
        refuse_object(argument, value, "must be a whole number");
    }
    int overflow = 0;
    const py::int_ number(py::reinterpret_borrow<py::object>(value));
    const std::int64_t result = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    if (overflow != 0) {
        refuse_object(argument, value, "must fit in 64 bits");
    }
    return result;
}

std::optional<std::int64_t> optional_whole(const std::string& argument,
                                           const py::handle& value)
{
    return value.is_none() ? std::nullopt : std::optional(whole(argument, value));
}

double real(const std::string& argument, const py::handle& value)
{
    if (!py::isinstance(value, py::module::import("numbers").attr("Real")) ||
        py::isinstance<py::bool_>(value)) {
        refuse_object(argument, value, "must be a real number");
    }
    return py::float_(py::reinterpret_borrow<py::object>(value));
}

bool is_several(const py::handle& value)
{
    return py::isinstance<py::array>(value)
               ? py::reinterpret_borrow<py::array>(value).ndim() > 0
               : py::isinstance<py::sequence>(value) && !py::isinstance<py::str>(value);
}

py::array
numbers(const std::string& argument, const py::handle& value, bool allow_complex)
{
    py::array values = py::array::ensure(value);
    const std::string kinds = allow_complex ? "biufc" : "biuf";
    if (!values || values.ndim() != 1 ||
        kinds.find(values.dtype().kind()) == std::string::npos) {
        refuse_object(argument,
                      value,
                      allow_complex ? "must be a sequence of numbers"
                                    : "must be a sequence of real numbers");
    }
    return values;
}

window_spec to_window(const std::string& name, const py::object& value)
{
    if (py::isinstance<py::str>(value)) {
        return choose<window_shape>(name,
                                    value.cast<std::string>(),
                                    { { "hann", window_shape::hann },
                                      { "hamming", window_shape::hamming },
                                      { "blackman", window_shape::blackman },
                                      { "blackmanharris", window_shape::blackmanharris },
                                      { "flattop", window_shape::flattop },
                                      { "boxcar", window_shape::boxcar } },
                                    ", ('kaiser', beta), or a list of numbers");
    }
    if (py::isinstance<py::tuple>(value) || py::isinstance<py::list>(value)) {
        const py::tuple parts(value);
        if (!parts.empty() && py::isinstance<py::str>(parts[0])) {
            if (parts.size() != 2 ||
                usual_name(parts[0].cast<std::string>()) != "kaiser" ||
                !py::isinstance(parts[1], py::module::import("numbers").attr("Real"))) {
                refuse_object(name, value, "must be ('kaiser', beta) in this form");
            }
            return kaiser{ parts[1].cast<double>() };
        }
    }
    return to_vector<float>(numbers(name, value));
}

} // namespace gr::gpudsp::python
