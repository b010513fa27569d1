// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/samples.h"

#include <gnuradio/io_signature.h>

namespace gr::gpudsp::stream {

/// A block's ports, as GNU Radio and as arrays know them.
struct ports {
    std::vector<port_type> in;
    std::vector<port_type> out;
    std::size_t optional = 0; ///< the last outputs, which a flowgraph may leave open

    gr::io_signature::sptr inputs() const { return signature(in, 0); }
    gr::io_signature::sptr outputs() const { return signature(out, optional); }

private:
    static gr::io_signature::sptr signature(const std::vector<port_type>& side,
                                            std::size_t may_stay_open)
    {
        std::vector<int> bytes(side.size());
        for (std::size_t port = 0; port < side.size(); ++port) {
            bytes[port] = int(side[port].item_bytes());
        }
        const int count = int(side.size());
        return count == 0
                   ? gr::io_signature::make(0, 0, 0)
                   : gr::io_signature::makev(count - int(may_stay_open), count, bytes);
    }
};

/// A port of single samples, or of vectors if `shape` has their length.
inline port_type samples(sample_type type, std::vector<std::size_t> shape = {})
{
    return with_sample_type(type, [&shape](auto* null) {
        using sample = pointee<decltype(null)>;
        using number = typename sample::number;
        if (std::is_floating_point_v<number>) {
            return port_type{ sample::parts == 2 ? 'c' : 'f', sizeof(sample), shape };
        }
        shape.insert(shape.end(), sample::parts - 1, 2);
        return port_type{ std::is_signed_v<number> ? 'i' : 'u', sizeof(number), shape };
    });
}

inline port_type floats(std::size_t length)
{
    return samples(sample_type::rf32, { length });
}

} // namespace gr::gpudsp::stream
