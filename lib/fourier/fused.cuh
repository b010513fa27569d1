// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/chip_fft.cuh"
#include "cuda/launch.cuh"

#include <algorithm>

// Conversion, window, transform and shift in one pass over device memory. A reverse
// transform is the forward one between two conjugations.
namespace gr::gpudsp::fourier {

template <typename Real>
struct fused_job {
    const void* samples;
    sample_type type;
    unsigned vectors;
    const Real* window;
    Real sign; ///< of the imaginary parts: -1 in reverse
    unsigned input_rotation;
    unsigned output_rotation;
    const cuda::complex<Real>* twiddles;
    cuda::complex<Real>* out;
};

template <typename Fft>
constexpr unsigned fused_threads = std::max(128 / Fft::threads, 1) * Fft::threads;

/// A team of threads owns one vector, from load to store.
template <typename Fft>
__global__
__launch_bounds__(fused_threads<Fft>) void fused_fft(fused_job<typename Fft::real> job)
{
    using real = typename Fft::real;
    using point = cuda::complex<real>;
    const unsigned team = threadIdx.x / Fft::threads;
    const int lane = threadIdx.x % Fft::threads;
    const unsigned vector = blockIdx.x * (fused_threads<Fft> / Fft::threads) + team;
    // Spare teams repeat the last vector, as they must take part in synchronising.
    const std::size_t first = std::size_t(min(vector, job.vectors - 1)) * Fft::size;
    // A rotation is none or half the size, so it swaps a thread's two halves.
    const auto rotated = [lane](int i, int rotation) {
        return lane + (i < Fft::points / 2 ? rotation : -rotation) + i * Fft::threads;
    };

    point points[Fft::points];
    cuda::with_samples<real>(job.type, job.samples, [&](auto* samples) {
#pragma unroll
        for (int i = 0; i < Fft::points; ++i) {
            points[i] =
                cuda::load<real>(samples + first + rotated(i, job.input_rotation));
        }
    });
#pragma unroll
    for (int i = 0; i < Fft::points; ++i) {
        points[i] = points[i] * __ldg(job.window + rotated(i, job.input_rotation));
        points[i].im *= job.sign;
    }
    Fft(job.twiddles, cuda::shared_memory<point>() + team * Fft::shared_slots, lane)(
        points);
    if (vector < job.vectors) {
#pragma unroll
        for (int i = 0; i < Fft::points; ++i) {
            job.out[first + rotated(i, job.output_rotation)] = {
                points[i].re, points[i].im * job.sign
            };
        }
    }
}

} // namespace gr::gpudsp::fourier
