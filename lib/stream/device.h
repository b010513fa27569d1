// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gr::gpudsp::stream {

/// Owns an allocation, on a device or the host.
using memory = std::shared_ptr<std::byte>;

struct out_of_memory : std::runtime_error {
    using std::runtime_error::runtime_error;
};

enum class direction { upload, download, within_device };

/// Marks a point in a queue.
class event
{
public:
    virtual ~event() = default;
    /// Whether all work before the mark is complete.
    virtual bool reached() = 0;
    /// Sleeps until it is.
    virtual void wait() = 0;
};

class device;

/// Work that runs in order, at any time after it is submitted.
class queue
{
public:
    virtual ~queue() = default;
    virtual device& owner() = 0;
    /// The host's side of an upload or download must be pinned.
    virtual void copy(void* to, const void* from, std::size_t bytes, direction way) = 0;
    virtual void fill_with_zeros(void* to, std::size_t bytes) = 0;
    /// An upload from any memory, for tables: `from` may be freed on return.
    virtual void write(void* to, const void* from, std::size_t bytes) = 0;
    virtual void record(event& mark) = 0;
    /// Holds later work back until `mark`, as last recorded, is reached.
    virtual void follow(event& mark) = 0;
    /// Sleeps until all submitted work is complete.
    virtual void finish() = 0;

    /// The cudaStream_t behind the queue, which lives while this is held; null if none.
    virtual std::shared_ptr<void> cuda_stream() { return nullptr; }
    /// Holds later work back until a caller's cudaStream_t has done what it holds now.
    virtual void follow_stream(void* /*theirs*/) {}
    /// The reverse. A device with no such streams waits for its work instead.
    virtual void lead_stream(void* /*theirs*/) { finish(); }
};

/// How a stream is cut for a device.
struct staging_sizes {
    std::size_t ring_bytes;  ///< the default for buffer_bytes
    std::size_t slice_bytes; ///< the most that one copy moves
    std::size_t slices;      ///< how many may be under way
    double slice_cost;       ///< the most arithmetic in one, which stop() must wait for
    std::size_t slices_in_place; ///< how many make one step where nothing is copied
};

/// Memory and queues: all that the stream layer knows of the hardware.
/// Faults throw std::runtime_error.
class device
{
public:
    enum class kind { cpu, cuda, test };

    virtual ~device() = default;
    virtual kind type() const = 0;
    virtual std::string name() const = 0;
    virtual staging_sizes staging() const = 0;

    virtual memory allocate(std::size_t bytes) = 0;
    virtual memory allocate_pinned(std::size_t bytes) = 0;
    /// Pins host memory in place until the result is released. Null if that fails.
    virtual std::shared_ptr<void> pin(void* start, std::size_t bytes) = 0;
    /// Whether a caller's address lies in this device's own memory, or else the host's.
    virtual bool can_reach(const void* address, bool on_device) = 0;

    virtual std::unique_ptr<queue> make_queue() = 0;
    virtual std::unique_ptr<event> make_event() = 0;
};

/// An array in the memory of a queue's device.
template <typename Value>
class device_array
{
public:
    device_array() = default;
    device_array(queue& work, std::size_t size)
        : d_memory(work.owner().allocate(size * sizeof(Value)))
    {}
    device_array(queue& work, const std::vector<Value>& values)
        : device_array(work, values.size())
    {
        assign(work, values);
    }

    /// Replaces the first values, after the work that `work` already holds.
    void assign(queue& work, const std::vector<Value>& values)
    {
        if (!values.empty()) {
            work.write(data(), values.data(), values.size() * sizeof(Value));
        }
    }

    Value* data() const { return reinterpret_cast<Value*>(d_memory.get()); }

private:
    memory d_memory;
};

/// Waits for values on a device and copies them. It allocates, so it is not for streams.
template <typename Value>
std::vector<Value> fetch(queue& work, const Value* from, std::size_t count)
{
    const memory pinned = work.owner().allocate_pinned(count * sizeof(Value));
    work.copy(pinned.get(), from, count * sizeof(Value), direction::download);
    work.finish();
    const auto* values = reinterpret_cast<const Value*>(pinned.get());
    return { values, values + count };
}

struct opened_device {
    std::shared_ptr<device> handle;
    /// Why "auto" found no GPU, if it did not.
    std::string fallback_reason;
};

/// Throws std::invalid_argument unless `name` has the form of a device's.
void check_device_name(const std::string& name);

/// Opens the device that a block's `device` option names.
opened_device open_device(const std::string& name);

std::shared_ptr<device> make_cpu_device();

/// The CPU behind a simulated bus; see test_device.cc. Null if `name` is not one's.
std::shared_ptr<device> make_test_device(const std::string& name);

} // namespace gr::gpudsp::stream
