// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/array_call.h"
#include "stream/make_engine.h"
#include "stream/ports.h"
#include "stream/reservation.h"
#include "stream/tag_router.h"
#include "stream/wakeup_limiter.h"

#include <gr-gpudsp/block.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

namespace gr::gpudsp::stream {

/// Refuses a bad device name or ring size.
void check(const block_options& options);

/// Makes a block from its options and from its family's `Settings`, whose constructor
/// checks them. So every bad option is refused before a device is opened. The block's
/// static ports_of() says what ports those settings give.
template <typename Block, typename Settings>
std::shared_ptr<Block> make_block(const typename Block::options& given)
{
    check(given);
    Settings checked(given);
    const ports sides = Block::ports_of(checked);
    return gnuradio::make_block_sptr<Block>(given, std::move(checked), sides);
}

/// How much larger than usual a block's slices and rings must be.
struct slice_needs {
    std::size_t factor = 1; ///< for an engine whose every call is costly
    std::size_t bytes = 0;  ///< for one that needs many wide items at once
};

/// The base of every block: it joins a pipeline to GNU Radio's scheduler or to arrays,
/// and sizes and pins the rings. A derived block calls attach(). It has one input or
/// more, which are read in step, and any number of outputs.
class block : virtual public gpudsp::block
{
public:
    std::string device() const override { return d_device->name(); }
    std::string error() const override;
    std::uint64_t items_in() const override { return d_pipeline->totals().items_in; }
    std::uint64_t items_out() const override { return d_pipeline->totals().items_out; }
    std::uint64_t bytes_uploaded() const override
    {
        return d_pipeline->totals().uploaded;
    }
    std::uint64_t bytes_downloaded() const override
    {
        return d_pipeline->totals().downloaded;
    }

    const std::vector<port_type>& input_types() const override { return d_ports.in; }
    const std::vector<port_type>& output_types() const override { return d_ports.out; }
    std::size_t process(const std::vector<const void*>& inputs,
                        std::size_t items,
                        const output_allocator& allocate,
                        const process_options& how) override;

    bool check_topology(int ninputs, int noutputs) override;
    bool start() override;
    bool stop() override;
    void forecast(int noutput_items, gr_vector_int& required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;

protected:
    block(const block_options& options,
          ports sides,
          const tag_rules& rules = {},
          const slice_needs& needs = {});

    /// The most items of a port that the engine gets, or is asked for, in a slice.
    std::size_t slice_inputs() const { return d_in.slice_items(d_sizes); }
    std::size_t slice_outputs() const { return d_out.slice_items(d_sizes); }

    queue& compute_queue() { return *d_compute; }

    /// Makes a family's engine for this block's device; see make_engine.h.
    template <typename... Arguments>
    auto new_engine(const Arguments&... arguments)
    {
        return make_engine(*d_compute, arguments...);
    }

    /// Takes the engine, and allocates all that streaming needs.
    template <typename Engine>
    Engine& attach(std::unique_ptr<Engine> arithmetic)
    {
        Engine& attached = *arithmetic;
        d_engine = std::move(arithmetic);
        d_pipeline =
            std::make_unique<pipeline>(*d_compute, attached, d_in, d_out, d_sizes);
        return attached;
    }

    /// Asks for at least this many items in the input rings, whatever buffer_bytes is.
    void ask_for_input_ring(std::size_t items) { d_least_in_items = items; }

    /// For a block without outputs that publishes what a flush gives. stop() would be too
    /// late for its subscribers, so it leaves an item in the ring until the stream ends.
    void flush_before_stop() { d_keeps_last_item = true; }

    /// Has the next process() continue the stream of the flowgraph that has ended.
    void continue_with_arrays() { d_arrays_continue = true; }

    /// Has `listener` called when the device has finished all work up to more outputs.
    /// process() must then wait for the device, even with arrays that lie there.
    void when_outputs_arrive(array_call::listener listener)
    {
        d_arrived = std::move(listener);
    }

    /// Gives the caller the engine, for as long as it holds the lock. If a flowgraph has
    /// it, this throws an error that says which `job` the block cannot do.
    std::unique_lock<std::mutex> take_turn(const std::string& job);

    /// Has the block's own thread run `change` before it takes more samples. Setters
    /// use this, so they neither wait for work() nor race with it. It replaces a change
    /// of the same `setting` that still waits, so changes of two must not depend on
    /// order.
    void post(const std::string& setting, std::function<void()> change);

    bool is_in_flowgraph() const { return d_is_in_flowgraph; }

    // The rest is for the block's own thread, and so for posted changes. Outside a
    // flowgraph, that is the one in process().

    /// The next input item that a flowgraph will submit.
    std::uint64_t position() const { return d_position; }

    /// For start() and stop(): uses the device, unless the program is exiting or the
    /// block has failed. A fault is kept for error().
    void guarded(const std::function<void()>& action);

    /// Gets an input's new tags, whose offsets are positions, before their items go to
    /// the engine. A block that overrides this passes none on.
    virtual void take_tags(std::size_t port, std::vector<gr::tag_t>& tags)
    {
        d_tags.add(port, tags);
    }

    /// Says that the next output now begins at the first held item.
    void realign_outputs()
    {
        d_tags.realign(d_position + d_engine->leading_zeros() - d_pipeline->held());
    }

    /// The rate that corrects rx_time until an rx_rate tag comes; 0 if unknown.
    void set_nominal_rate(double rate) { d_tags.set_nominal_rate(rate); }

    /// These do nothing outside a flowgraph. The second is for a listener, and `index`
    /// counts the outputs that have just arrived.
    void
    tag_next_output(std::size_t port, const pmt::pmt_t& key, const pmt::pmt_t& value);
    void tag_arrived_output(std::size_t port,
                            std::size_t index,
                            const pmt::pmt_t& key,
                            const pmt::pmt_t& value);

    /// The value that an input's tag has on an output port.
    virtual pmt::pmt_t tag_value(const tag_queue::entry& moved, std::size_t /*port*/)
    {
        return moved.tag.value;
    }

    /// Called before a new stream begins.
    virtual void forget_stream() {}

    /// Whether a restart tag with this value cuts the stream.
    virtual bool is_cut_by(const pmt::pmt_t& /*value*/) const { return true; }

    /// Called at such a tag, once the engine is flushed and owes nothing.
    virtual void go_on_from_cut(const pmt::pmt_t& value);

private:
    void reserve_mirrors(std::size_t in_items, std::size_t out_items);
    void check_ring_sizes();
    void follow_inputs();
    void begin_stream();
    void set_error(const std::string& text);
    std::size_t advance(const gr_vector_const_void_star& in,
                        std::size_t available,
                        const gr_vector_void_star& out,
                        std::size_t space);
    void advance_sink(const gr_vector_const_void_star& in, std::size_t available);
    void hand_on_slices();
    void drain_sink();
    void avoid_waiting_for_readers();
    void sleep_after(std::size_t buffered);
    bool outputs_are_unread();
    bool has_outputs_left() const;
    std::optional<std::size_t> final_items() const;
    bool apply_changes();
    void read_tags(std::size_t available);
    void write_tags(std::uint64_t ahead, std::size_t outputs);
    bool submit(const gr_vector_const_void_star& in,
                std::size_t available,
                const gr_vector_void_star& out,
                std::size_t space);
    progress collect(const gr_vector_void_star& out);
    void fail(const std::exception& fault);

    // Each of these uses those above it.
    std::shared_ptr<stream::device> d_device;
    std::unique_ptr<queue> d_compute;
    std::unique_ptr<engine> d_engine;
    std::unique_ptr<pipeline> d_pipeline;

    const ports d_ports;
    const port_shape d_in;
    const port_shape d_out;
    staging_sizes d_sizes{};
    array_call::listener d_arrived;
    std::size_t d_outputs = 0; ///< the output ports that are connected
    std::size_t d_buffer_bytes = 0;
    std::size_t d_least_in_items = 0;
    bool d_keeps_last_item = false;
    bool d_told_of_small_ring = false;
    bool d_told_of_dropped_tags = false;
    bool d_input_ended = false; ///< the engine was flushed, and gets no more
    std::optional<std::uint64_t> d_unread_from; ///< the output at a reader's end
    std::vector<std::weak_ptr<gr::buffer_reader>> d_readers;
    std::shared_ptr<reservation> d_reservation;
    wakeup_limiter d_wakeups;

    // Positions in the input stream. GNU Radio's own counts start again at unlock().
    std::uint64_t d_position = 0;  ///< the next item to submit
    std::uint64_t d_tags_read = 0; ///< the first item whose tags are still unread

    tag_router d_tags;
    std::vector<gr::tag_t> d_new_tags;

    std::mutex d_turn; ///< lets one process(), or the scheduler's start(), in at a time
    std::atomic<bool> d_is_in_flowgraph = false;
    bool d_arrays_continue = false;

    mutable std::mutex d_mutex; ///< guards the next two
    std::map<std::string, std::function<void()>> d_changes;
    std::string d_error;
    bool d_failed = false;
};

} // namespace gr::gpudsp::stream
