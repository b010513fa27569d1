// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gr::gpudsp {

/// Threads that share the pieces of a job with the caller, and sleep between jobs.
class thread_pool
{
public:
    /// `size` counts the caller.
    explicit thread_pool(std::size_t size);
    ~thread_pool();
    thread_pool(const thread_pool&) = delete;
    thread_pool& operator=(const thread_pool&) = delete;

    /// Calls `job` for each piece. When all are done, it throws what one of them threw.
    void run(std::size_t pieces, const std::function<void(std::size_t)>& job);

private:
    void take_pieces(std::unique_lock<std::mutex>& lock);

    std::mutex d_mutex;
    std::condition_variable d_wanted;
    std::condition_variable d_finished;
    const std::function<void(std::size_t)>* d_job = nullptr;
    std::size_t d_untaken = 0;
    std::size_t d_unfinished = 0;
    std::exception_ptr d_fault;
    bool d_stopping = false;
    std::vector<std::thread> d_threads;
};

} // namespace gr::gpudsp
