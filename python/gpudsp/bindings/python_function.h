// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "bindings.h"

#include <gr-gpudsp/array_block.h>

#include <mutex>

namespace gr::gpudsp::python {

/// An array_batch as Python has it. Its owner may stop waiting for Python, and from then
/// on the copies do nothing and return false.
class lent_batch
{
public:
    explicit lent_batch(const array_batch& batch)
        : items(batch.items), cuda_stream(batch.cuda_stream), d_batch(&batch)
    {}

    /// These take a contiguous array of the right size for each port, and its bytes.
    bool read(const py::sequence& arrays, const std::vector<std::size_t>& bytes);
    bool write(const py::sequence& arrays, const std::vector<std::size_t>& bytes);

    void take_back();

    const std::size_t items;
    const std::shared_ptr<void> cuda_stream;

private:
    std::mutex d_mutex;
    const array_batch* d_batch;
};

/// Calls a Python function with each batch, from any thread.
///
/// A flowgraph's thread must never wait for the GIL itself: whoever stops the flowgraph
/// may hold it while waiting for that thread, as top_block's destructor does. So it hands
/// the batch to a thread of this object's own, and gives the batch up if it is stopped.
/// That thread also keeps its Python state between calls, where CuPy caches its plans.
class python_function
{
public:
    explicit python_function(py::function function);
    ~python_function();
    python_function(const python_function&) = delete;
    python_function& operator=(const python_function&) = delete;

    void operator()(const array_batch& batch);

    /// For atexit: lets the calls under way finish, and ends the streams of later ones.
    static void stop_all();

private:
    class worker;
    std::shared_ptr<worker> d_worker;
};

} // namespace gr::gpudsp::python
