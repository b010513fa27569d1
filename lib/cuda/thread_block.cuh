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

constexpr int line_bytes = 128;

/// Asks L2 for a line that will be read soon.
__device__ __forceinline__ void prefetch(const void* line)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

/// The same for many lines, which `threads` threads share.
__device__ __forceinline__ void
prefetch(const std::byte* start, unsigned bytes, unsigned thread, unsigned threads)
{
#pragma unroll 1
    for (unsigned at = thread * line_bytes; at < bytes; at += threads * line_bytes) {
        prefetch(start + at);
    }
}

/// From compute capability 9.0 on, the thread blocks of a cluster can write to each
/// other's shared memory. Older cards are never given a cluster.
template <typename Value>
__device__ __forceinline__ Value* in_block_of_cluster(Value* shared, unsigned rank)
{
#if __CUDA_ARCH__ >= 900
    asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
#endif
    return shared;
}

__device__ __forceinline__ void synchronise_cluster()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

} // namespace gr::gpudsp::cuda
