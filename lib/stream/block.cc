// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "common/arithmetic.h"
#include "stream/exit_gate.h"
#include "stream/rings.h"
#include "stream/routes.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>
#include <gnuradio/io_signature.h>

#include <thread>

namespace gr::gpudsp::stream {
namespace {

port_shape shape_of(const gr::io_signature::sptr& side)
{
    return { std::size_t(side->max_streams()),
             std::size_t(side->sizeof_stream_item(0)),
             std::size_t(side->sizeof_stream_item(1)) };
}

} // namespace

gr::io_signature::sptr ports(std::size_t count, std::size_t item_bytes)
{
    return gr::io_signature::make(int(count), int(count), int(item_bytes));
}

void check(const block_options& options)
{
    in_range("buffer_bytes", options.buffer_bytes.value_or(0), 0, max_ring_bytes);
    check_device_name(options.device);
}

block::block(const block_options& options, const std::string& restart_tag)
    : d_in(shape_of(input_signature())),
      d_out(shape_of(output_signature())),
      d_readers(d_in.ports),
      d_restart_key(restart_tag.empty() ? pmt::PMT_NIL : pmt::intern(restart_tag))
{
    check(options);
    const opened_device opened = open_device(options.device);
    if (!opened.fallback_reason.empty()) {
        d_logger->info("running on the CPU: {:s}", opened.fallback_reason);
    }
    d_device = opened.handle;
    d_compute = d_device->make_queue();
    d_buffer_bytes = options.buffer_bytes.value_or(d_device->staging().ring_bytes);
    set_tag_propagation_policy(TPP_DONT);
}

std::string block::error() const
{
    const std::lock_guard lock(d_mutex);
    return d_error;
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
    std::size_t out_items = ring_items(d_out.share(d_buffer_bytes), d_out.item_bytes);
    for (std::size_t port = 0; port < d_out.ports; ++port) {
        const long limit = max_output_buffer(port);
        if (limit > 0) {
            out_items = std::min<std::size_t>(out_items, std::max(limit, 2L));
        }
    }
    const std::size_t in_items = ring_items(
        std::max(d_in.share(d_buffer_bytes), d_least_in_items * d_in.item_bytes),
        d_in.item_bytes);
    set_output_multiple(static_cast<int>(out_items / 2));
    set_relative_rate(out_items / 2, in_items / 2);
    return true;
}

// An exception here would hang the flowgraph's start, so general_work() ends on a fault.
bool block::start()
{
    static std::array<std::once_flag, 2>
        armed; // CUDA may be loaded after the first start
    std::call_once(armed[d_device->type() == stream::device::kind::cuda], exit_gate::arm);
    set_output_multiple(1);
    set_relative_rate(1, 1);
    d_forsaken_at.reset();
    d_input_ended = false;
    d_outputs = detail()->noutputs();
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
    const exit_gate gate;
    if (!gate.is_open()) {
        return true;
    }
    // Hand on what is under way, as the engine's state already includes it.
    try {
        gr_vector_void_star out(d_outputs);
        while (d_pipeline->is_busy()) {
            for (std::size_t port = 0; port < d_outputs; ++port) {
                out[port] = detail()->output(port)->write_pointer();
            }
            detail()->produce_each(static_cast<int>(collect(out).produced));
        }
        d_pipeline->settle();
    } catch (const std::exception& fault) {
        fail(fault);
    }
    d_pipeline->connect({}, {}); // lets go of pins and mirrors
    return true;
}

void block::follow_inputs()
{
    bool same_stream = !d_failed;
    for (std::size_t port = 0; port < d_in.ports; ++port) {
        const gr::buffer_reader_sptr reader = detail()->input(port);
        same_stream = same_stream && d_readers[port].lock() == reader;
        d_readers[port] = reader;
    }
    // The tags of items that we had not taken are the runtime's to keep or to clear.
    d_tags_read = d_position;
    d_restarts.clear();
    for (tag_queue& tags : d_tags) {
        tags.drop_from(d_position);
    }
    if (!same_stream) {
        d_tags.assign(d_in.ports, {});
        forget_stream();
        d_pipeline->restart();
        realign_outputs();
    }
    const std::lock_guard lock(d_mutex);
    d_failed = false;
    d_error.clear();
}

void block::check_ring_sizes()
{
    for (std::size_t port = 0; !d_told_of_small_ring && port < d_in.ports; ++port) {
        const std::size_t bytes =
            detail()->input(port)->buffer()->bufsize() * d_in.item_bytes;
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
    std::fill(required.begin(), required.end(), has_work ? 0 : 1);
}

bool block::has_outputs_left() const
{
    return d_pipeline->is_busy() || d_engine->backlog() > 0;
}

// The items left in the first input, if its ring is done. Another reader's end makes it
// so too, and then the writer may still add more.
std::optional<std::size_t> block::final_items() const
{
    const gr::buffer_reader_sptr reader = detail()->input(0);
    const gr::thread::scoped_lock lock(*reader->mutex());
    return reader->done() ? std::optional<std::size_t>(reader->items_available())
                          : std::nullopt;
}

int block::general_work(int noutput_items,
                        gr_vector_int& ninput_items,
                        gr_vector_const_void_star& input_items,
                        gr_vector_void_star& output_items)
{
    if (d_failed || is_forsaken() || (d_input_ended && !has_outputs_left())) {
        return WORK_DONE;
    }
    const exit_gate gate;
    if (!gate.is_open()) {
        return 0;
    }
    try {
        apply_changes();
        const int available = *std::min_element(ninput_items.begin(), ninput_items.end());
        const std::size_t produced =
            advance(input_items, available, output_items, noutput_items);
        if (produced == 0) {
            keep_clear_of_readers();
        }
        return static_cast<int>(produced);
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
    if (d_restarts.empty() && d_pipeline->gather(in, available)) {
        d_position += available;
        consume_each(static_cast<int>(available));
        nap_after(available);
        return 0;
    }
    if (available > 0) {
        d_pacer.took(available, 0, pacer::clock::now());
    }
    while (submit(in, available, out, space)) {
    }
    // Later slices stay under way, and keep the bus busy between calls.
    return collect(out).produced;
}

// After a call with no output, the scheduler locks each output ring, and so waits until
// every reader has left its work(). It does not if it believes that there was output, but
// then it wakes the readers, so it is told that only while one may be at work.
void block::keep_clear_of_readers()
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

// A nap must leave most of the input ring free, or a radio would overflow.
void block::nap_after(std::size_t gathered)
{
    const std::size_t ring = detail()->input(0)->buffer()->bufsize();
    const std::size_t spare = std::min(d_pipeline->tray_room(), ring / 4);
    std::this_thread::sleep_for(d_pacer.took(gathered, spare, pacer::clock::now()));
}

// The scheduler ends a block whose reader has finished, such as a `head`, only once the
// ring between them is full, which long averages take hours to do. So the block ends
// itself where it would have filled a ring of the usual size.
bool block::is_forsaken()
{
    constexpr std::size_t usual_ring_bytes = 64 * kibibyte;
    for (std::size_t port = 0; !d_forsaken_at && port < d_outputs; ++port) {
        const gr::buffer_sptr ring = detail()->output(port);
        const gr::thread::scoped_lock lock(*ring->mutex());
        if (ring->done()) {
            d_forsaken_at = nitems_written(0);
        }
    }
    return d_forsaken_at &&
           (nitems_written(0) - *d_forsaken_at) * d_out.item_bytes >= usual_ring_bytes;
}

void block::apply_changes()
{
    decltype(d_changes) changes;
    {
        const std::lock_guard lock(d_mutex);
        changes.swap(d_changes);
    }
    for (const auto& [setting, change] : changes) {
        d_pipeline->settle();
        change();
    }
}

bool block::submit(const gr_vector_const_void_star& in,
                   std::size_t available,
                   const gr_vector_void_star& out,
                   std::size_t space)
{
    while (!d_restarts.empty() && d_restarts.front() == d_position) {
        d_engine->flush();
        if (d_engine->backlog() > 0) {
            break;
        }
        d_restarts.pop_front();
        d_pipeline->restart();
        realign_outputs();
    }
    const progress before = d_pipeline->under_way();
    if (d_engine->can_flush() && final_items() == before.consumed) {
        d_engine->flush();
        d_input_ended = true;
    }
    if (d_input_ended) {
        available = before.consumed;
    } else if (!d_restarts.empty()) {
        available =
            std::min(available, before.consumed + d_restarts.front() - d_position);
    }
    const progress slice = d_pipeline->submit(in, available, out, space);
    d_position += slice.consumed;
    write_tags(before.produced, slice.produced);
    return slice.consumed + slice.produced > 0;
}

progress block::collect(const gr_vector_void_star& out)
{
    const progress complete = d_pipeline->collect(out);
    consume_each(static_cast<int>(complete.consumed));
    outputs_arrived(complete.produced);
    return complete;
}

void block::read_tags(std::size_t available)
{
    const std::uint64_t first = d_position - d_pipeline->under_way().consumed;
    if (first + available <= d_tags_read) {
        return;
    }
    for (std::size_t port = 0; port < d_in.ports; ++port) {
        get_tags_in_window(d_new_tags, port, d_tags_read - first, available);
        for (gr::tag_t& tag : d_new_tags) {
            tag.offset += first - nitems_read(port);
        }
        thin_tags(d_tags[port]);
        d_tags[port].add(d_new_tags);
        for (const gr::tag_t& tag : d_new_tags) {
            if (pmt::eq(tag.key, d_restart_key)) {
                d_restarts.push_back(tag.offset);
            }
        }
    }
    d_tags_read = first + available;
}

// A long average, or one that is restarted before it ends, may gather any number of tags.
void block::thin_tags(tag_queue& tags)
{
    const std::uint64_t end =
        std::min(d_next_output + d_engine->decimation(), d_position);
    if (tags.thin(end) && !std::exchange(d_told_of_dropped_tags, true)) {
        d_logger->warn(
            "over {:d} tags fall on one output, and the older ones are dropped",
            tag_queue::least_kept);
    }
}

// Tags the next `outputs` outputs, which lie `ahead` items behind the write pointer.
void block::write_tags(std::uint64_t ahead, std::size_t outputs)
{
    const std::uint64_t step = d_engine->decimation();
    const std::uint64_t end = d_next_output + outputs * step;
    const std::size_t fan_out = d_outputs / d_in.ports;
    for (std::size_t port = 0; outputs > 0 && port < d_in.ports; ++port) {
        while (auto next = d_tags[port].take_before(end)) {
            // An earlier position is that of a tag whose own output was dropped.
            const std::uint64_t position = next->tag.offset;
            const std::uint64_t index =
                (std::max(position, d_next_output) - d_next_output) / step;
            shift_time(next->tag,
                       static_cast<std::int64_t>(d_next_output + index * step - position),
                       next->rate > 0 ? next->rate : d_nominal_rate);
            for (std::size_t to = port * fan_out; to < (port + 1) * fan_out; ++to) {
                add_item_tag(to,
                             nitems_written(to) + ahead + index,
                             next->tag.key,
                             tag_value(*next, to),
                             next->tag.srcid);
            }
        }
    }
    d_next_output = end;
}

void block::tag_next_output(std::size_t port,
                            const pmt::pmt_t& key,
                            const pmt::pmt_t& value)
{
    const std::uint64_t next = nitems_written(port) + d_pipeline->under_way().produced;
    add_item_tag(port, next, key, value, alias_pmt());
}

void block::fail(const std::exception& fault)
{
    d_pipeline->abandon();
    d_logger->error("{:s} ends its stream: {:s}", alias(), fault.what());
    const std::lock_guard lock(d_mutex);
    d_failed = true;
    d_error = fault.what();
}

} // namespace gr::gpudsp::stream
