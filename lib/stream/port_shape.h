// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"
#include "stream/device.h"

#include <gr-gpudsp/types.h>

#include <algorithm>

namespace gr::gpudsp::stream {

/// One side of a block: the size of each port's items. It may have no ports.
class port_shape
{
public:
    explicit port_shape(const std::vector<port_type>& types)
    {
        for (const port_type& type : types) {
            const std::size_t bytes = d_item_bytes.emplace_back(type.item_bytes());
            d_widest = std::max(d_widest, bytes);
            d_all += bytes;
        }
    }
    port_shape(std::size_t ports, std::size_t item_bytes)
        : port_shape(std::vector(ports, port_type{ 'u', 1, { item_bytes } }))
    {}

    std::size_t ports() const { return d_item_bytes.size(); }
    std::size_t bytes_of(std::size_t port) const { return d_item_bytes[port]; }
    /// The largest item's bytes, for which every port has room in the layer's buffers.
    std::size_t widest() const { return d_widest; }
    /// The bytes of one item of each port.
    std::size_t all_bytes() const { return d_all; }
    bool is_uniform() const { return d_all == ports() * d_widest; }

    /// The room for so many items of any port, from one port to the next in a buffer.
    std::size_t stride_for(std::size_t items) const
    {
        constexpr std::size_t alignment = 256;
        return round_up(items * d_widest, alignment);
    }

    /// The places that lie so many items behind those of the ports.
    template <typename Void>
    std::vector<Void*> advanced(std::vector<Void*> places, std::size_t items) const
    {
        using byte = std::conditional_t<std::is_const_v<Void>, const char, char>;
        for (std::size_t port = 0; port < places.size(); ++port) {
            places[port] = static_cast<byte*>(places[port]) + items * bytes_of(port);
        }
        return places;
    }

    /// One port's part of a buffer size. Up to 8 ports get all of it each; more share
    /// that much, so that memory stays bounded however many there are.
    std::size_t share(std::size_t bytes) const
    {
        constexpr std::size_t full_size_ports = 8;
        return ports() <= full_size_ports ? bytes : bytes * full_size_ports / ports();
    }

    /// The most items of a port in one slice.
    std::size_t slice_items(const staging_sizes& sizes) const
    {
        return std::max<std::size_t>(1, share(sizes.slice_bytes) / d_widest);
    }

private:
    std::vector<std::size_t> d_item_bytes;
    std::size_t d_widest = 1;
    std::size_t d_all = 0;
};

} // namespace gr::gpudsp::stream
