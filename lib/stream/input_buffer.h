// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/engine.h"
#include "stream/port_shape.h"

#include <array>

namespace gr::gpudsp::stream {

/// The items that an engine has not yet consumed, on its device.
///
/// New ones are put behind them in one of two buffers. When that is full, the held items
/// move to the front of the other.
class input_buffer
{
public:
    /// `under_way` is the most items of a port in all unfinished slices together.
    input_buffer(queue& work,
                 const engine& reader,
                 port_shape ports,
                 std::size_t under_way);

    std::size_t held() const { return d_held; }

    /// Sees that `count` more items fit at end().
    void make_room(std::size_t count);
    std::byte* end(std::size_t port) const { return at(port, d_front + d_held); }
    void append(std::size_t count) { d_held += count; }
    void retract(std::size_t count) { d_held -= count; }

    /// The held items, for the engine.
    port_array items();
    void drop(std::size_t consumed);

    /// Leaves only the zeros that precede a stream.
    void restart();

    /// While the engine reads a caller's own arrays, the held items are only counted.
    /// Until keep() or restart(), neither items() nor end() has them.
    void borrow() { d_is_borrowing = true; }
    /// Copies them in, if they are borrowed. They end at `ends`.
    void keep(const std::vector<const void*>& ends);

private:
    std::byte* at(std::size_t port, std::size_t item) const;
    void grow();
    void move_held(port_array to);

    queue& d_work;
    const engine& d_reader;
    const port_shape d_ports;
    const std::size_t d_under_way;

    std::array<memory, 2> d_buffers;
    std::size_t d_most_held = 0;
    std::size_t d_capacity = 0;
    std::size_t d_stride = 0;
    std::size_t d_active = 0;
    std::size_t d_front = 0;
    std::size_t d_held = 0;
    bool d_is_borrowing = false;
    std::vector<std::ptrdiff_t> d_shifts; ///< empty if all ports have one item size
};

} // namespace gr::gpudsp::stream
