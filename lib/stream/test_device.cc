// SPDX-License-Identifier: GPL-3.0-or-later
// A device that shows staging faults where there is no GPU. The CPU engines do its
// arithmetic, but its memory is its own and starts poisoned, a copy happens only when
// something waits for it, and a copy that CUDA could not overlap is an error.
//
// Its name is "test", then any of these in order:
//   :N          another card
//   :unpinned   it cannot pin rings
//   :memory=N   one block's allocations of over N bytes each fail
//   :fault=N    one block's copies fail from its Nth on, as after a fault on a GPU

#include "common/arithmetic.h"
#include "stream/device.h"

#include <atomic>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <regex>
#include <stdexcept>

namespace gr::gpudsp::stream {
namespace {

constexpr int poison = 0xff; // NaN as a float or a double

/// A set of address ranges, each a member while its handle lives.
class address_ranges
{
public:
    std::shared_ptr<void> add(void* start, std::size_t bytes)
    {
        const std::lock_guard lock(d_mutex);
        if (!d_ranges.emplace(static_cast<const std::byte*>(start), bytes).second) {
            throw std::runtime_error("test device: a range was registered twice");
        }
        return { start, [this](void* gone) {
                    const std::lock_guard again(d_mutex);
                    d_ranges.erase(static_cast<const std::byte*>(gone));
                } };
    }

    bool contain(const void* address, std::size_t bytes)
    {
        const auto* start = static_cast<const std::byte*>(address);
        const std::lock_guard lock(d_mutex);
        auto range = d_ranges.upper_bound(start);
        return range != d_ranges.begin() &&
               start + bytes <= std::prev(range)->first + std::prev(range)->second;
    }

    void require(const void* address, std::size_t bytes, const std::string& what)
    {
        if (!contain(address, bytes)) {
            throw std::runtime_error("test device: a copy is not within " + what);
        }
    }

private:
    std::mutex d_mutex;
    std::map<const std::byte*, std::size_t> d_ranges;
};

// Like CUDA's, these belong to the process. They outlive any block, even at exit.
address_ranges& pinned = *new address_ranges;
address_ranges& on_device = *new address_ranges;
// A thread that waits runs the steps of any queue that its own follow.
std::recursive_mutex& running = *new std::recursive_mutex;

/// A queue's work that has yet to run.
struct backlog {
    std::deque<std::function<void()>> steps;
    std::atomic<std::size_t> completed = 0;
    std::exception_ptr fault; ///< it stays, as a GPU's does

    void add(std::function<void()> step)
    {
        const std::lock_guard lock(running);
        steps.push_back(std::move(step));
    }

    std::size_t submitted() const
    {
        const std::lock_guard lock(running);
        return completed + steps.size();
    }

    void run_to(std::size_t count)
    {
        const std::lock_guard lock(running);
        while (completed < count) {
            const auto step = std::move(steps.front());
            steps.pop_front();
            try {
                step();
            } catch (const std::exception&) {
                fault = std::current_exception();
            }
            ++completed;
        }
        if (fault) {
            std::rethrow_exception(fault);
        }
    }
};

struct test_event final : event {
    std::shared_ptr<backlog> work = std::make_shared<backlog>();
    std::size_t position = 0;

    bool reached() override
    {
        work->run_to(0);
        return work->completed >= position;
    }
    void wait() override { work->run_to(position); }
};

class test_queue final : public queue
{
public:
    test_queue(device& owner, std::atomic<std::int64_t>& copies_left)
        : d_owner(owner), d_copies_left(copies_left)
    {}

    device& owner() override { return d_owner; }

    void copy(void* to, const void* from, std::size_t bytes, direction way) override
    {
        d_work->add([=, fails = --d_copies_left <= 0] {
            if (fails) {
                throw std::runtime_error("test device: a simulated fault");
            }
            check(from, bytes, way == direction::upload);
            check(to, bytes, way == direction::download);
            std::memcpy(to, from, bytes);
        });
    }

    void fill_with_zeros(void* to, std::size_t bytes) override
    {
        d_work->add([=] {
            check(to, bytes, false);
            std::memset(to, 0, bytes);
        });
    }

    void write(void* to, const void* from, std::size_t bytes) override
    {
        finish();
        check(to, bytes, false);
        std::memcpy(to, from, bytes);
    }

    void record(event& mark) override
    {
        auto& ours = dynamic_cast<test_event&>(mark);
        ours.work = d_work;
        ours.position = d_work->submitted();
    }

    void follow(event& mark) override
    {
        d_work->add([as_recorded = dynamic_cast<test_event&>(mark)]() mutable {
            as_recorded.wait();
        });
    }

    void finish() override { d_work->run_to(d_work->submitted()); }

private:
    static void check(const void* address, std::size_t bytes, bool host)
    {
        (host ? pinned : on_device)
            .require(address, bytes, host ? "pinned memory" : "device memory");
    }

    device& d_owner;
    std::atomic<std::int64_t>& d_copies_left;
    std::shared_ptr<backlog> d_work = std::make_shared<backlog>();
};

class test_device final : public device
{
public:
    explicit test_device(const std::smatch& name)
        : d_name(name[1]),
          d_can_pin(!name[2].matched),
          d_most_bytes(name[3].matched ? std::stoull(name[3]) : SIZE_MAX),
          d_copies_left(name[4].matched ? std::stoll(name[4]) : INT64_MAX)
    {}

    kind type() const override { return kind::test; }
    std::string name() const override { return d_name; }

    // A GPU's rings, with slices so small that short streams reuse every buffer.
    staging_sizes staging() const override
    {
        return { 32 * mebibyte, 32 * kibibyte, 4, 0x1p25, 3 };
    }

    memory allocate(std::size_t bytes) override
    {
        if (bytes > d_most_bytes) {
            throw out_of_memory("test device: out of memory, allocating " +
                                std::to_string(bytes) + " bytes");
        }
        return poisoned(bytes, on_device);
    }
    memory allocate_pinned(std::size_t bytes) override { return poisoned(bytes, pinned); }
    std::shared_ptr<void> pin(void* start, std::size_t bytes) override
    {
        return d_can_pin ? pinned.add(start, bytes) : nullptr;
    }
    bool can_reach(const void* address, bool is_ours) override
    {
        return on_device.contain(address, 1) == is_ours;
    }

    std::unique_ptr<queue> make_queue() override
    {
        return std::make_unique<test_queue>(*this, d_copies_left);
    }
    std::unique_ptr<event> make_event() override
    {
        return std::make_unique<test_event>();
    }

private:
    static memory poisoned(std::size_t bytes, address_ranges& ranges)
    {
        struct allocation {
            memory bytes;
            std::shared_ptr<void> membership;
        };
        const auto owner = std::make_shared<allocation>();
        owner->bytes = make_cpu_device()->allocate(bytes);
        owner->membership = ranges.add(owner->bytes.get(), bytes);
        std::memset(owner->bytes.get(), poison, bytes);
        return { owner, owner->bytes.get() };
    }

    const std::string d_name;
    const bool d_can_pin;
    const std::size_t d_most_bytes;
    std::atomic<std::int64_t> d_copies_left;
};

} // namespace

std::shared_ptr<device> make_test_device(const std::string& name)
{
    const std::regex form("(test(?::[0-9])?(:unpinned)?)(?::memory=([0-9]{1,18}))?(?::"
                          "fault=([0-9]{1,18}))?");
    std::smatch parts;
    return std::regex_match(name, parts, form) ? std::make_shared<test_device>(parts)
                                               : nullptr;
}

} // namespace gr::gpudsp::stream
