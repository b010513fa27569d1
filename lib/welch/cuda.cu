// SPDX-License-Identifier: GPL-3.0-or-later
// Medians on a GPU, by a search over the bits of the result. Floats that are not negative
// have the order of their bits, with NaN last.

#include "cuda/launch.cuh"
#include "welch/median.h"

#include "common/arithmetic.h"

#include <algorithm>

namespace gr::gpudsp::welch {
namespace {

constexpr unsigned most_threads = 1024;
constexpr int digit_bits = 3; // each pass finds so many, and counts 7 bounds for it
constexpr int bounds = (1 << digit_bits) - 1;
constexpr unsigned infinity_bits = 0x7f800000;

/// Combines a value of each thread in a column of the block, for all of them.
template <typename Combine>
__device__ unsigned over_column(unsigned own, Combine combine)
{
    unsigned* column = cuda::shared_memory<unsigned>() + threadIdx.x;
    for (unsigned step = 1; step < blockDim.y; step *= 2) {
        column[threadIdx.y * blockDim.x] = own;
        __syncthreads();
        own = combine(own, column[(threadIdx.y ^ step) * blockDim.x]);
        __syncthreads();
    }
    return own;
}

/// A thread block owns some neighbouring outputs (x), and splits the spectra of each over
/// a power of two of thread rows (y).
__global__
__launch_bounds__(most_threads) void find_medians(const unsigned* __restrict__ power,
                                                  std::size_t outputs,
                                                  unsigned bins,
                                                  unsigned per_row,
                                                  float* medians)
{
    const std::size_t output = std::size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const std::size_t own = lesser(output, outputs - 1);
    const unsigned* values = power + own / bins * per_row * bins + own % bins;
    const auto each_value = [&](auto action) {
#pragma unroll 8
        for (unsigned s = threadIdx.y; s < per_row; s += blockDim.y) {
            action(values[std::size_t(s) * bins]);
        }
    };
    const auto add = [](unsigned a, unsigned b) { return a + b; };

    // The lower middle value is the largest number with at most `rank` values below it.
    const unsigned rank = (per_row - 1) / 2;
    unsigned lower = 0;
    for (int shift = 30; shift >= 0; shift -= digit_bits) {
        unsigned below[bounds] = {};
        each_value([&](unsigned value) {
            const int digit = int(value >> shift) - int(lower >> shift);
#pragma unroll
            for (int n = 0; n < bounds; ++n) {
                below[n] += digit <= n;
            }
        });
#pragma unroll
        for (int n = 0; n < bounds; ++n) {
            lower += unsigned(over_column(below[n], add) <= rank) << shift;
        }
    }

    unsigned reached = 0;
    unsigned next = ~0U;
    unsigned invalid = 0;
    each_value([&](unsigned value) {
        reached += value <= lower;
        next = value > lower ? min(next, value) : next;
        invalid += value > infinity_bits;
    });
    reached = over_column(reached, add);
    next = over_column(next, [](unsigned a, unsigned b) { return min(a, b); });
    invalid = over_column(invalid, add);
    if (threadIdx.y == 0 && output < outputs) {
        const unsigned upper = reached > per_row / 2 ? lower : next;
        medians[output] =
            invalid > 0 ? NAN : __uint_as_float(lower) / 2 + __uint_as_float(upper) / 2;
    }
}

class cuda_engine final : public median_engine
{
public:
    cuda_engine(stream::queue& work, const layout& shape, stream::engine& spectra)
        : median_engine(work, shape, spectra)
    {}

private:
    void select(const float* power,
                std::size_t rows,
                std::size_t per_row,
                float* medians) override
    {
        // A thread has at least 32 values, and 8 columns still fill a 32-byte sector.
        const std::size_t outputs = rows * d_bins;
        unsigned lines = 1;
        while (lines < most_threads / 8 && 64 * lines <= per_row &&
               lines * outputs < cuda::limits_of(d_work).threads) {
            lines *= 2;
        }
        const unsigned columns = std::max(256 / lines, 8U);
        cuda::launch(find_medians,
                     d_work,
                     divide_up<std::size_t>(outputs, columns),
                     dim3(columns, lines),
                     columns * lines * sizeof(unsigned),
                     reinterpret_cast<const unsigned*>(power),
                     outputs,
                     unsigned(d_bins),
                     unsigned(per_row),
                     medians);
    }
};

} // namespace

std::unique_ptr<median_engine>
make_cuda_engine(stream::queue& work, const layout& shape, stream::engine* spectra)
{
    return std::make_unique<cuda_engine>(work, shape, *spectra);
}

} // namespace gr::gpudsp::welch
