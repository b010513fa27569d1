// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/array_call.h"

#include "stream/exit_guard.h"

namespace gr::gpudsp::stream {

array_call::array_call(pipeline& line,
                       pipeline::inputs in,
                       std::size_t items,
                       const output_allocator& allocate,
                       const process_options& how)
    : d_line(line),
      d_device(line.compute_queue().owner()),
      d_how(how),
      d_in(std::move(in)),
      d_items(items)
{
    require("input", d_in, line.in_ports().ports(), items);
    const engine& arithmetic = line.arithmetic();
    d_room = arithmetic.most_outputs(line.held() + items) +
             (how.last && arithmetic.can_flush() ? 1 : 0);
    d_out = allocate(d_room);
    require("output", d_out, line.out_ports().ports(), d_room);
}

template <typename Void>
void array_call::require(const std::string& side,
                         const std::vector<Void*>& places,
                         std::size_t ports,
                         std::size_t items) const
{
    if (places.size() != ports) {
        throw std::invalid_argument("the block needs " + std::to_string(ports) + " " +
                                    side + " arrays, and got " +
                                    std::to_string(places.size()));
    }
    for (std::size_t port = 0; items > 0 && port < ports; ++port) {
        if (places[port] == nullptr ||
            !d_device.can_reach(places[port], d_how.on_device)) {
            throw std::invalid_argument(
                side + " " + std::to_string(port) + " is not in " +
                (d_how.on_device ? "the device memory of " + d_device.name()
                                 : "host memory"));
        }
    }
}

std::size_t array_call::run(const listener& arrived)
{
    arm_exit_guard(d_device);
    const exit_guard guard;
    if (!guard.is_open()) {
        throw exiting();
    }
    try {
        if (d_how.on_device || d_device.type() == device::kind::cpu) {
            run_in_place(arrived);
        } else {
            run_staged(arrived);
        }
    } catch (const std::exception&) {
        d_line.abandon();
        throw;
    }
    return d_done.produced;
}

void array_call::run_in_place(const listener& arrived)
{
    queue& work = d_line.compute_queue();
    work.follow_stream(d_how.cuda_stream);
    while (true) {
        flush_at_end(d_done.consumed);
        const progress step =
            d_line.step_in_place(d_line.in_ports().advanced(d_in, d_done.consumed),
                                 d_done.consumed,
                                 d_items - d_done.consumed,
                                 d_line.out_ports().advanced(d_out, d_done.produced));
        if (step.consumed + step.produced == 0) {
            break;
        }
        if (arrived) {
            work.finish();
        }
        count(step, arrived);
    }
    if (!d_how.last) {
        d_line.leave_arrays(d_line.in_ports().advanced(d_in, d_items));
    }
    work.lead_stream(d_how.cuda_stream);
}

// The arrays are copied to pinned buffers, as pinning them in place takes longer. The
// threads for that last for one call, so that none is left to sleep, or to lose in a
// fork.
void array_call::run_staged(const listener& arrived)
{
    constexpr std::size_t most_threads = 12;
    const port_shape& in_ports = d_line.in_ports();
    const port_shape& out_ports = d_line.out_ports();
    const std::size_t bytes =
        d_items * in_ports.all_bytes() + d_room * out_ports.all_bytes();
    thread_pool helpers(std::min({ 4 * bytes / d_device.staging().slice_bytes,
                                   std::size_t(std::thread::hardware_concurrency()),
                                   most_threads }));
    const route bounced{ nullptr, true, false };
    d_line.connect(std::vector(in_ports.ports(), bounced),
                   std::vector(out_ports.ports(), bounced));
    d_line.copy_with(&helpers);
    const std::shared_ptr<pipeline> until_the_end(
        &d_line, [](pipeline* line) { line->copy_with(nullptr); });
    while (true) {
        const auto in = in_ports.advanced(d_in, d_done.consumed);
        const auto out = out_ports.advanced(d_out, d_done.produced);
        progress slice;
        do {
            flush_at_end(d_done.consumed + d_line.under_way().consumed);
            slice = d_line.submit(in, d_items - d_done.consumed, out, SIZE_MAX);
        } while (slice.consumed + slice.produced > 0);
        if (!d_line.is_busy()) {
            return;
        }
        count(d_line.collect(out), arrived);
    }
}

void array_call::flush_at_end(std::size_t submitted)
{
    if (d_how.last && submitted == d_items && d_line.arithmetic().can_flush()) {
        d_line.arithmetic().flush();
    }
}

void array_call::count(const progress& more, const listener& arrived)
{
    d_done += more;
    if (d_done.produced > d_room) {
        throw std::logic_error("an engine gave more outputs than it said it would");
    }
    if (arrived) {
        arrived(more.produced);
    }
    if (d_how.between_slices && d_done.consumed < d_items) {
        d_how.between_slices();
    }
}

} // namespace gr::gpudsp::stream
