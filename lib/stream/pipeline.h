// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/engine.h"
#include "stream/mirror.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace gr::gpudsp::stream {

/// One side of a block: its ports, and the size of their items.
struct port_shape {
    std::size_t ports = 1;
    std::size_t item_bytes = 0;
    std::size_t later_item_bytes = item_bytes; ///< from port 1 on; it may be smaller

    std::size_t bytes_of(std::size_t port) const
    {
        return port == 0 ? item_bytes : later_item_bytes;
    }

    /// One port's part of a buffer size. Up to 8 ports get all of it each; more share
    /// that much, so that memory stays bounded however many there are.
    std::size_t share(std::size_t bytes) const
    {
        constexpr std::size_t full_size_ports = 8;
        return ports <= full_size_ports ? bytes : bytes * full_size_ports / ports;
    }

    /// The most items of a port in one slice.
    std::size_t slice_items(const staging_sizes& sizes) const
    {
        return std::max<std::size_t>(1, share(sizes.slice_bytes) / item_bytes);
    }
};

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

    pipeline(queue& compute, engine& arithmetic, port_shape in, port_shape out);
    ~pipeline();
    pipeline(const pipeline&) = delete;
    pipeline& operator=(const pipeline&) = delete;

    /// Gives each input port, and each output port in use, its route from position 0.
    /// Only while no slice is under way.
    void connect(std::vector<route> in, std::vector<route> out);

    /// Takes all `available` items onto the *tray*, in host memory, if they are few and
    /// complete no output. So a slow stream wakes the device once an output, however
    /// small its pieces are.
    bool gather(const inputs& in, std::size_t available);

    /// The most items that gather() would still take.
    std::size_t tray_room() const;

    /// Has the engine take what is on the tray, and waits for that.
    void settle();

    /// Starts a slice of the `available` items that are not yet under way, with outputs
    /// that fit in `space`. Returns the items that it took and will give; none if
    /// there is no room. The engine's backlog goes before any new input.
    progress submit(const inputs& in,
                    std::size_t available,
                    const outputs& out,
                    std::size_t space);

    /// Sleeps until the oldest slice is complete, and reports all that are.
    progress collect(const outputs& out);

    bool is_busy() const { return d_busy > 0; }

    /// Items submitted and not yet collected.
    progress under_way() const { return d_under_way; }

    /// Of the slices that are collected. Any thread may read it.
    const traffic& totals() const { return d_totals; }

    /// Items kept for the engine's next call.
    std::size_t held() const { return d_held + d_on_tray; }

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
        bool alone = false;
        std::size_t bytes_up = 0;
        std::size_t bytes_down = 0;

        event& last_step() const { return items.produced > 0 ? *downloaded : *computed; }
    };

    std::size_t slice_limit() const;
    port_array bay_at(std::size_t bay, std::size_t item) const;
    void empty_tray();
    progress run_engine(std::size_t count, port_array out);
    void grow_bays();
    void make_room(std::size_t count);
    void move_held(port_array to);
    void upload(slot& slice, const inputs& in);
    void download(slot& slice, const outputs& out);

    queue& d_compute;
    engine& d_engine;
    const port_shape d_in;
    const port_shape d_out;
    const std::unique_ptr<queue> d_uploads;
    const std::unique_ptr<queue> d_downloads;

    std::vector<route> d_in_routes;
    std::vector<route> d_out_routes;
    progress d_submitted; ///< since connect()
    traffic d_totals;

    // A slice's limits, per port.
    std::size_t d_slice_in;
    std::size_t d_slice_out;
    std::size_t d_out_stride;
    double d_slice_cost;

    // Input is appended behind the held items in one of two bays. When that is full,
    // the held items move to the front of the other.
    std::array<memory, 2> d_bays;
    std::size_t d_most_held = 0;
    std::size_t d_bay_items = 0;
    std::size_t d_bay_stride = 0;
    std::size_t d_bay = 0;
    std::size_t d_front = 0;
    std::size_t d_held = 0;

    memory d_tray;
    std::size_t d_tray_items = 0; ///< a port
    std::size_t d_on_tray = 0;

    std::vector<slot> d_slots;
    std::size_t d_oldest = 0;
    std::size_t d_busy = 0;
    progress d_under_way;
};

} // namespace gr::gpudsp::stream
