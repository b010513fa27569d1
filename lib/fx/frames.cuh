// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/thread_block.cuh"
#include "pfb/filter.cuh"

namespace gr::gpudsp::fx {

using point = cuda::complex<float>;

/// The input of a launch. Samples and taps are matrices, with a column for each branch.
struct frame_source {
    const std::byte* samples;
    std::size_t port_stride;
    sample_type type;
    unsigned row_bytes;
    const float* taps; ///< the last row first
    int tap_rows;
    int frames;

    /// Calls `action` with a typed pointer to an input.
    template <int Type, typename Action>
    __device__ __forceinline__ void visit(int input, Action&& action) const
    {
        cuda::with_samples<Type>(type, samples + input * port_stride, action);
    }

    /// Sums one branch of a few frames from `first` on, for a few inputs from `start` on,
    /// and hands those of the launch to `put(input, frame, sum)`, counted from there.
    template <int Inputs, int Frames, typename Stored, typename Put>
    __device__ __forceinline__ void filter(
        const Stored* start, int inputs, int size, int first, int branch, Put&& put) const
    {
        const Stored* newest = start + std::size_t(first + tap_rows - 1) * size + branch;
        if (first + Frames <= frames && inputs == Inputs) {
            point sums[Inputs][Frames] = {};
            int row = 0;
            add_rows<4>(sums, newest, size, branch, row);
            add_rows<1>(sums, newest, size, branch, row);
#pragma unroll
            for (int i = 0; i < Inputs * Frames; ++i) {
                put(i / Frames, i % Frames, sums[i / Frames][i % Frames]);
            }
            return;
        }
#pragma unroll 1
        for (int i = 0; i < inputs * Frames; ++i) {
            if (first + i % Frames < frames) {
                point sum[1][1] = {};
                int row = 0;
                add_rows<1>(sum,
                            of_input(newest, i / Frames) + i % Frames * size,
                            size,
                            branch,
                            row);
                put(i / Frames, i % Frames, sum[0][0]);
            }
        }
    }

    /// Asks L2 for the samples that `count` frames have beyond those of the frame before.
    __device__ __forceinline__ void
    prefetch(int input, int first, int count, unsigned thread, unsigned threads) const
    {
        cuda::prefetch(samples + input * port_stride +
                           std::size_t(first + tap_rows - 1) * row_bytes,
                       count * row_bytes,
                       thread,
                       threads);
    }

private:
    template <typename Stored>
    __device__ __forceinline__ const Stored* of_input(const Stored* first,
                                                      int input) const
    {
        return reinterpret_cast<const Stored*>(reinterpret_cast<const std::byte*>(first) +
                                               input * port_stride);
    }

    /// Goes on from `row` of the taps, for as long as `Rows` more are left.
    template <int Rows, int Inputs, int Frames, typename Stored>
    __device__ __forceinline__ void add_rows(point (&sums)[Inputs][Frames],
                                             const Stored* newest,
                                             int size,
                                             int branch,
                                             int& row) const
    {
#pragma unroll 1
        for (; row + Rows <= tap_rows; row += Rows) {
#pragma unroll
            for (int input = 0; input < Inputs; ++input) {
                pfb::add_stretch<Rows>(sums[input],
                                       of_input(newest, input) - row * size,
                                       taps + (row * size + branch),
                                       size);
            }
        }
    }
};

} // namespace gr::gpudsp::fx
