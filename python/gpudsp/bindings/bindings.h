// SPDX-License-Identifier: GPL-3.0-or-later
// What every binding needs: a place in the module, and Python values as C++ ones.
#pragma once

#include "common/arguments.h"

#include <gnuradio/sync_block.h>
#include <gr-gpudsp/block.h>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <system_error>
#include <utility>

/// Opens a function that the module calls with itself, as `module`, when it is loaded.
#define GPUDSP_BINDING(name)                                                             \
    void bind_##name(py::module& module);                                                \
    const bool name##_is_bound = (all_bindings().push_back(bind_##name), true);          \
    void bind_##name(py::module& module)

namespace gr::gpudsp::python {

namespace py = pybind11;

std::vector<void (*)(py::module&)>& all_bindings();

/// A choice as this module spells it, however people type it.
std::string usual_name(const std::string& typed);

template <typename Enum>
using choices = std::vector<std::pair<std::string, Enum>>;

/// The enum value that a string names.
template <typename Enum>
Enum choose(const std::string& argument,
            const std::string& name,
            const choices<Enum>& all,
            const std::string& also_allowed = "")
{
    const std::string usual = usual_name(name);
    std::string names;
    for (const auto& [known, value] : all) {
        if (usual == known) {
            return value;
        }
        names += (names.empty() ? "" : ", ") + known;
    }
    refuse(argument, "'" + name + "'", "must be one of " + names + also_allowed);
}

/// Refuses a Python value as the user wrote it, or the start of that.
[[noreturn]] void refuse_object(const std::string& argument,
                                const py::handle& value,
                                const std::string& allowed);

/// A whole number, which may be written as a float: GRC users type 1e3.
std::int64_t whole(const std::string& argument, const py::handle& value);
std::optional<std::int64_t> optional_whole(const std::string& argument,
                                           const py::handle& value);

/// A one-dimensional sequence of numbers as an array; complex ones only if allowed.
py::array
numbers(const std::string& argument, const py::handle& value, bool allow_complex = false);

template <typename Value>
std::vector<Value> to_vector(const py::array& values)
{
    const py::array_t<Value, py::array::c_style | py::array::forcecast> typed(values);
    return { typed.data(), typed.data() + typed.size() };
}

/// A getter for a member that is a vector. The array shares its memory.
template <typename Owner, typename Value>
auto as_array(std::vector<Value> Owner::*member)
{
    return [member](const py::object& self) {
        const std::vector<Value>& values = self.cast<const Owner&>().*member;
        return py::array_t<Value>(values.size(), values.data(), self);
    };
}

double real(const std::string& argument, const py::handle& value);

/// A window's name, ("kaiser", beta), or its values.
window_spec to_window(const std::string& name, const py::object& value);

/// Whether a value is a list, a tuple, a range or an array, and not a single one.
bool is_several(const py::handle& value);

/// One value for all channels, or one for each. `read` takes a name and a value.
template <typename Read>
auto one_or_each(const std::string& argument, const py::handle& value, Read read)
{
    std::vector<decltype(read(argument, value))> all;
    if (!is_several(value)) {
        all.push_back(read(argument, value));
        return all;
    }
    for (const py::handle each : value) {
        all.push_back(read(argument + "[" + std::to_string(all.size()) + "]", each));
    }
    return all;
}

inline std::vector<double> reals(const std::string& argument, const py::object& value)
{
    return one_or_each(argument, value, real);
}

inline choices<channel_output> channel_outputs()
{
    return { { "vector", channel_output::vector },
             { "streams", channel_output::streams } };
}

/// Makes a block with the interpreter unlocked, as opening a GPU can take seconds.
template <typename Block>
typename Block::sptr make(const typename Block::options& options)
{
    const py::gil_scoped_release unlocked;
    return Block::make(options);
}

/// The same for one that opens a file or a socket of this `name`, and may raise OSError.
template <typename Block, typename Options>
typename Block::sptr make_on(const std::string& name, const Options& options)
{
    try {
        const py::gil_scoped_release unlocked;
        return Block::make(options);
    } catch (const std::system_error& fault) {
        errno = fault.code().value();
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, name.c_str());
        throw py::error_already_set();
    }
}

/// For a text that names a file, as a file's name need not be UTF-8.
inline py::object decoded(const std::string& text)
{
    return py::module::import("os").attr("fsdecode")(py::bytes(text));
}

template <typename Block>
py::object error_text(const Block& block)
{
    return decoded(block.error());
}

template <typename Block>
using sync_class =
    py::class_<Block, gr::sync_block, gr::block, gr::basic_block, std::shared_ptr<Block>>;

} // namespace gr::gpudsp::python
