// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>

namespace gr::gpudsp::cuda {

/// A thread block's dynamic shared memory.
template <typename Value>
__device__ Value* shared_memory()
{
    extern __shared__ __align__(16) unsigned char shared_bytes[];
    return reinterpret_cast<Value*>(shared_bytes);
}

/// Asks L2 for bytes that will be read soon. `threads` threads share the work.
__device__ __forceinline__ void
prefetch(const void* start, unsigned bytes, unsigned thread, unsigned threads)
{
    constexpr unsigned line_bytes = 128;
#pragma unroll 1
    for (unsigned at = thread * line_bytes; at < bytes; at += threads * line_bytes) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char*>(start) + at));
    }
}

} // namespace gr::gpudsp::cuda
