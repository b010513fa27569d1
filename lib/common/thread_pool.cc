// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/thread_pool.h"

#include <utility>

namespace gr::gpudsp {

thread_pool::thread_pool(std::size_t size)
{
    while (d_threads.size() + 1 < size) {
        d_threads.emplace_back([this] {
            std::unique_lock lock(d_mutex);
            while (!d_stopping) {
                d_wanted.wait(lock, [this] { return d_untaken > 0 || d_stopping; });
                take_pieces(lock);
            }
        });
    }
}

thread_pool::~thread_pool()
{
    {
        const std::lock_guard lock(d_mutex);
        d_stopping = true;
    }
    d_wanted.notify_all();
    for (std::thread& thread : d_threads) {
        thread.join();
    }
}

void thread_pool::run(std::size_t pieces, const std::function<void(std::size_t)>& job)
{
    std::unique_lock lock(d_mutex);
    d_job = &job;
    d_untaken = d_unfinished = pieces;
    if (pieces > 1) {
        d_wanted.notify_all();
    }
    take_pieces(lock);
    d_finished.wait(lock, [this] { return d_unfinished == 0; });
    if (d_fault) {
        std::rethrow_exception(std::exchange(d_fault, nullptr));
    }
}

void thread_pool::take_pieces(std::unique_lock<std::mutex>& lock)
{
    while (d_untaken > 0) {
        const std::size_t piece = --d_untaken;
        std::exception_ptr fault;
        lock.unlock();
        try {
            (*d_job)(piece);
        } catch (const std::exception&) {
            fault = std::current_exception();
        }
        lock.lock();
        d_fault = fault ? fault : d_fault;
        if (--d_unfinished == 0) {
            d_finished.notify_one();
        }
    }
}

} // namespace gr::gpudsp
