// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/column_pass.cuh"
#include "cuda/transform.cuh"

// Conversion, window, transform and shift, with no pass of their own over device memory.
// A reverse transform is the forward one between two conjugations.
namespace gr::gpudsp::fourier {

template <typename Real>
struct fused_job {
    const void* samples;
    sample_type type;
    unsigned sample_bytes;
    unsigned vectors;
    const Real* window;
    Real sign; ///< of the imaginary parts: -1 in reverse
    int input_rotation;
    int output_rotation;
    cuda::complex<Real>* out;
    unsigned lead; ///< how many thread blocks ahead fused_fft prefetches
};

/// Where point `i` of a comb lies after a rotation, which is none or half the size. Most
/// teeth lie on one side of the middle for all threads, and then take no comparison.
template <int Size, typename Comb>
__device__ __forceinline__ int half_rotated(const Comb& at, int i, int rotation)
{
    constexpr int middle = Size - Size / 2;
    const int tooth = i / Comb::rounds * at.stride;
    const bool wraps = tooth >= middle || (tooth + at.stride > middle && at[i] >= middle);
    const int place = at.first[i % Comb::rounds] +
                      (wraps && rotation != 0 ? rotation - Size : rotation) + tooth;
    return tooth + at.stride <= Size || at[i] < Size ? place : 0;
}

/// Loads the samples `place(i)` of the vector that begins at `first`.
template <int Type, bool Once, typename Real, int Count, typename Place>
__device__ __forceinline__ void load_samples(const fused_job<Real>& job,
                                             std::size_t first,
                                             Place&& place,
                                             cuda::complex<Real> (&points)[Count])
{
    cuda::with_samples<Real, Type>(job.type, job.samples, [&](auto* samples) {
#pragma unroll
        for (int i = 0; i < Count; ++i) {
            points[i] = cuda::load<Real, Once>(samples + first + place(i));
        }
    });
}

template <typename Real>
__device__ __forceinline__ void weigh(cuda::complex<Real>& point, Real weight, Real sign)
{
    point = point * weight;
    point.im *= sign;
}

/// A team of threads owns one vector, from load to store. A small team's bins
/// go out through shared memory, so that stores coalesce.
template <typename Fft, int Type>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void fused_fft(
    fused_job<typename Fft::real> job, const typename Fft::value* __restrict__ tables)
{
    using point = typename Fft::value;
    constexpr bool gathers = Fft::threads < 16;
    // A vector that fills the chip leaves little cache, and the window needs it more.
    constexpr bool crowded = Fft::size > 16384;
    const auto me = cuda::member::along<Fft>();
    const unsigned first_vector = blockIdx.x * Fft::teams;
    const unsigned vectors = min(job.vectors - first_vector, Fft::teams);
    // Spare teams repeat the last vector, as they must take part in synchronising.
    const std::size_t first =
        std::size_t(first_vector + min(me.team, vectors - 1)) * Fft::size;

    const auto to = Fft::bins_of(me);
    point* shared = cuda::shared_memory<point>();
    point* out = gathers ? shared + me.team * Fft::pitch : job.out + first;

    cuda::transform<Fft>(
        me,
        tables,
        [&](const auto& from, auto& points) {
            const auto place = [&](int i) {
                return half_rotated<Fft::size>(from, i, job.input_rotation);
            };
            load_samples<Type, crowded>(job, first, place, points);
#pragma unroll
            for (int i = 0; i < from.count; ++i) {
                weigh(points[i], __ldg(job.window + place(i)), job.sign);
            }
            if (Fft::teams == 1 && from.first[0] == me.lane &&
                first_vector + job.lead < job.vectors) {
                cuda::prefetch(static_cast<const std::byte*>(job.samples) +
                                   (first + job.lead * Fft::size) * job.sample_bytes,
                               Fft::size * job.sample_bytes,
                               me.lane,
                               Fft::threads);
            }
        },
        [&](int i, point bin) {
            if (gathers && i == 0) {
                Fft::synchronise();
            }
            if (me.team < vectors && to.owns(i) &&
                (!Fft::overhangs || to[i] < Fft::size)) {
                cuda::write<crowded>(
                    out + half_rotated<Fft::size>(to, i, job.output_rotation),
                    point{ bin.re, bin.im * job.sign });
            }
        });
    if constexpr (gathers) {
        __syncthreads();
        out = job.out + std::size_t(first_vector) * Fft::size;
#pragma unroll
        for (int round = 0; round < divide_up(Fft::size, Fft::threads); ++round) {
            const unsigned at = threadIdx.x + round * Fft::threads * Fft::teams;
            if (at < vectors * Fft::size) {
                out[at] = shared[at + at / Fft::size * (Fft::pitch - Fft::size)];
            }
        }
    }
}

/// Thread blocks take the same tile of this many vectors in turn, so that a window too
/// large for L2 is not read from memory for each.
constexpr unsigned vectors_in_turn = 4;

struct first_pass_job {
    fused_job<float> whole;
    cuda::first_columns columns;
};

/// The first pass of a large transform; see column_pass.cuh.
template <typename Fft, int Type>
__global__ __launch_bounds__(Fft::threads* Fft::teams, Fft::blocks) void first_pass(
    first_pass_job job, const cuda::complex<float>* __restrict__ twiddles)
{
    const unsigned turn = blockIdx.x / vectors_in_turn;
    const unsigned vector =
        turn / job.columns.tiles * vectors_in_turn + blockIdx.x % vectors_in_turn;
    if (vector >= job.whole.vectors) {
        return;
    }
    const int size = Fft::size * job.columns.width;
    const std::size_t first = std::size_t(vector) * size;
    const auto load = [&](const auto& from, auto& points) {
        const auto place = [&](int i) {
            return cuda::rotated(from[i], job.whole.input_rotation, size);
        };
        // These come first, or they would wait behind the choice of the samples' type.
        float weights[Fft::inputs::count];
#pragma unroll
        for (int i = 0; i < from.count; ++i) {
            weights[i] = __ldg(job.whole.window + place(i));
        }
        load_samples<Type, false>(job.whole, first, place, points);
#pragma unroll
        for (int i = 0; i < from.count; ++i) {
            weigh(points[i], weights[i], job.whole.sign);
        }
    };
    job.columns.run<Fft>(turn % job.columns.tiles, twiddles, job.whole.out + first, load);
}

} // namespace gr::gpudsp::fourier
