// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/thread_pool.h"
#include "stream/input_buffer.h"
#include "stream/mirror.h"

#include <atomic>

namespace gr::gpudsp::stream {

/// What has passed through a pipeline: items of one port, and the bytes of all ports that
/// crossed the bus.
struct traffic {
    std::atomic<std::uint64_t> items_in = 0;
    std::atomic<std::uint64_t> items_out = 0;
    std::atomic<std::uint64_t> uploaded = 0;
    std::atomic<std::uint64_t> downloaded = 0;
};

/// Moves a stream through an engine in slices, with the upload, the arithmetic and the
/// download of successive slices overlapping on three queues. It keeps what the engine
/// leaves unconsumed, so the caller may cut the stream anywhere.
///
/// The caller's pointers are to the first items that collect() has not yet reported.
class pipeline
{
public:
    using inputs = std::vector<const void*>;
    using outputs = std::vector<void*>;

    pipeline(queue& compute,
             engine& arithmetic,
             const port_shape& in,
             const port_shape& out,
             const staging_sizes& sizes);
    pipeline(queue& compute,
             engine& arithmetic,
             const port_shape& in,
             const port_shape& out)
        : pipeline(compute, arithmetic, in, out, compute.owner().staging())
    {}
    ~pipeline();
    pipeline(const pipeline&) = delete;
    pipeline& operator=(const pipeline&) = delete;

    /// Gives each input port, and each output port in use, its route from position 0.
    /// Only while no slice is under way.
    void connect(std::vector<route> in, std::vector<route> out);

    /// Has these threads share the copies to and from bounce buffers; null for none.
    void copy_with(thread_pool* helpers) { d_helpers = helpers; }

    /// Takes all `available` items into host memory, if they are few and complete no
    /// output. So a slow stream wakes the device once an output, however small its
    /// pieces are.
    bool buffer_on_host(const inputs& in, std::size_t available);

    /// The most items that buffer_on_host() would still take.
    std::size_t host_buffer_room() const;

    /// Has the engine take what is buffered on the host, and waits for that.
    void settle();

    /// Starts a slice of the `available` items that are not yet under way, with outputs
    /// that fit in `space`. Returns the items that it took and will give; none if
    /// there is no room. The backlog goes before any new input.
    progress submit(const inputs& in,
                    std::size_t available,
                    const outputs& out,
                    std::size_t space);

    /// Sleeps until the oldest slice is complete, and reports all that are.
    progress collect(const outputs& out);

    /// For arrays in the device's memory, in place of submit() and collect(). Queues the
    /// work on a stretch of the `available` items, and neither waits nor, where it can
    /// help it, copies. The outputs must have room for all that may come. The `behind`
    /// items before `in` are the latest that the pipeline took.
    progress step_in_place(const inputs& in,
                           std::size_t behind,
                           std::size_t available,
                           const outputs& out);
    /// After the last such step, copies what the engine still needs of the arrays.
    void leave_arrays(const inputs& ends) { d_input.keep(ends); }

    queue& compute_queue() const { return d_compute; }
    engine& arithmetic() const { return d_engine; }
    const port_shape& in_ports() const { return d_in; }
    const port_shape& out_ports() const { return d_out; }

    bool is_busy() const { return d_busy > 0; }

    /// Outputs that the engine has computed, and that had no room yet.
    std::size_t surplus() const { return d_surplus_end - d_surplus_next; }

    /// Outputs that submit() will give with no more input.
    std::size_t backlog() const { return surplus() + d_engine.backlog(); }

    /// Items submitted and not yet collected.
    progress under_way() const { return d_under_way; }

    /// Of the slices that are collected. Any thread may read it.
    const traffic& totals() const { return d_totals; }

    /// Items kept for the engine's next call.
    std::size_t held() const { return d_input.held() + d_buffered; }

    /// Drops those items and restarts the engine.
    void restart();

    /// Gives up the slices under way, once the device has stopped using their memory.
    void abandon() noexcept;

private:
    struct slot {
        memory output;
        memory bounce_in;
        memory bounce_out;
        std::unique_ptr<event> uploaded;
        std::unique_ptr<event> computed;
        std::unique_ptr<event> downloaded;
        progress items;
        /// It is small, and all that there was. With nothing to overlap, its steps share
        /// the compute queue and need no events.
        bool serial = false;
        std::size_t bytes_up = 0;
        std::size_t bytes_down = 0;

        event& last_step() const { return items.produced > 0 ? *downloaded : *computed; }
    };

    /// The new items for the engine's next call.
    struct piece {
        std::size_t count;
        bool overflows; ///< their outputs may be more than there is room for
    };

    std::size_t slice_limit() const;
    piece next_piece(std::size_t available, std::size_t room) const;
    void upload_buffered();
    progress run_engine(port_array in, port_array out);
    std::size_t compute(port_array in, piece next, port_array out);
    void copy_on_host(void* to, const void* from, std::size_t bytes);
    void upload(slot& slice, const inputs& in);
    void download(slot& slice, const outputs& out);

    queue& d_compute;
    engine& d_engine;
    const port_shape d_in;
    const port_shape d_out;
    const staging_sizes d_sizes;
    const std::unique_ptr<queue> d_uploads;
    const std::unique_ptr<queue> d_downloads;

    std::vector<route> d_in_routes;
    std::vector<route> d_out_routes;
    progress d_submitted; ///< since connect()
    traffic d_totals;
    thread_pool* d_helpers = nullptr;

    // A slice's limits, per port.
    const std::size_t d_slice_in;
    const std::size_t d_slice_out;
    const std::size_t d_out_stride;

    memory d_surplus; ///< null unless an input item can give several outputs
    std::size_t d_surplus_stride = 0;
    std::size_t d_surplus_next = 0;
    std::size_t d_surplus_end = 0;

    memory d_host_buffer;
    std::size_t d_host_buffer_items = 0; ///< a port
    std::size_t d_buffered = 0;

    std::vector<slot> d_slots;
    input_buffer d_input;
    std::size_t d_oldest = 0;
    std::size_t d_busy = 0;
    progress d_under_way;
};

} // namespace gr::gpudsp::stream
