// SPDX-License-Identifier: GPL-3.0-or-later
// What the bindings that take arrays share. The package arrays/ checks and makes them.
#pragma once

#include "bindings.h"

#include <unistd.h>

namespace gr::gpudsp::python {

/// Where a contiguous array begins: a NumPy array, or the DLPack capsule of any other.
void* address_of(const py::handle& array);

template <typename Void>
std::vector<Void*> addresses_of(const py::sequence& arrays)
{
    std::vector<Void*> all;
    for (const py::handle array : arrays) {
        all.push_back(address_of(array));
    }
    return all;
}

/// For arrays on the host, or with a cudaStream_t on the GPU. Ctrl-C ends a long call.
process_options options_for_call(bool last, std::optional<std::uintptr_t> stream);

/// Once it exits, Python ends any other thread that asks for the GIL by unwinding it,
/// which would abort in the first destructor on the way. Such a thread sleeps instead.
template <typename Call>
auto unless_python_exits(const Call& call) noexcept
{
    try {
        return call();
    } catch (...) {
        while (true) {
            pause();
        }
    }
}

/// Releases the GIL for a call that a daemon thread may still be in when Python exits.
class without_gil
{
public:
    without_gil() = default;
    ~without_gil()
    {
        unless_python_exits([this] { PyEval_RestoreThread(d_state); });
    }
    without_gil(const without_gil&) = delete;
    without_gil& operator=(const without_gil&) = delete;

private:
    PyThreadState* d_state = PyEval_SaveThread();
};

/// Takes it back within such a call, or on a thread that is not Python's.
class with_gil
{
public:
    with_gil() = default;
    ~with_gil() { PyGILState_Release(d_state); }
    with_gil(const with_gil&) = delete;
    with_gil& operator=(const with_gil&) = delete;

private:
    PyGILState_STATE d_state = unless_python_exits(PyGILState_Ensure);
};

/// function(argument), with the same care.
py::object call(const py::handle& function, const py::object& argument);

} // namespace gr::gpudsp::python
