// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/input_buffer.h"

#include <utility>

namespace gr::gpudsp::stream {

input_buffer::input_buffer(queue& work,
                           const engine& reader,
                           port_shape ports,
                           std::size_t under_way)
    : d_work(work),
      d_reader(reader),
      d_ports(std::move(ports)),
      d_under_way(under_way),
      d_shifts(d_ports.is_uniform() ? 0 : d_ports.ports())
{
    grow();
    restart();
}

void input_buffer::make_room(std::size_t count)
{
    if (d_reader.max_held() > d_most_held) {
        grow(); // a setter has lengthened the engine's memory
    } else if (d_front + d_held + count > d_capacity) {
        move_held({ d_buffers[1 - d_active].get(), d_stride });
        d_active = 1 - d_active;
    }
}

port_array input_buffer::items()
{
    port_array all{ at(0, d_front), d_stride };
    for (std::size_t port = 0; port < d_shifts.size(); ++port) {
        d_shifts[port] = at(port, d_front) - (all.data + port * all.stride);
        all.shifts = d_shifts.data();
    }
    return all;
}

void input_buffer::drop(std::size_t consumed)
{
    d_front += d_is_borrowing ? 0 : consumed;
    d_held -= consumed;
}

void input_buffer::restart()
{
    drop(d_held);
    d_is_borrowing = false;
    if (const std::size_t zeros = d_reader.leading_zeros()) {
        make_room(zeros);
        for (std::size_t port = 0; port < d_ports.ports(); ++port) {
            d_work.fill_with_zeros(end(port), zeros * d_ports.bytes_of(port));
        }
        append(zeros);
    }
}

void input_buffer::keep(const std::vector<const void*>& ends)
{
    if (!std::exchange(d_is_borrowing, false) || d_held == 0) {
        return;
    }
    const std::size_t count = std::exchange(d_held, 0);
    make_room(count);
    for (std::size_t port = 0; port < d_ports.ports(); ++port) {
        const std::size_t bytes = count * d_ports.bytes_of(port);
        d_work.copy(end(port),
                    static_cast<const std::byte*>(ends[port]) - bytes,
                    bytes,
                    direction::within_device);
    }
    append(count);
}

std::byte* input_buffer::at(std::size_t port, std::size_t item) const
{
    return d_buffers[d_active].get() + port * d_stride + item * d_ports.bytes_of(port);
}

// A buffer takes at least as many slices as can be under way, so all that used the other
// one are complete by the time it is written again. It also takes as many items as are
// held, so moving those never costs more than the stream itself.
void input_buffer::grow()
{
    const std::size_t most = d_reader.max_held();
    const std::size_t items = most + std::max(most, d_under_way);
    const std::size_t stride = d_ports.stride_for(items);
    std::array<memory, 2> buffers;
    for (memory& buffer : buffers) {
        buffer = d_work.owner().allocate(d_ports.ports() * stride);
    }
    move_held({ buffers[d_active].get(), stride });
    d_work.finish();
    d_buffers = buffers;
    d_capacity = items;
    d_stride = stride;
    d_most_held = most;
}

void input_buffer::move_held(port_array to)
{
    for (std::size_t port = 0; d_held > 0 && port < d_ports.ports(); ++port) {
        d_work.copy(to.port(port),
                    at(port, d_front),
                    d_held * d_ports.bytes_of(port),
                    direction::within_device);
    }
    d_front = 0;
}

} // namespace gr::gpudsp::stream
