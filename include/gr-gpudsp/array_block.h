// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

/// One call's work, in the memory of the block's device. The places hold only until the
/// function returns, and the inputs must be left as they are.
struct array_batch {
    std::size_t items = 0;           ///< to write to each output
    std::vector<const void*> inputs; ///< history + items * decimation items each
    std::vector<void*> outputs;
    /// On a GPU, the cudaStream_t that takes the function's work. Null on the CPU.
    std::shared_ptr<void> cuda_stream;
    /// Copies bytes within the device, in order with that work.
    std::function<void(void* to, const void* from, std::size_t bytes)> copy;
};

/// docs/array_block.md explains each option. The ports have their own types, so `input`
/// is not used.
struct array_block_options : block_options {
    std::function<void(const array_batch&)> function;
    std::vector<port_type> inputs;
    std::vector<port_type> outputs;
    std::int64_t decimation = 1;
    std::int64_t history = 0;
};

/// A block whose arithmetic is the user's, and whose items stay on the GPU.
class array_block : virtual public block
{
public:
    using sptr = std::shared_ptr<array_block>;
    using options = array_block_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);
};

} // namespace gr::gpudsp
