// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <cuda_runtime_api.h>

#include <stdexcept>

namespace gr::gpudsp::cuda {

inline void check(cudaError_t status, const char* doing)
{
    if (status != cudaSuccess) {
        cudaGetLastError(); // or the thread's next launch would report it again
        const auto message =
            std::string("CUDA, ") + doing + ": " + cudaGetErrorString(status);
        if (status == cudaErrorMemoryAllocation) {
            throw stream::out_of_memory(message);
        }
        throw std::runtime_error(message);
    }
}

/// What engines ask of a card before they choose a kernel.
struct gpu_limits {
    std::size_t multiprocessors = 0;
    std::size_t threads = 0;      ///< that can be resident on the whole card
    std::size_t shared_bytes = 0; ///< the most that one thread block may have
    std::size_t l2_bytes = 0;
    int architecture = 0;  ///< the compute capability, without its point
    bool clusters = false; ///< whether the card and this build's code both have them
};

/// These take a queue of a CUDA device. stream_of() also makes that device the calling
/// thread's current one, as a launch needs.
cudaStream_t stream_of(stream::queue& work);
const gpu_limits& limits_of(stream::queue& work);

/// The architecture that the built-in kernels which a card runs were written for.
int built_architecture(int index);

} // namespace gr::gpudsp::cuda
