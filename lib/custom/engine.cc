// SPDX-License-Identifier: GPL-3.0-or-later
#include "custom/engine.h"

#include <cstring>

namespace gr::gpudsp::custom {

engine::engine(stream::queue& work,
               const layout& shape,
               function arithmetic,
               std::size_t largest)
    : d_decimation(shape.decimation),
      d_history(shape.history),
      d_largest(largest),
      d_function(std::move(arithmetic))
{
    d_batch.inputs.resize(shape.inputs.size());
    d_batch.outputs.resize(shape.outputs.size());
    d_batch.cuda_stream = work.cuda_stream();
    d_batch.copy = [](void* to, const void* from, std::size_t bytes) {
        std::memcpy(to, from, bytes);
    };
    if (d_batch.cuda_stream) {
        d_batch.copy = [&work](void* to, const void* from, std::size_t bytes) {
            work.copy(to, from, bytes, stream::direction::within_device);
        };
    }
}

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    d_batch.items = most_outputs(count);
    if (d_batch.items > 0) {
        for (std::size_t port = 0; port < d_batch.inputs.size(); ++port) {
            d_batch.inputs[port] = in.port(port);
        }
        for (std::size_t port = 0; port < d_batch.outputs.size(); ++port) {
            d_batch.outputs[port] = out.port(port);
        }
        d_function(d_batch);
    }
    return { d_batch.items * d_decimation, d_batch.items };
}

} // namespace gr::gpudsp::custom
