// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"
#include "stream/engine.h"

#include <gr-gpudsp/array_block.h>

// array_block, whose arithmetic is the user's function.
namespace gr::gpudsp::custom {

struct layout {
    std::vector<port_type> inputs;
    std::vector<port_type> outputs;
    std::size_t decimation = 1;
    std::size_t history = 0;
};

/// Hands the function whole outputs' worth of input. It is the same on every device.
class engine final : public stream::engine
{
public:
    using function = decltype(array_block_options::function);

    /// The function gets at most `largest` outputs at once, which bounds its own memory.
    engine(stream::queue& work,
           const layout& shape,
           function arithmetic,
           std::size_t largest);

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override;
    std::size_t input_limit(std::size_t outputs) const override
    {
        return d_history + (std::min(outputs, d_largest) + 1) * d_decimation - 1;
    }
    std::size_t most_outputs(std::size_t count) const override
    {
        return (count - d_history) / d_decimation;
    }
    std::size_t max_held() const override { return input_limit(0); }
    stream::rational_rate rate() const override { return { 1, d_decimation }; }
    std::size_t leading_zeros() const override { return d_history; }
    void restart() override {}

private:
    const std::size_t d_decimation;
    const std::size_t d_history;
    const std::size_t d_largest;
    const function d_function;
    array_batch d_batch;
};

} // namespace gr::gpudsp::custom
