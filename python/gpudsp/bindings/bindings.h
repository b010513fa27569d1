// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arguments.h"

#include <gr-gpudsp/block.h>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <initializer_list>
#include <utility>

namespace gr::gpudsp::python {

namespace py = pybind11;

template <typename Block>
using block_class = py::class_<Block, block, std::shared_ptr<Block>>;

/// A choice as this module spells it, however people type it.
std::string usual_name(const std::string& typed);

/// The enum value that a string names.
template <typename Enum>
Enum choose(const std::string& argument,
            const std::string& name,
            std::initializer_list<std::pair<const char*, Enum>> choices,
            const std::string& also_allowed = "")
{
    const std::string usual = usual_name(name);
    std::string names;
    for (const auto& [known, value] : choices) {
        if (usual == known) {
            return value;
        }
        names += (names.empty() ? "" : ", ") + std::string(known);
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

void set_common(block_options& options,
                const std::string& input,
                const std::string& device,
                const py::handle& buffer_bytes);

/// Makes a block with the interpreter unlocked, as opening a GPU can take seconds.
template <typename Block>
typename Block::sptr make(const typename Block::options& options)
{
    const py::gil_scoped_release unlocked;
    return Block::make(options);
}

void bind_channelizer(py::module& module);
void bind_clip_meter(py::module& module);
void bind_fft(py::module& module);
void bind_live_sources(py::module& module);
void bind_persistence(py::module& module);
void bind_recording_source(py::module& module);
void bind_rfi_flagger(py::module& module);
void bind_welch_psd(py::module& module);

} // namespace gr::gpudsp::python
