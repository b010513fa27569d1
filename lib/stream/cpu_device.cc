// SPDX-License-Identifier: GPL-3.0-or-later
// The CPU as a device: its memory is the host's, and all work is done on submission.

#include "common/arithmetic.h"
#include "stream/device.h"

#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace gr::gpudsp::stream {
namespace {

class cpu_event final : public event
{
public:
    bool reached() override { return true; }
    void wait() override {}
};

class cpu_queue final : public queue
{
public:
    explicit cpu_queue(device& owner) : d_owner(owner) {}

    device& owner() override { return d_owner; }
    void copy(void* to, const void* from, std::size_t bytes, direction /*way*/) override
    {
        write(to, from, bytes);
    }
    void fill_with_zeros(void* to, std::size_t bytes) override
    {
        std::memset(to, 0, bytes);
    }
    void write(void* to, const void* from, std::size_t bytes) override
    {
        std::memcpy(to, from, bytes);
    }
    void record(event& /*mark*/) override {}
    void follow(event& /*mark*/) override {}
    void finish() override {}

private:
    device& d_owner;
};

class cpu_device final : public device
{
public:
    kind type() const override { return kind::cpu; }
    std::string name() const override { return "cpu"; }

    // One slice at a time, small enough to be in L2 still when the engine reads it.
    // With GNU Radio's own rings, a third of a fast engine's time goes to the scheduler.
    staging_sizes staging() const override
    {
        return { 256 * kibibyte, 128 * kibibyte, 1, 0x1p27, 4 };
    }

    memory allocate(std::size_t bytes) override
    {
        constexpr std::size_t line = 64;
        void* start = std::aligned_alloc(line, round_up(bytes + 1, line));
        if (start == nullptr) {
            throw out_of_memory("cpu: out of memory, allocating " +
                                std::to_string(bytes) + " bytes");
        }
        return { static_cast<std::byte*>(start), std::free };
    }
    memory allocate_pinned(std::size_t bytes) override { return allocate(bytes); }
    std::shared_ptr<void> pin(void* start, std::size_t /*bytes*/) override
    {
        return { start, [](void* /*start*/) {} };
    }
    bool can_reach(const void* /*address*/, bool on_device) override
    {
        return !on_device;
    }

    std::unique_ptr<queue> make_queue() override
    {
        return std::make_unique<cpu_queue>(*this);
    }
    std::unique_ptr<event> make_event() override { return std::make_unique<cpu_event>(); }
};

} // namespace

std::shared_ptr<device> make_cpu_device() { return std::make_shared<cpu_device>(); }

} // namespace gr::gpudsp::stream
