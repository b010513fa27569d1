// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/dft.cuh"
#include "cuda/divisor.cuh"

namespace gr::gpudsp::cuda {

/// Forward FFTs of the rows of a tile in shared memory, for sizes that are known only at
/// run time. It has chip_fft's butterflies, but works in place by decimation in
/// frequency, and so leaves each bin at slot_of(bin).
///
/// A thread owns one butterfly at a time, and its neighbours the same one of the next
/// rows. With an odd pitch they use different banks and the same twiddle factors.
class tile_fft
{
public:
    explicit tile_fft(int size) : d_size(size)
    {
        for (int radix = largest_radix; radix > 1; --radix) {
            while (size % radix == 0 && d_stages < most_stages) {
                size /= radix;
                d_plan[d_stages++] = { radix, size };
            }
        }
        d_stages = size == 1 ? d_stages : 0;
    }

    /// False for a size with a prime factor above 13, where cuFFT is faster.
    bool is_possible() const { return d_stages > 0; }

    __host__ __device__ int pitch() const { return d_size | 1; }

    int slot_of(int bin) const
    {
        int slot = 0;
        for (int s = 0; s < d_stages; bin /= d_plan[s++].radix) {
            slot += bin % d_plan[s].radix * d_plan[s].stride.value();
        }
        return slot;
    }

    /// All threads of the block call together, and are synchronised on return.
    /// `twiddles` has all the size's roots of unity.
    template <typename Value>
    __device__ __forceinline__ void
    operator()(Value* tile, const divisor& rows, const Value* __restrict__ twiddles) const
    {
        unsigned parts = 1;
        for (int s = 0; s < d_stages; parts *= d_plan[s++].radix) {
            const stage now = d_plan[s];
            static_for<largest_radix - 1>([&](auto index) {
                constexpr int candidate = decltype(index)::value + 2;
                if (now.radix == candidate) {
                    split<candidate>(tile, rows, parts, now.stride, twiddles);
                }
            });
            __syncthreads();
        }
    }

private:
    static constexpr int largest_radix = 16;
    static constexpr int most_stages = 8;

    struct stage {
        int radix;
        divisor stride; ///< the length of the sub-transforms that it leaves
    };

    /// Splits each of a row's `parts` sub-transforms into Radix shorter ones.
    template <int Radix, typename Value>
    __device__ __forceinline__ void split(Value* tile,
                                          const divisor& rows,
                                          unsigned parts,
                                          const divisor& length,
                                          const Value* __restrict__ twiddles) const
    {
        const unsigned stride = length.value();
        for_each_cell(parts * stride, rows, [&](unsigned butterfly, unsigned row) {
            const unsigned k = butterfly % length;
            Value* first = tile + row * pitch() + (butterfly - k) * Radix + k;
            Value wing[Radix];
#pragma unroll
            for (int r = 0; r < Radix; ++r) {
                wing[r] = first[r * stride];
            }
            dft(wing);
            if (stride > 1) {
#pragma unroll
                for (int r = 1; r < Radix; ++r) {
                    wing[r] = wing[r] * *stepped(twiddles, k * parts, r);
                }
            }
#pragma unroll
            for (int r = 0; r < Radix; ++r) {
                first[r * stride] = wing[r];
            }
        });
    }

    int d_size;
    int d_stages = 0;
    stage d_plan[most_stages] = {};
};

} // namespace gr::gpudsp::cuda
