// SPDX-License-Identifier: GPL-3.0-or-later
// A block's Python class from a list of its options. Each entry gives the constructor an
// argument, with the member's name and default, and may give the class a setter.
#pragma once

#include "bindings.h"
#include "common/samples.h"

#include <functional>

/// The entry for a member of the type `options`: a number, a bool, a string or `input`.
#define GPUDSP_OPTION(name) python::option_for(#name, &options::name)
/// For other members, with how to read them: an enum's `choices`, or a function of the
/// name and the Python value, followed by the default in Python.
#define GPUDSP_OPTION_AS(name, ...) python::option_for(#name, &options::name, __VA_ARGS__)

namespace gr::gpudsp::python {

template <typename Block>
using block_class = py::class_<Block, block, std::shared_ptr<Block>>;

/// `Given` is the type that pybind11 takes from Python, and read() makes a `Value` of it.
/// `Argument` is py::arg_v if the option has a default, and py::arg if not.
template <typename Member, typename Value, typename Given, typename Argument = py::arg_v>
struct option {
    using given = Given;

    Argument argument;
    Member member;
    std::function<Value(const Given&)> read;
    std::function<void(const py::handle& bound_class)> bind_setter = nullptr;

    option<Member, Value, Given, py::arg> required() const
    {
        return { py::arg(argument.name), member, read, bind_setter };
    }

    /// Also binds this method, as set_NAME(NAME).
    template <typename Result, typename Block, typename Parameter>
    option set_by(Result (Block::*setter)(Parameter)) const
    {
        option both = *this;
        both.bind_setter = [name = argument.name, setter, convert = read](
                               const py::handle& bound_class) {
            py::reinterpret_borrow<block_class<Block>>(bound_class)
                .def(("set_" + std::string(name)).c_str(),
                     [setter, convert](Block& self, const Given& value) {
                         return (self.*setter)(convert(value));
                     },
                     py::arg(name));
        };
        return both;
    }
};

template <typename Owner, typename Value, typename Read>
auto option_for(const char* name,
                Value Owner::*member,
                Read read,
                const py::object& fallback)
{
    const auto named = [name, read](const py::object& value) {
        return read(name, value);
    };
    return option<Value Owner::*, decltype(named(fallback)), py::object>{
        py::arg(name) = fallback, member, named
    };
}

template <typename Owner, typename Enum>
option<Enum Owner::*, Enum, std::string>
option_for(const char* name, Enum Owner::*member, const choices<Enum>& all)
{
    const auto usual = std::find_if(all.begin(), all.end(), [member](const auto& each) {
        return each.second == Owner().*member;
    });
    return { py::arg(name) = usual->first, member, [name, all](const std::string& typed) {
                return choose(name, typed, all);
            } };
}

template <typename Owner, typename Value>
auto option_for(const char* name, Value Owner::*member)
{
    if constexpr (std::is_same_v<Value, sample_type>) {
        return option_for(name, member, named_sample_types());
    } else if constexpr (std::is_same_v<Value, std::int64_t> ||
                         std::is_same_v<Value, std::optional<std::int64_t>>) {
        return option_for(name, member, whole, py::cast(Owner().*member));
    } else {
        return option<Value Owner::*, Value, Value>{ py::arg(name) = Owner().*member,
                                                     member,
                                                     [](const Value& value) {
                                                         return value;
                                                     } };
    }
}

template <typename Member, typename Given, typename Read>
void assign_option(Member& member, const Given& value, const Read& read)
{
    member = read(value);
}

/// None leaves an optional member unset.
template <typename Inner, typename Read>
void assign_option(std::optional<Inner>& member,
                   const py::object& value,
                   const Read& read)
{
    member = value.is_none() ? std::nullopt : std::optional<Inner>(read(value));
}

template <typename Block, typename Option>
std::function<void(typename Block::options&, const typename Option::given&)>
assigner(const Option& entry)
{
    return [member = entry.member, read = entry.read](auto& all, const auto& value) {
        assign_option(all.*member, value, read);
    };
}

template <typename Block, typename... Given>
auto constructor(
    const std::function<void(typename Block::options&, const Given&)>&... assign)
{
    return py::init([assign...](const Given&... values) {
        typename Block::options all;
        (assign(all, values), ...);
        return make<Block>(all);
    });
}

/// Binds a block whose constructor takes these options, in this order.
template <typename Block, typename... Options>
block_class<Block>
bind_block(py::module& module, const char* name, const char* doc, const Options&... all)
{
    block_class<Block> bound(module, name, doc);
    bound.def(constructor<Block>(assigner<Block>(all)...), all.argument...);
    for (const auto& bind_setter : { all.bind_setter... }) {
        if (bind_setter) {
            bind_setter(bound);
        }
    }
    return bound;
}

} // namespace gr::gpudsp::python
