// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gr-gpudsp/types.h>

#include <functional>

namespace gr::gpudsp {

/// docs/arrays.md explains each of these.
struct process_options {
    /// Whether the stream ends with these items. If not, the next call continues it.
    bool last = true;
    /// Whether the inputs and outputs lie in the memory of the block's GPU. The call then
    /// does not wait: its work takes its place in `cuda_stream`, a cudaStream_t.
    bool on_device = false;
    void* cuda_stream = nullptr;
    /// Called between the slices of a long array. It may throw, to give up.
    std::function<void()> between_slices = nullptr;
};

/// Returns a place with room for so many items, for each output port.
using output_allocator = std::function<std::vector<void*>(std::size_t items)>;

/// What every block of this module offers, from any thread.
class block : virtual public gr::block
{
public:
    /// "cpu" or "cuda:N".
    virtual std::string device() const = 0;

    /// The fault on which the block ended its stream; empty if there was none.
    virtual std::string error() const = 0;

    /// Items taken from each input and given to each output, over the block's life.
    virtual std::uint64_t items_in() const = 0;
    virtual std::uint64_t items_out() const = 0;

    /// Sample bytes that crossed the bus, in each direction. Both stay 0 on the CPU.
    /// Input that several blocks share counts for whichever needed it first.
    virtual std::uint64_t bytes_uploaded() const = 0;
    virtual std::uint64_t bytes_downloaded() const = 0;

    virtual const std::vector<port_type>& input_types() const = 0;
    virtual const std::vector<port_type>& output_types() const = 0;

    /// Runs the block on arrays of `items` items, one for each input, with no flowgraph.
    /// It calls `allocate` once, and returns how many of those items it has filled.
    /// Throws std::invalid_argument for arrays that do not suit the block, and
    /// std::runtime_error on a fault, or if the block is running in a flowgraph.
    virtual std::size_t process(const std::vector<const void*>& inputs,
                                std::size_t items,
                                const output_allocator& allocate,
                                const process_options& how = {}) = 0;
};

} // namespace gr::gpudsp
