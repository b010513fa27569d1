// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/pipeline.h"

#include "stream/callers_ports.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace gr::gpudsp::stream {
namespace {

// Items as large as a ring hide the scheduler's delays with fewer slices.
std::size_t slot_count(const staging_sizes& sizes, std::size_t item_bytes)
{
    return item_bytes >= sizes.ring_bytes ? std::min<std::size_t>(sizes.slices, 2)
                                          : sizes.slices;
}

} // namespace

pipeline::pipeline(queue& compute,
                   engine& arithmetic,
                   const port_shape& in,
                   const port_shape& out,
                   const staging_sizes& sizes)
    : d_compute(compute),
      d_engine(arithmetic),
      d_in(in),
      d_out(out),
      d_sizes(sizes),
      d_uploads(compute.owner().make_queue()),
      d_downloads(compute.owner().make_queue()),
      d_slice_in(in.slice_items(sizes)),
      d_slice_out(out.slice_items(sizes)),
      d_out_stride(out.stride_for(d_slice_out)),
      d_slots(slot_count(sizes, std::max(in.widest(), out.widest()))),
      d_input(compute, arithmetic, in, d_slots.size() * d_slice_in)
{
    device& hardware = compute.owner();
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
        d_surplus_stride = out.stride_for(burst);
        d_surplus = hardware.allocate(out.ports() * d_surplus_stride);
    }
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
    if (!in.empty()) {
        d_compute.finish(); // uploads would overtake what is queued there
    }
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
    const std::size_t kept = d_input.held();
    const std::size_t free = std::max(d_engine.lead_in(), kept) - kept;
    const double paid = std::max(d_sizes.slice_cost / d_engine.item_cost(), 1.0);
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
        d_compute.copy(d_input.end(port),
                       d_host_buffer.get() + port * d_host_buffer_items * d_in.widest(),
                       count * d_in.bytes_of(port),
                       direction::upload);
    }
    d_totals.uploaded += count * d_in.all_bytes();
    d_input.append(count);
}

void pipeline::settle()
{
    if (d_buffered > 0) {
        d_input.make_room(d_buffered);
        upload_buffered();
        run_engine(d_input.items(), { d_slots[d_oldest].output.get(), d_out_stride, 0 });
        d_compute.finish();
    }
}

// Gives the engine the held items, which lie at `in`.
progress pipeline::run_engine(port_array in, port_array out)
{
    if (d_compute.owner().type() != device::kind::cuda) {
        d_compute.finish(); // a CPU engine reads its input at once
    }
    const progress done = d_engine.process(in, d_input.held(), out);
    d_input.drop(done.consumed);
    return done;
}

// As many of the `available` items as give no more outputs than there is `room` for.
pipeline::piece pipeline::next_piece(std::size_t available, std::size_t room) const
{
    if (backlog() > 0) {
        return { 0, surplus() == 0 && room < std::min(backlog(), d_engine.max_burst()) };
    }
    const std::size_t fitting = d_engine.input_limit(room) - held();
    const bool overflows = fitting == 0 && d_surplus;
    return { overflows ? 1 : std::min(available, fitting), overflows };
}

// Takes a piece that lies behind the held items, fills `out`, and returns with how many.
// Outputs that may overflow go to the surplus, which this call and the next ones hand on.
std::size_t pipeline::compute(port_array in, piece next, port_array out)
{
    d_input.append(next.count);
    if (next.overflows) {
        d_surplus_next = 0;
        d_surplus_end =
            run_engine(in, { d_surplus.get(), d_surplus_stride, d_engine.max_burst() })
                .produced;
    } else if (surplus() == 0) {
        try {
            return run_engine(in, out).produced;
        } catch (const interrupted&) {
            d_input.retract(next.count);
            throw;
        }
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
    const piece next = next_piece(
        std::min(available - d_under_way.consumed, slice_limit() - d_buffered), room);
    const std::size_t count = next.count;
    slot& slice = d_slots[(d_oldest + d_busy) % d_slots.size()];
    slice.items.consumed = count;
    slice.bytes_up = slice.bytes_down = 0;
    slice.serial =
        d_busy == 0 && !draining && count == available && count <= d_host_buffer_items;
    if (d_buffered + count > 0) {
        d_input.make_room(d_buffered + count);
        upload_buffered();
    }
    if (count > 0) {
        upload(slice, in);
    }
    slice.items.produced =
        compute(d_input.items(), next, { slice.output.get(), d_out_stride, room });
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
                copy_on_host(static_cast<std::byte*>(out[port]) +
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

progress pipeline::step_in_place(const inputs& in,
                                 std::size_t behind,
                                 std::size_t available,
                                 const outputs& out)
{
    if (available == 0 && backlog() == 0) {
        return {};
    }
    const callers_ports from(d_in, in, std::min(held(), behind));
    const callers_ports to(d_out, out);
    const bool borrows = from.is_usable() && held() <= behind;
    const std::size_t longer = d_sizes.slices_in_place;
    const port_array results =
        to.is_usable()
            ? to.items(d_slice_out * longer)
            : port_array{ d_slots[d_oldest].output.get(), d_out_stride, d_slice_out };
    const piece next = next_piece(
        std::min(available, slice_limit() * (borrows ? longer : 1)), results.room);
    if (borrows) {
        d_input.borrow();
    } else {
        d_input.keep(in);
        d_input.make_room(next.count);
        for (std::size_t port = 0; next.count > 0 && port < d_in.ports(); ++port) {
            d_compute.copy(d_input.end(port),
                           in[port],
                           next.count * d_in.bytes_of(port),
                           direction::within_device);
        }
    }
    const std::size_t produced =
        compute(borrows ? from.items() : d_input.items(), next, results);
    for (std::size_t port = 0; !to.is_usable() && produced > 0 && port < d_out.ports();
         ++port) {
        d_compute.copy(out[port],
                       results.port(port),
                       produced * d_out.bytes_of(port),
                       direction::within_device);
    }
    d_totals.items_in += next.count;
    d_totals.items_out += produced;
    return { next.count, produced };
}

void pipeline::restart()
{
    settle();
    d_surplus_next = d_surplus_end = 0;
    d_engine.restart();
    d_input.restart();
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

// One core copies at a fifth of the bus's rate.
void pipeline::copy_on_host(void* to, const void* from, std::size_t bytes)
{
    const std::size_t share = d_sizes.slice_bytes / 16;
    if (d_helpers == nullptr || bytes <= share) {
        std::memcpy(to, from, bytes);
        return;
    }
    d_helpers->run(divide_up(bytes, share), [=](std::size_t index) {
        const std::size_t first = index * share;
        std::memcpy(static_cast<std::byte*>(to) + first,
                    static_cast<const std::byte*>(from) + first,
                    std::min(share, bytes - first));
    });
}

void pipeline::upload(slot& slice, const inputs& in)
{
    queue& work = slice.serial ? d_compute : *d_uploads;
    for (std::size_t port = 0; port < d_in.ports(); ++port) {
        const route& way = d_in_routes[port];
        const std::size_t item = d_in.bytes_of(port);
        const std::size_t bytes = slice.items.consumed * item;
        const std::uint64_t position = d_submitted.consumed * item;
        std::byte* to = d_input.end(port);
        const std::byte* from =
            static_cast<const std::byte*>(in[port]) + d_under_way.consumed * item;
        if (!way.pinned) {
            std::byte* bounce = slice.bounce_in.get() + port * d_slice_in * d_in.widest();
            copy_on_host(bounce, from, bytes);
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
