// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "stream/exit_guard.h"
#include "stream/rings.h"
#include "stream/routes.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>

#include <thread>

namespace gr::gpudsp::stream {

void check(const block_options& options)
{
    in_range("buffer_bytes", options.buffer_bytes.value_or(0), 0, max_ring_bytes);
    check_device_name(options.device);
}

block::block(const block_options& options,
             ports sides,
             const tag_rules& rules,
             const slice_needs& needs)
    : d_ports(std::move(sides)),
      d_in(d_ports.in),
      d_out(d_ports.out),
      d_readers(d_in.ports()),
      d_tags(rules, d_in.ports(), d_out.ports())
{
    if (d_in.ports() == 0) {
        throw std::logic_error(name() + " has no input for its engine");
    }
    const opened_device opened = open_device(options.device);
    if (!opened.fallback_reason.empty()) {
        d_logger->info("running on the CPU: {:s}", opened.fallback_reason);
    }
    d_device = opened.handle;
    d_compute = d_device->make_queue();
    d_sizes = d_device->staging();
    constexpr std::size_t largest_slice = 32 * mebibyte;
    const std::size_t larger =
        std::max(needs.factor,
                 divide_up(std::min(needs.bytes, largest_slice), d_sizes.slice_bytes));
    d_sizes.ring_bytes *= larger;
    d_sizes.slice_bytes *= larger;
    d_buffer_bytes = options.buffer_bytes.value_or(d_sizes.ring_bytes);
    set_tag_propagation_policy(TPP_DONT);
}

std::string block::error() const
{
    const std::lock_guard lock(d_mutex);
    return d_error;
}

void block::set_error(const std::string& text)
{
    const std::lock_guard lock(d_mutex);
    d_error = text;
}

std::unique_lock<std::mutex> block::take_turn(const std::string& job)
{
    std::unique_lock turn(d_turn);
    if (d_is_in_flowgraph) {
        throw std::runtime_error(alias() + " is running in a flowgraph, so it cannot " +
                                 job + ": stop that first, or make another block");
    }
    return turn;
}

std::size_t block::process(const std::vector<const void*>& inputs,
                           std::size_t items,
                           const output_allocator& allocate,
                           const process_options& how)
{
    const auto turn = take_turn("take arrays");
    if (!d_arrays_continue) {
        d_readers.assign(d_readers.size(), {}); // nor does a flowgraph's stream go on
        begin_stream();
        set_error("");
    }
    apply_changes();
    array_call call(*d_pipeline, inputs, items, allocate, how);
    d_arrays_continue = false;
    try {
        const std::size_t produced = call.run(d_arrived);
        d_arrays_continue = !how.last;
        return produced;
    } catch (const std::exception& fault) {
        set_error(fault.what());
        throw;
    }
}

void block::post(const std::string& setting, std::function<void()> change)
{
    const std::lock_guard lock(d_mutex);
    d_changes[setting] = std::move(change);
}

// The runtime calls this just before it allocates the rings. It gives a block's outputs
// 2 * output_multiple items, and its inputs that many over relative_rate. So both are
// set here to get the rings that we want, and set back in start().
bool block::check_topology(int /*ninputs*/, int /*noutputs*/)
{
    std::size_t out_items =
        d_out.ports() == 0 ? 2 : ring_items(d_out.share(d_buffer_bytes), d_out.widest());
    for (std::size_t port = 0; port < d_out.ports(); ++port) {
        const long limit = max_output_buffer(port);
        if (limit > 0) {
            out_items = std::min<std::size_t>(out_items, std::max(limit, 2L));
        }
    }
    const std::size_t in_items =
        ring_items(std::max(d_in.share(d_buffer_bytes), d_least_in_items * d_in.widest()),
                   d_in.widest());
    set_output_multiple(static_cast<int>(out_items / 2));
    set_relative_rate(out_items / 2, in_items / 2);
    reserve_mirrors(in_items + 2, out_items); // the runtime adds twice the history
    return true;
}

void block::reserve_mirrors(std::size_t in_items, std::size_t out_items)
{
    if (d_device->type() == stream::device::kind::cpu) {
        return;
    }
    std::vector<reservation::port> all;
    for (const auto& [side, items] :
         { std::pair(&d_in, in_items), std::pair(&d_out, out_items) }) {
        for (std::size_t port = 0; port < side->ports(); ++port) {
            const std::size_t item = side->bytes_of(port);
            all.push_back({ side == &d_in, item, ring_bytes(items, item) });
        }
    }
    d_reservation = reservation::join(this, *d_device, all);
}

// An exception here would hang the flowgraph's start, so general_work() ends on a fault.
bool block::start()
{
    arm_exit_guard(*d_device);
    const std::lock_guard turn(d_turn);
    d_is_in_flowgraph = true;
    d_arrays_continue = false;
    // The scheduler would not call a sink until relative_rate gave it an output.
    set_output_multiple(1);
    set_relative_rate(1, 1);
    d_unread_from.reset();
    d_input_ended = false;
    d_outputs = detail()->noutputs();
    if (d_reservation) {
        std::exchange(d_reservation, nullptr)->release();
    }
    try {
        follow_inputs();
        check_ring_sizes();
        routes ways(d_device, *detail());
        d_pipeline->connect(std::move(ways.in), std::move(ways.out));
    } catch (const std::exception& fault) {
        fail(fault);
    }
    return true;
}

bool block::stop()
{
    const exit_guard guard;
    if (!guard.is_open()) {
        return true;
    }
    try {
        hand_on_slices(); // the engine's state already includes them
        d_pipeline->settle();
        if (d_out.ports() == 0 && !d_failed) {
            drain_sink();
        }
    } catch (const std::exception& fault) {
        fail(fault);
    }
    d_pipeline->connect({}, {}); // lets go of pins and mirrors
    d_is_in_flowgraph = false;
    return true;
}

void block::guarded(const std::function<void()>& action)
{
    const exit_guard guard;
    try {
        if (guard.is_open() && !d_failed) {
            action();
        }
    } catch (const std::exception& fault) {
        fail(fault);
    }
}

void block::hand_on_slices()
{
    gr_vector_void_star out(d_outputs);
    while (d_pipeline->is_busy()) {
        for (std::size_t port = 0; port < d_outputs; ++port) {
            out[port] = detail()->output(port)->write_pointer();
        }
        detail()->produce_each(static_cast<int>(collect(out).produced));
    }
}

// The scheduler never calls a block with no outputs once its input is empty.
void block::drain_sink()
{
    while (submit({}, 0, {}, SIZE_MAX)) {
        collect({});
    }
}

void block::follow_inputs()
{
    bool same_stream = !d_failed;
    for (std::size_t port = 0; port < d_in.ports(); ++port) {
        const gr::buffer_reader_sptr reader = detail()->input(port);
        same_stream = same_stream && d_readers[port].lock() == reader;
        d_readers[port] = reader;
    }
    // The tags of items that we had not taken are the runtime's to keep or to clear.
    d_tags_read = d_position;
    d_tags.drop_from(d_position);
    if (!same_stream) {
        begin_stream();
    }
    d_failed = false;
    set_error("");
}

void block::begin_stream()
{
    d_tags.clear();
    forget_stream();
    d_pipeline->restart();
    realign_outputs();
}

void block::check_ring_sizes()
{
    for (std::size_t port = 0; !d_told_of_small_ring && port < d_in.ports(); ++port) {
        const std::size_t bytes =
            detail()->input(port)->buffer()->bufsize() * d_in.widest();
        if (2 * bytes < d_in.share(d_buffer_bytes)) {
            d_told_of_small_ring = true;
            d_logger->warn("its input buffer of {:d} bytes was made before it joined the "
                           "flowgraph, which limits its speed until the next start",
                           bytes);
        }
    }
}

// Asking for nothing makes the scheduler call with no new input, even at the end.
void block::forecast(int /*noutput_items*/, gr_vector_int& required)
{
    const bool has_work =
        d_failed || has_outputs_left() || (d_engine->can_flush() && final_items());
    const int least = d_keeps_last_item && !final_items() ? 2 : 1;
    std::fill(required.begin(), required.end(), has_work ? 0 : least);
}

bool block::has_outputs_left() const
{
    return d_pipeline->is_busy() || d_pipeline->backlog() > 0;
}

// The items left of the stream, once an input's ring is done and all others have as many.
// Another reader's end makes a ring done too, and then its writer may still add more.
std::optional<std::size_t> block::final_items() const
{
    std::size_t fewest = SIZE_MAX;
    std::size_t fewest_done = SIZE_MAX;
    for (std::size_t port = 0; port < d_in.ports(); ++port) {
        const gr::buffer_reader_sptr reader = detail()->input(port);
        const gr::thread::scoped_lock lock(*reader->mutex());
        const std::size_t items = reader->items_available();
        fewest = std::min(fewest, items);
        fewest_done = reader->done() ? std::min(fewest_done, items) : fewest_done;
    }
    return fewest == fewest_done ? std::optional(fewest) : std::nullopt;
}

int block::general_work(int noutput_items,
                        gr_vector_int& ninput_items,
                        gr_vector_const_void_star& input_items,
                        gr_vector_void_star& output_items)
{
    if (d_failed || outputs_are_unread() || (d_input_ended && !has_outputs_left())) {
        return WORK_DONE;
    }
    const exit_guard guard;
    if (!guard.is_open()) {
        return 0;
    }
    try {
        const std::size_t available =
            apply_changes() ? *std::min_element(ninput_items.begin(), ninput_items.end())
                            : d_pipeline->under_way().consumed;
        if (d_keeps_last_item) {
            advance_sink(input_items, available);
            return 0;
        }
        const std::size_t space = d_out.ports() > 0 ? noutput_items : SIZE_MAX;
        const std::size_t produced = advance(input_items, available, output_items, space);
        if (produced == 0) {
            avoid_waiting_for_readers();
        }
        return static_cast<int>(produced);
    } catch (const interrupted&) {
        return 0;
    } catch (const std::exception& fault) {
        fail(fault);
        return WORK_DONE;
    }
}

// Takes what it can, and returns how many outputs are complete.
std::size_t block::advance(const gr_vector_const_void_star& in,
                           std::size_t available,
                           const gr_vector_void_star& out,
                           std::size_t space)
{
    read_tags(available);
    if (!d_tags.next_restart() && d_pipeline->buffer_on_host(in, available)) {
        d_position += available;
        consume_each(static_cast<int>(available));
        sleep_after(available);
        return 0;
    }
    if (available > 0) {
        d_wakeups.took(available, 0, wakeup_limiter::clock::now());
    }
    try {
        while (submit(in, available, out, space)) {
        }
    } catch (const std::exception&) {
        hand_on_slices(); // those before the fault are good, unless this throws too
        throw;
    }
    // Later slices stay under way, and keep the bus busy between calls.
    return collect(out).produced;
}

void block::advance_sink(const gr_vector_const_void_star& in, std::size_t available)
{
    if (available == 1 && final_items() == 1) {
        advance(in, 1, {}, SIZE_MAX);
        hand_on_slices();
        drain_sink();
    } else {
        advance(in, std::max<std::size_t>(available, 1) - 1, {}, SIZE_MAX);
    }
}

// After a call with no output, the scheduler locks each output ring, and so waits until
// every reader has left its work(). It does not if it believes that there was output, but
// then it wakes the readers, so it is told that only while one may be at work.
void block::avoid_waiting_for_readers()
{
    for (std::size_t port = 0; port < d_outputs; ++port) {
        const gr::buffer_sptr ring = detail()->output(port);
        const gr::thread::scoped_lock lock(*ring->mutex());
        if (ring->space_available() + 1 < static_cast<int>(ring->bufsize())) {
            detail()->d_produce_or = 1;
            return;
        }
    }
}

// A sleep must leave most of the input ring free, or a radio would overflow.
void block::sleep_after(std::size_t buffered)
{
    const std::size_t ring = detail()->input(0)->buffer()->bufsize();
    const std::size_t spare = std::min(d_pipeline->host_buffer_room(), ring / 4);
    std::this_thread::sleep_for(
        d_wakeups.took(buffered, spare, wakeup_limiter::clock::now()));
}

// The scheduler ends a block whose reader has finished, such as a `head`, only once the
// ring between them is full, which long averages take hours to do. So the block ends
// itself where it would have filled a ring of the usual size.
bool block::outputs_are_unread()
{
    for (std::size_t port = 0; !d_unread_from && port < d_outputs; ++port) {
        const gr::buffer_sptr ring = detail()->output(port);
        const gr::thread::scoped_lock lock(*ring->mutex());
        if (ring->done()) {
            d_unread_from = nitems_written(0);
        }
    }
    return d_unread_from &&
           (nitems_written(0) - *d_unread_from) * d_out.widest() >= usual_ring_bytes;
}

// Says whether it could. Changes wait for the outputs that were computed before them.
bool block::apply_changes()
{
    decltype(d_changes) changes;
    {
        const std::lock_guard lock(d_mutex);
        if (d_pipeline->surplus() > 0) {
            return d_changes.empty();
        }
        changes.swap(d_changes);
    }
    for (const auto& [setting, change] : changes) {
        d_pipeline->settle();
        change();
    }
    return true;
}

bool block::submit(const gr_vector_const_void_star& in,
                   std::size_t available,
                   const gr_vector_void_star& out,
                   std::size_t space)
{
    if (d_tags.next_restart() == d_position && !is_cut_by(d_tags.restart_value())) {
        d_tags.pop_restart();
    } else if (d_tags.next_restart() == d_position) {
        d_engine->flush();
        if (d_pipeline->backlog() == 0) {
            go_on_from_cut(d_tags.restart_value());
            d_tags.pop_restart();
        }
    }
    const progress before = d_pipeline->under_way();
    if (d_engine->can_flush() && final_items() == before.consumed) {
        d_engine->flush();
        d_input_ended = true;
    }
    if (d_input_ended) {
        available = before.consumed;
    } else if (const auto restart = d_tags.next_restart()) {
        available = std::min(available, before.consumed + *restart - d_position);
    }
    const progress slice = d_pipeline->submit(in, available, out, space);
    d_position += slice.consumed;
    write_tags(before.produced, slice.produced);
    return slice.consumed + slice.produced > 0;
}

void block::go_on_from_cut(const pmt::pmt_t& /*value*/)
{
    d_pipeline->restart();
    realign_outputs();
}

progress block::collect(const gr_vector_void_star& out)
{
    const progress complete = d_pipeline->collect(out);
    consume_each(static_cast<int>(complete.consumed));
    if (d_arrived) {
        d_arrived(complete.produced);
    }
    return complete;
}

void block::read_tags(std::size_t available)
{
    const std::uint64_t first = d_position - d_pipeline->under_way().consumed;
    if (first + available <= d_tags_read) {
        return;
    }
    if (d_tags.thin(d_position, d_engine->rate()) &&
        !std::exchange(d_told_of_dropped_tags, true)) {
        d_logger->warn(
            "over {:d} tags fall on one output, and the older ones are dropped",
            tag_queue::least_kept);
    }
    for (std::size_t port = 0; port < d_in.ports(); ++port) {
        get_tags_in_window(d_new_tags, port, d_tags_read - first, available);
        for (gr::tag_t& tag : d_new_tags) {
            tag.offset += first - nitems_read(port);
        }
        take_tags(port, d_new_tags);
    }
    d_tags_read = first + available;
}

// Tags the next `outputs` outputs, which lie `ahead` items behind the write pointer.
void block::write_tags(std::uint64_t ahead, std::size_t outputs)
{
    const auto write = [this, ahead](std::size_t port,
                                     std::size_t index,
                                     const tag_queue::entry& moved) {
        if (port < d_outputs) {
            add_item_tag(port,
                         nitems_written(port) + ahead + index,
                         moved.tag.key,
                         tag_value(moved, port),
                         moved.tag.srcid);
        }
    };
    d_tags.place(outputs, d_engine->rate(), write);
}

void block::tag_next_output(std::size_t port,
                            const pmt::pmt_t& key,
                            const pmt::pmt_t& value)
{
    tag_arrived_output(port, d_pipeline->under_way().produced, key, value);
}

void block::tag_arrived_output(std::size_t port,
                               std::size_t index,
                               const pmt::pmt_t& key,
                               const pmt::pmt_t& value)
{
    if (d_is_in_flowgraph) {
        add_item_tag(port, nitems_written(port) + index, key, value, alias_pmt());
    }
}

void block::fail(const std::exception& fault)
{
    d_pipeline->abandon();
    if (dynamic_cast<const exiting*>(&fault) == nullptr) {
        d_logger->error("{:s} ends its stream: {:s}", alias(), fault.what());
    }
    d_failed = true;
    set_error(fault.what());
}

} // namespace gr::gpudsp::stream
