// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/engine.h"
#include "stream/port_shape.h"

#include <numeric>

namespace gr::gpudsp::stream {

/// A caller's arrays, one for each port, as an engine takes them.
class callers_ports
{
public:
    /// Each port begins `back` items before its place.
    template <typename Void>
    callers_ports(const port_shape& shape,
                  const std::vector<Void*>& places,
                  std::size_t back = 0)
    {
        constexpr std::size_t widest_load = 16;
        for (std::size_t port = 0; port < places.size(); ++port) {
            const std::size_t item = shape.bytes_of(port);
            const std::size_t address =
                reinterpret_cast<std::uintptr_t>(places[port]) - back * item;
            if (port == 0) {
                d_all.data =
                    static_cast<std::byte*>(const_cast<void*>(places[0])) - back * item;
            }
            const auto distance =
                std::ptrdiff_t(address - reinterpret_cast<std::uintptr_t>(d_all.data));
            if (!shape.is_uniform()) {
                d_shifts.push_back(distance);
            } else if (port == 1 && distance > 0) {
                d_all.stride = distance;
            } else if (distance != std::ptrdiff_t(port * d_all.stride)) {
                d_is_usable = false;
            }
            d_is_usable = d_is_usable && address % std::gcd(item, widest_load) == 0;
        }
    }

    /// They are if they are aligned, and if ports of one item size are evenly spaced.
    bool is_usable() const { return d_is_usable; }

    port_array items(std::size_t room = SIZE_MAX) const
    {
        return {
            d_all.data, d_all.stride, room, d_shifts.empty() ? nullptr : d_shifts.data()
        };
    }

private:
    port_array d_all;
    std::vector<std::ptrdiff_t> d_shifts;
    bool d_is_usable = true;
};

} // namespace gr::gpudsp::stream
