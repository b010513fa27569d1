// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"
#include "cuda/divisor.cuh"

namespace gr::gpudsp::fourier {

/// What happens to the samples along one axis before cuFFT sees them.
template <typename Real>
struct axis {
    cuda::divisor length;
    unsigned rotation;
    /// For each sample, or null: the window, times the phase ramp that shifts the bins.
    const cuda::complex<Real>* factors;

    __device__ unsigned sample_of(unsigned point) const
    {
        return min(point + rotation, point + rotation - length.value());
    }
    __device__ cuda::complex<Real> scale(cuda::complex<Real> value, unsigned sample) const
    {
        return factors ? value * factors[sample] : value;
    }
};

constexpr unsigned prepare_threads = 256;
constexpr unsigned prepare_points = 4;

/// The one pass before cuFFT. A thread owns a few points, a thread block's width apart.
template <typename Real>
__global__ __launch_bounds__(prepare_threads) void prepare(const void* in,
                                                           sample_type type,
                                                           unsigned count,
                                                           axis<Real> down,
                                                           axis<Real> across,
                                                           cuda::complex<Real>* out)
{
    const unsigned first = blockIdx.x * prepare_threads * prepare_points + threadIdx.x;
    cuda::complex<Real> points[prepare_points];
    cuda::with_samples<Real, cuda::any_type>(type, in, [&](auto* samples) {
#pragma unroll
        for (unsigned i = 0; i < prepare_points; ++i) {
            const unsigned at = min(first + i * prepare_threads, count - 1);
            const unsigned line = at / across.length;
            const unsigned row = down.sample_of(line % down.length);
            const unsigned col = across.sample_of(at % across.length);
            const unsigned from =
                (line - line % down.length + row) * across.length.value() + col;
            points[i] =
                down.scale(across.scale(cuda::load<Real>(samples + from), col), row);
        }
    });
#pragma unroll
    for (unsigned i = 0; i < prepare_points; ++i) {
        if (first + i * prepare_threads < count) {
            out[first + i * prepare_threads] = points[i];
        }
    }
}

} // namespace gr::gpudsp::fourier
