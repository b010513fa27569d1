// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// For code that CPU engines and kernels share.

#define GPUDSP_PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC__
#define GPUDSP_HOST_DEVICE __host__ __device__
#define GPUDSP_INLINE __host__ __device__ __forceinline__
#else
#define GPUDSP_HOST_DEVICE
#define GPUDSP_INLINE inline
#endif

// GPUDSP_UNROLL is for a GPU thread, which needs several loads under way at once.
// GPUDSP_VECTOR_LOOP is for a short loop that a GPU unrolls, and a CPU must not: once
// unrolled, it is no longer vectorised.
#if defined(__CUDA_ARCH__)
#define GPUDSP_UNROLL(count) GPUDSP_PRAGMA(unroll count)
#define GPUDSP_VECTOR_LOOP GPUDSP_PRAGMA(unroll)
#define GPUDSP_FULLY_UNROLL GPUDSP_PRAGMA(unroll)
#elif defined(__CUDACC__)
#define GPUDSP_UNROLL(count)
#define GPUDSP_VECTOR_LOOP
#define GPUDSP_FULLY_UNROLL
#else
#define GPUDSP_UNROLL(count)
#define GPUDSP_VECTOR_LOOP GPUDSP_PRAGMA(GCC unroll 2)
#define GPUDSP_FULLY_UNROLL GPUDSP_PRAGMA(GCC unroll 32)
#endif

// Builds a function a second time, for CPUs that have an instruction set. The choice is
// made at load time, which is too early for the thread sanitizer. The address sanitizer
// leaves no loop vectorised, so it would only build the same code twice.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define GPUDSP_ALSO_FOR(instructions)                                                    \
    __attribute__((target_clones(instructions, "default")))
#else
#define GPUDSP_ALSO_FOR(instructions)
#endif

// Has that second build cover all that the function calls. Clang refuses the two
// together, and with the address sanitizer's checks GCC takes many minutes over it.
#if defined(__clang__) || defined(__SANITIZE_ADDRESS__)
#define GPUDSP_WITH_CALLEES
#else
#define GPUDSP_WITH_CALLEES __attribute__((flatten))
#endif

namespace gr::gpudsp {

/// Reads what the running kernel does not write, so that loads may pass stores.
template <typename Value>
GPUDSP_INLINE Value read_only(const Value* address)
{
#ifdef __CUDA_ARCH__
    return __ldg(address);
#else
    return *address;
#endif
}

} // namespace gr::gpudsp
