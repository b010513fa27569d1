// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/rate.h"

#include <cstddef>
#include <cstdint>
#include <stdexcept>

namespace gr::gpudsp::stream {

/// The items of several ports, on the engine's device. They may be a caller's own
/// arrays, so an engine keeps within them, and expects no more than an item's alignment.
struct port_array {
    std::byte* data = nullptr;
    std::size_t stride = 0;      ///< bytes from one port to the next
    std::size_t room = SIZE_MAX; ///< for outputs: the items that a port has room for
    /// Bytes to add to each port's place, if the ports' items differ in size.
    const std::ptrdiff_t* shifts = nullptr;

    template <typename Item = std::byte>
    Item* port(std::size_t index) const
    {
        return reinterpret_cast<Item*>(data + index * stride +
                                       (shifts != nullptr ? shifts[index] : 0));
    }
};

struct progress {
    std::size_t consumed = 0;
    std::size_t produced = 0;

    void operator+=(const progress& more)
    {
        consumed += more.consumed;
        produced += more.produced;
    }
};

/// An engine that waits for something throws this once its flowgraph is being stopped.
/// Boost's own exception for that must not pass through GNU Radio's scheduler, which
/// would count the rings as in use for good, and hang after unlock().
struct interrupted : std::runtime_error {
    interrupted() : std::runtime_error("the flowgraph is stopping") {}
};

/// A block's arithmetic, on memory that is already in place. A CUDA engine submits its
/// work to the queue that it was made with; a CPU engine works at once.
class engine
{
public:
    virtual ~engine() = default;

    /// Computes every output that `count` items a port complete. The items that it does
    /// not consume must come first in the next call.
    virtual progress process(port_array in, std::size_t count, port_array out) = 0;

    /// The largest `count` for which the next process() gives at most `outputs` items.
    virtual std::size_t input_limit(std::size_t outputs) const = 0;

    /// The most outputs that `count` items, the held ones included, give without a flush.
    /// An engine says so itself if held items make this bound far too high.
    virtual std::size_t most_outputs(std::size_t count) const
    {
        return rate().output_at(count + rate().decimation - 1);
    }

    /// The most items that process() may leave unconsumed. A setter may change it.
    virtual std::size_t max_held() const = 0;

    /// Until a flush, L items give at most rate().output_at(L) outputs. If a setter
    /// changes it, the block must realign its outputs.
    virtual rational_rate rate() const = 0;

    /// The most outputs that one more input item can complete, over the engine's life.
    /// The stream layer keeps those that have no room yet.
    virtual std::size_t max_burst() const
    {
        const rational_rate exact = rate();
        return (exact.interpolation - 1) / exact.decimation + 1;
    }

    /// Roughly the arithmetic operations that an input item causes. An engine says so if
    /// that can be thousands, as with a small hop, and then gets shorter slices.
    virtual double item_cost() const { return 1; }

    /// Items at the start of a stream that are only held, and cost nothing.
    virtual std::size_t lead_in() const { return 0; }

    /// Items of zero that the stream layer puts before a stream, as if they were held.
    virtual std::size_t leading_zeros() const { return 0; }

    /// Forgets the stream so far: the next item is a first one.
    virtual void restart() = 0;

    // The rest is for an engine that looks ahead, and so owes outputs at the end. Its
    // input_limit(0) must be 0, or items could wait on the host through a flush.

    /// Outputs that process() will give with no more input, as room allows. It has room
    /// for all of them, or for max_burst().
    virtual std::size_t backlog() const { return 0; }

    /// Whether flush() would add to that.
    virtual bool can_flush() const { return false; }

    /// Says that no more input will come for the items that are held.
    virtual void flush() {}
};

} // namespace gr::gpudsp::stream
