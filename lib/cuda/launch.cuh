// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/runtime.h"
#include "cuda/thread_block.cuh"

#include <cuda_runtime.h>

namespace gr::gpudsp::cuda {

/// Launches a kernel on a queue, and checks that it started.
template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...),
            stream::queue& work,
            dim3 blocks,
            dim3 threads,
            std::size_t shared_bytes,
            const Arguments&... arguments)
{
    kernel<<<blocks, threads, shared_bytes, stream_of(work)>>>(arguments...);
    check(cudaGetLastError(), "launching a kernel");
}

} // namespace gr::gpudsp::cuda
