// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"
#include "stream/device.h"

#include <deque>
#include <functional>

namespace gr::gpudsp::analyzer {

/// Runs the host's jobs in their order, once the device has done the work before them.
/// Results of any size wait for their jobs in one stretch of pinned memory.
class courier
{
public:
    explicit courier(stream::queue& work) : d_work(work) {}

    /// From now on results lie in that memory, and come through either queue.
    void use(stream::memory room, std::size_t bytes, stream::queue& second)
    {
        finish();
        d_room = std::move(room);
        d_bytes = bytes;
        d_second = &second;
    }

    /// Room for the next job's results. This waits for the device when it is all in use.
    template <typename Value>
    Value* room_for(std::size_t count)
    {
        const std::size_t bytes = round_up(count * sizeof(Value), alignment);
        if (d_jobs.empty()) {
            d_used = 0;
        } else if (d_used + bytes > d_bytes) {
            finish();
        }
        d_used += bytes;
        return reinterpret_cast<Value*>(d_room.get() + d_used - bytes);
    }

    template <typename Value>
    const Value* download(stream::queue& work, const Value* from, std::size_t count)
    {
        auto* to = room_for<Value>(count);
        work.copy(to, from, count * sizeof(Value), stream::direction::download);
        return to;
    }

    void then(std::function<void()> job) { d_jobs.push_back(std::move(job)); }

    /// Says that the jobs so far wait for no more than the first queue now holds.
    void seal()
    {
        if (d_spare.empty()) {
            d_spare.push_back(d_work.owner().make_event());
        }
        d_work.record(*d_spare.back());
        d_seals.push_back({ std::move(d_spare.back()), d_done + d_jobs.size() });
        d_spare.pop_back();
    }

    /// Runs the jobs that are ready.
    void deliver()
    {
        for (; !d_seals.empty() && d_seals.front().mark->reached(); d_seals.pop_front()) {
            run_to(d_seals.front().jobs);
            d_spare.push_back(std::move(d_seals.front().mark));
        }
    }

    /// Waits for the device, and runs them all.
    void finish()
    {
        d_work.finish();
        if (d_second != nullptr) {
            d_second->finish();
        }
        run_to(d_done + d_jobs.size());
        d_used = 0;
    }

    static constexpr std::size_t alignment = 64;

private:
    struct sealed {
        std::unique_ptr<stream::event> mark;
        std::uint64_t jobs; ///< all before it
    };

    void run_to(std::uint64_t count)
    {
        for (; d_done < count; ++d_done, d_jobs.pop_front()) {
            d_jobs.front()();
        }
    }

    stream::queue& d_work;
    stream::queue* d_second = nullptr;
    stream::memory d_room;
    std::size_t d_bytes = 0;
    std::size_t d_used = 0;
    std::deque<std::function<void()>> d_jobs;
    std::uint64_t d_done = 0;
    std::deque<sealed> d_seals;
    std::vector<std::unique_ptr<stream::event>> d_spare;
};

} // namespace gr::gpudsp::analyzer
