// SPDX-License-Identifier: GPL-3.0-or-later
#include "python_function.h"

#include "arrays.h"
#include "stream/engine.h"
#include "stream/exit_guard.h"

#include <boost/thread/thread.hpp>

#include <condition_variable>
#include <future>

namespace gr::gpudsp::python {
namespace {

using namespace std::chrono_literals;
using python_guard = stream::guard_of<PyInterpreterState>;

/// How long a stop waits for the function, before it drops that batch.
constexpr auto longest_stop = 500ms;
/// How long an exit does. CuPy may be compiling a kernel.
constexpr auto longest_exit = 5s;

bool is_pythons_thread() { return PyGILState_GetThisThreadState() != nullptr; }

} // namespace

bool lent_batch::read(const py::sequence& arrays, const std::vector<std::size_t>& bytes)
{
    const auto places = addresses_of<void>(arrays);
    const std::lock_guard lock(d_mutex);
    for (std::size_t port = 0; d_batch != nullptr && port < places.size(); ++port) {
        d_batch->copy(places[port], d_batch->inputs.at(port), bytes.at(port));
    }
    return d_batch != nullptr;
}

bool lent_batch::write(const py::sequence& arrays, const std::vector<std::size_t>& bytes)
{
    const auto places = addresses_of<const void>(arrays);
    const std::lock_guard lock(d_mutex);
    for (std::size_t port = 0; d_batch != nullptr && port < places.size(); ++port) {
        d_batch->copy(d_batch->outputs.at(port), places[port], bytes.at(port));
    }
    return d_batch != nullptr;
}

void lent_batch::take_back()
{
    const std::lock_guard lock(d_mutex);
    d_batch = nullptr;
}

/// Owns the function. Its thread starts with the first job, and outlives its owner for as
/// long as the function runs.
class python_function::worker : public std::enable_shared_from_this<worker>
{
public:
    explicit worker(py::function function) : d_function(function.release()) {}

    void call_here(const std::shared_ptr<lent_batch>& batch)
    {
        const with_gil locked;
        call(d_function, py::cast(batch));
    }

    /// The result is the text of the function's exception, or empty.
    std::future<std::string> submit(std::shared_ptr<lent_batch> batch)
    {
        const std::lock_guard lock(d_mutex);
        d_next = { std::move(batch), {} }; // one that still waits was given up
        wake();
        return d_next.fault.get_future();
    }

    void end()
    {
        std::unique_lock lock(d_mutex);
        if (d_has_thread || !is_pythons_thread()) {
            d_is_ending = true;
            wake();
        } else if (const python_guard guard; guard.is_open()) {
            lock.unlock();
            const with_gil locked;
            d_function.dec_ref();
        }
    }

private:
    struct job {
        std::shared_ptr<lent_batch> batch;
        std::promise<std::string> fault;
    };

    void wake()
    {
        if (!d_has_thread) {
            std::thread([self = shared_from_this()] { self->serve(); }).detach();
            d_has_thread = true;
        }
        d_wanted.notify_one();
    }

    job next_job()
    {
        std::unique_lock lock(d_mutex);
        d_wanted.wait(lock, [this] { return d_next.batch || d_is_ending; });
        return d_is_ending ? job() : std::exchange(d_next, {});
    }

    void serve()
    {
        PyThreadState* state = nullptr;
        while (true) {
            job now = next_job();
            const python_guard guard;
            if (!guard.is_open()) {
                now.fault.set_exception(std::make_exception_ptr(stream::exiting()));
                if (!now.batch) {
                    return;
                }
                continue;
            }
            state =
                state != nullptr ? state : PyThreadState_New(PyInterpreterState_Main());
            unless_python_exits([state] { PyEval_RestoreThread(state); });
            if (!now.batch) {
                d_function.dec_ref();
                PyThreadState_Clear(state);
                PyThreadState_DeleteCurrent();
                return;
            }
            std::string fault;
            try {
                call_here(now.batch);
            } catch (const std::exception& raised) {
                fault = raised.what();
            }
            PyEval_SaveThread();
            now.fault.set_value(fault);
        }
    }

    const py::handle d_function; ///< a reference that only the GIL's holder may drop

    std::mutex d_mutex; ///< guards the rest
    std::condition_variable d_wanted;
    job d_next;
    bool d_has_thread = false;
    bool d_is_ending = false;
};

python_function::python_function(py::function function)
    : d_worker(std::make_shared<worker>(std::move(function)))
{}

python_function::~python_function() { d_worker->end(); }

void python_function::operator()(const array_batch& batch)
{
    const auto lent = std::make_shared<lent_batch>(batch);
    const std::shared_ptr<lent_batch> until_the_end(lent.get(),
                                                    std::mem_fn(&lent_batch::take_back));
    if (is_pythons_thread()) { // in process(), whose caller gets the exception itself
        d_worker->call_here(lent);
        return;
    }
    std::future<std::string> fault = d_worker->submit(lent);
    while (fault.wait_for(20ms) == std::future_status::timeout) {
        if (boost::this_thread::interruption_requested() &&
            fault.wait_for(longest_stop) == std::future_status::timeout) {
            throw stream::interrupted();
        }
    }
    if (const std::string text = fault.get(); !text.empty()) {
        throw std::runtime_error(text);
    }
}

void python_function::stop_all()
{
    const without_gil unlocked;
    python_guard::close(longest_exit);
}

} // namespace gr::gpudsp::python
