// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/pipeline.h"

#include "common/arithmetic.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace gr::gpudsp::stream {
namespace {

constexpr std::size_t port_alignment = 256;

} // namespace

pipeline::pipeline(queue& compute,
                   engine& arithmetic,
                   const port_shape& in,
                   const port_shape& out)
    : d_compute(compute),
      d_engine(arithmetic),
      d_in(in),
      d_out(out),
      d_uploads(compute.owner().make_queue()),
      d_downloads(compute.owner().make_queue())
{
    device& hardware = compute.owner();
    const staging_sizes sizes = hardware.staging();
    d_slice_in = in.slice_items(sizes);
    d_slice_out = out.slice_items(sizes);
    d_slice_cost = sizes.slice_cost;
    d_out_stride = round_up(d_slice_out * out.widest(), port_alignment);

    // Items as large as a ring hide the scheduler's delays with fewer slices.
    const bool huge = std::max(in.widest(), out.widest()) >= sizes.ring_bytes;
    d_slots.resize(huge ? std::min<std::size_t>(sizes.slices, 2) : sizes.slices);
    for (slot& slice : d_slots) {
        slice.output = hardware.allocate(out.ports() * d_out_stride);
        slice.uploaded = hardware.make_event();
        slice.computed = hardware.make_event();
        slice.downloaded = hardware.make_event();
    }
    if (hardware.type() != device::kind::cpu && d_slice_in >= 4) {
        d_host_buffer_items = d_slice_in / 4;
        d_host_buffer =
            hardware.allocate_pinned(in.ports() * d_host_buffer_items * in.widest());
    }
    if (const std::size_t burst = arithmetic.max_burst(); burst > 1) {
        d_surplus_stride = round_up(burst * out.widest(), port_alignment);
        d_surplus = hardware.allocate(out.ports() * d_surplus_stride);
    }
    d_shifts.resize(in.is_uniform() ? 0 : in.ports());
    grow_input_buffers();
    connect(std::vector<route>(in.ports()), std::vector<route>(out.ports()));
}

pipeline::~pipeline() { abandon(); }

void pipeline::connect(std::vector<route> in, std::vector<route> out)
{
    const auto provide =
        [this](memory& buffer, const std::vector<route>& side, std::size_t bytes) {
            const bool wanted = std::any_of(
                side.begin(), side.end(), [](const route& way) { return !way.pinned; });
            if (!wanted) {
                buffer.reset();
            } else if (!buffer) {
                buffer = d_compute.owner().allocate_pinned(bytes);
            }
        };
    for (slot& slice : d_slots) {
        provide(slice.bounce_in, in, d_in.ports() * d_slice_in * d_in.widest());
        provide(slice.bounce_out, out, d_out.ports() * d_out_stride);
    }
    d_in_routes = std::move(in);
    d_out_routes = std::move(out);
    d_submitted = {};
}

// The most new items of a port in one slice. It changes only while none is buffered.
std::size_t pipeline::slice_limit() const
{
    const std::size_t free = std::max(d_engine.lead_in(), d_held) - d_held;
    const double paid = std::max(d_slice_cost / d_engine.item_cost(), 1.0);
    return std::size_t(std::min(double(free) + paid, double(d_slice_in)));
}

std::size_t pipeline::host_buffer_room() const
{
    const std::size_t limit = d_engine.input_limit(0);
    return std::min(std::min(d_host_buffer_items, slice_limit() / 4) - d_buffered,
                    limit - std::min(held(), limit));
}

bool pipeline::buffer_on_host(const inputs& in, std::size_t available)
{
    // Whoever shares a mirror needs the items in it.
    const auto is_shared = [](const route& way) { return way.mirror != nullptr; };
    if (d_busy > 0 || surplus() > 0 || available == 0 || available > host_buffer_room() ||
        std::any_of(d_in_routes.begin(), d_in_routes.end(), is_shared)) {
        return false;
    }
    for (std::size_t port = 0; port < d_in.ports(); ++port) {
        const std::size_t item = d_in.bytes_of(port);
        std::memcpy(d_host_buffer.get() + port * d_host_buffer_items * d_in.widest() +
                        d_buffered * item,
                    in[port],
                    available * item);
    }
    d_buffered += available;
    d_totals.items_in += available;
    return true;
}

// Puts the buffered items behind the held ones. Their memory is free again by the next
// buffer_on_host(), which comes only once the compute queue has been waited for.
void pipeline::upload_buffered()
{
    const std::size_t count = std::exchange(d_buffered, 0);
    for (std::size_t port = 0; count > 0 && port < d_in.ports(); ++port) {
        d_compute.copy(input_at(port, d_front + d_held),
                       d_host_buffer.get() + port * d_host_buffer_items * d_in.widest(),
                       count * d_in.bytes_of(port),
                       direction::upload);
    }
    d_totals.uploaded += count * d_in.all_bytes();
    d_held += count;
}

void pipeline::settle()
{
    if (d_buffered > 0) {
        make_room(d_buffered);
        upload_buffered();
        run_engine(0, { d_slots[d_oldest].output.get(), d_out_stride, 0 });
        d_compute.finish();
    }
}

// Gives the engine the held items, and `count` that have just been put behind them.
progress pipeline::run_engine(std::size_t count, port_array out)
{
    if (d_compute.owner().type() != device::kind::cuda) {
        d_compute.finish(); // a CPU engine reads its input at once
    }
    port_array in{ input_at(0, d_front), d_input_stride };
    for (std::size_t port = 0; port < d_shifts.size(); ++port) {
        d_shifts[port] = input_at(port, d_front) - (in.data + port * in.stride);
        in.shifts = d_shifts.data();
    }
    const progress done = d_engine.process(in, d_held + count, out);
    d_front += done.consumed;
    d_held = d_held + count - done.consumed;
    return done;
}

// Fills a slice's outputs, and returns how many. If those of its input may overflow
// `out`, they go to the surplus, which this slice and the next ones hand on.
std::size_t pipeline::compute(std::size_t count, bool overflows, port_array out)
{
    if (overflows) {
        d_surplus_next = 0;
        d_surplus_end =
            run_engine(count, { d_surplus.get(), d_surplus_stride, d_engine.max_burst() })
                .produced;
    } else if (surplus() == 0) {
        return run_engine(count, out).produced;
    }
    const std::size_t items = std::min(surplus(), out.room);
    for (std::size_t port = 0; items > 0 && port < d_out.ports(); ++port) {
        const std::size_t item = d_out.bytes_of(port);
        d_compute.copy(out.port(port),
                       d_surplus.get() + port * d_surplus_stride + d_surplus_next * item,
                       items * item,
                       direction::within_device);
    }
    d_surplus_next += items;
    return items;
}

progress pipeline::submit(const inputs& in,
                          std::size_t available,
                          const outputs& out,
                          std::size_t space)
{
    const bool draining = backlog() > 0;
    if (d_busy == d_slots.size() || (available <= d_under_way.consumed && !draining) ||
        space <= d_under_way.produced) {
        return {};
    }
    const std::size_t room = std::min(space - d_under_way.produced, d_slice_out);
    const std::size_t fitting = draining ? 0 : d_engine.input_limit(room) - held();
    const bool overflows = !draining && fitting == 0 && d_surplus;
    const std::size_t count = overflows ? 1
                                        : std::min({ available - d_under_way.consumed,
                                                     slice_limit() - d_buffered,
                                                     fitting });
    slot& slice = d_slots[(d_oldest + d_busy) % d_slots.size()];
    slice.items.consumed = count;
    slice.bytes_up = slice.bytes_down = 0;
    slice.serial =
        d_busy == 0 && !draining && count == available && count <= d_host_buffer_items;
    if (d_buffered + count > 0) {
        make_room(d_buffered + count);
        upload_buffered();
    }
    if (count > 0) {
        upload(slice, in);
    }
    slice.items.produced =
        compute(count, overflows, { slice.output.get(), d_out_stride, room });
    if (!slice.serial) {
        d_compute.record(*slice.computed);
    }
    if (slice.items.produced > 0) {
        download(slice, out);
    }
    ++d_busy;
    d_under_way += slice.items;
    d_submitted += slice.items;
    return slice.items;
}

progress pipeline::collect(const outputs& out)
{
    progress complete;
    if (d_busy > 0 && d_slots[d_oldest].serial) {
        d_compute.finish();
    } else if (d_busy > 0) {
        d_slots[d_oldest].last_step().wait();
    }
    while (d_busy > 0 &&
           (d_slots[d_oldest].serial || d_slots[d_oldest].last_step().reached())) {
        const slot& slice = d_slots[d_oldest];
        for (std::size_t port = 0; port < d_out_routes.size(); ++port) {
            if (!d_out_routes[port].pinned) {
                std::memcpy(static_cast<std::byte*>(out[port]) +
                                complete.produced * d_out.bytes_of(port),
                            slice.bounce_out.get() + port * d_out_stride,
                            slice.items.produced * d_out.bytes_of(port));
            }
        }
        complete += slice.items;
        if (d_compute.owner().type() != device::kind::cpu) {
            d_totals.uploaded += slice.bytes_up;
            d_totals.downloaded += slice.bytes_down;
        }
        d_oldest = (d_oldest + 1) % d_slots.size();
        --d_busy;
    }
    d_under_way.consumed -= complete.consumed;
    d_under_way.produced -= complete.produced;
    d_totals.items_in += complete.consumed;
    d_totals.items_out += complete.produced;
    return complete;
}

void pipeline::restart()
{
    settle();
    d_front += d_held;
    d_held = d_surplus_next = d_surplus_end = 0;
    d_engine.restart();
}

void pipeline::abandon() noexcept
{
    for (queue* work : { d_uploads.get(), &d_compute, d_downloads.get() }) {
        try {
            work->finish();
        } catch (const std::exception&) {
            // A device that has failed touches no more memory.
        }
    }
    d_busy = d_buffered = d_surplus_next = d_surplus_end = 0;
    d_under_way = {};
}

std::byte* pipeline::input_at(std::size_t port, std::size_t item) const
{
    return d_inputs[d_active].get() + port * d_input_stride + item * d_in.bytes_of(port);
}

// A buffer takes at least as many slices as can be under way, so all that used the other
// one are complete by the time it is written again. It also takes as many items as are
// held, so moving those never costs more than the stream itself.
void pipeline::grow_input_buffers()
{
    const std::size_t most = d_engine.max_held();
    const std::size_t items = most + std::max(most, d_slots.size() * d_slice_in);
    const std::size_t stride = round_up(items * d_in.widest(), port_alignment);
    std::array<memory, 2> buffers;
    for (memory& buffer : buffers) {
        buffer = d_compute.owner().allocate(d_in.ports() * stride);
    }
    move_held({ buffers[d_active].get(), stride });
    d_compute.finish();
    d_inputs = buffers;
    d_input_items = items;
    d_input_stride = stride;
    d_most_held = most;
}

void pipeline::make_room(std::size_t count)
{
    if (d_engine.max_held() > d_most_held) {
        grow_input_buffers(); // a setter has lengthened the engine's memory
    } else if (d_front + d_held + count > d_input_items) {
        move_held({ d_inputs[1 - d_active].get(), d_input_stride });
        d_active = 1 - d_active;
    }
}

void pipeline::move_held(port_array to)
{
    for (std::size_t port = 0; d_held > 0 && port < d_in.ports(); ++port) {
        d_compute.copy(to.port(port),
                       input_at(port, d_front),
                       d_held * d_in.bytes_of(port),
                       direction::within_device);
    }
    d_front = 0;
}

void pipeline::upload(slot& slice, const inputs& in)
{
    queue& work = slice.serial ? d_compute : *d_uploads;
    for (std::size_t port = 0; port < d_in.ports(); ++port) {
        const route& way = d_in_routes[port];
        const std::size_t item = d_in.bytes_of(port);
        const std::size_t bytes = slice.items.consumed * item;
        const std::uint64_t position = d_submitted.consumed * item;
        std::byte* to = input_at(port, d_front + d_held);
        const std::byte* from =
            static_cast<const std::byte*>(in[port]) + d_under_way.consumed * item;
        if (!way.pinned) {
            std::byte* bounce = slice.bounce_in.get() + port * d_slice_in * d_in.widest();
            std::memcpy(bounce, from, bytes);
            from = bounce;
        }
        if (!way.mirror) {
            work.copy(to, from, bytes, direction::upload);
            slice.bytes_up += bytes;
            continue;
        }
        if (way.through_host) {
            slice.bytes_up += way.mirror->upload(position, from, bytes, work);
        }
        way.mirror->read(work, position, to, bytes);
    }
    if (!slice.serial) {
        work.record(*slice.uploaded);
        d_compute.follow(*slice.uploaded);
    }
}

void pipeline::download(slot& slice, const outputs& out)
{
    queue& work = slice.serial ? d_compute : *d_downloads;
    if (!slice.serial) {
        work.follow(*slice.computed);
    }
    for (std::size_t port = 0; port < d_out_routes.size(); ++port) {
        const route& way = d_out_routes[port];
        const std::size_t item = d_out.bytes_of(port);
        const std::size_t bytes = slice.items.produced * item;
        const std::byte* from = slice.output.get() + port * d_out_stride;
        if (way.mirror) {
            way.mirror->write(work, d_submitted.produced * item, from, bytes);
        }
        if (way.through_host) {
            std::byte* to = way.pinned ? static_cast<std::byte*>(out[port]) +
                                             d_under_way.produced * item
                                       : slice.bounce_out.get() + port * d_out_stride;
            work.copy(to, from, bytes, direction::download);
            slice.bytes_down += bytes;
        }
    }
    if (!slice.serial) {
        work.record(*slice.downloaded);
    }
}

} // namespace gr::gpudsp::stream
