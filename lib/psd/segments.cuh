// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/comb.cuh"
#include "cuda/divisor.cuh"
#include "cuda/thread_block.cuh"
#include "psd/trend.h"

namespace gr::gpudsp::psd {

struct alignas(16) complex_trend {
    trend re;
    trend im;
};

/// The input of a launch.
struct segment_source {
    const std::byte* samples;
    sample_type type;
    unsigned nperseg;
    std::size_t hop;

    // Segment s lies (s + phase) / per_row rows behind the first, and each adds a gap.
    cuda::divisor per_row;
    unsigned phase;
    std::ptrdiff_t gap_bytes;

    // The part of a segment that the one before it lacks, in bytes.
    std::size_t hop_bytes;
    unsigned fresh_offset;
    unsigned fresh_bytes;

    const float* window;         ///< zero behind nperseg
    const complex_trend* trends; ///< one a segment, if a pass has found them

    /// What the methods below need for the segments of one row. A run lies in one row.
    __device__ __forceinline__ segment_source in_row_of(unsigned segment) const
    {
        segment_source row = *this;
        row.samples += (segment + phase) / per_row * gap_bytes;
        return row;
    }

    /// Calls `action` with a typed pointer to a segment.
    template <int Type = cuda::any_type, typename Action>
    __device__ __forceinline__ void visit(unsigned segment, Action&& action) const
    {
        cuda::with_samples<Type>(
            type, samples, [&](auto* start) { action(start + segment * hop); });
    }

    /// Asks L2 for a segment's fresh part, as far as it is no longer than `Fft` in cf32.
    template <typename Fft>
    __device__ __forceinline__ void prefetch(unsigned segment, unsigned lane) const
    {
        constexpr int step = Fft::threads * cuda::line_bytes;
#pragma unroll
        for (int from = 0; from < Fft::size * 8; from += step) {
            const unsigned at = from + lane * cuda::line_bytes;
            if (at < fresh_bytes) {
                cuda::prefetch(samples + segment * hop_bytes + fresh_offset + at);
            }
        }
    }

    /// Loads some points of a segment, padded with zeros. `padded` says whether any may
    /// lie behind the segment's end.
    template <int Type, typename Comb>
    __device__ __forceinline__ void
    load(unsigned segment,
         const Comb& at,
         bool padded,
         cuda::complex<float> (&points)[Comb::count]) const
    {
        visit<Type>(segment, [&](auto* start) {
            if (padded) {
#pragma unroll
                for (int i = 0; i < Comb::count; ++i) {
                    points[i] = at[i] < int(nperseg) ? cuda::load<float>(at.in(start, i))
                                                     : cuda::complex<float>{};
                }
            } else {
#pragma unroll
                for (int i = 0; i < Comb::count; ++i) {
                    points[i] = cuda::load<float>(at.in(start, i));
                }
            }
        });
    }

    /// The same less the segment's trend, which may dwarf the rest, and so is taken off
    /// before they are rounded. The window must clear the padding again.
    template <int Type, typename Comb>
    __device__ __forceinline__ void
    load_detrended(unsigned segment,
                   const Comb& at,
                   cuda::complex<float> (&points)[Comb::count]) const
    {
        using wide = cuda::complex<double>;
        const complex_trend line = trends[segment];
        const wide rise{ line.re.slope * at.stride, line.im.slope * at.stride };
        visit<Type>(segment, [&](auto* start) {
#pragma unroll
            for (int round = 0; round < Comb::rounds; ++round) {
                const double time = trend::time_of(at.first[round], nperseg);
                wide level{ line.re.at(time), line.im.at(time) };
#pragma unroll
                for (int i = round; i < Comb::count;
                     i += Comb::rounds, level = level + rise) {
                    const wide rest =
                        cuda::load<double>(start + min(unsigned(at[i]), nperseg - 1)) -
                        level;
                    points[i] = { float(rest.re), float(rest.im) };
                }
            }
        });
    }

    template <typename Comb>
    __device__ __forceinline__ void
    taper(const Comb& at, cuda::complex<float> (&points)[Comb::count]) const
    {
#pragma unroll
        for (int i = 0; i < Comb::count; ++i) {
            points[i] = points[i] * __ldg(at.in(window, i));
        }
    }

    /// Loads, detrends and windows, for kernels with registers to spare.
    template <int Type, typename Comb>
    __device__ __forceinline__ void
    load_windowed(unsigned segment,
                  const Comb& at,
                  cuda::complex<float> (&points)[Comb::count]) const
    {
        const segment_source row = in_row_of(segment);
        if (trends != nullptr) {
            row.load_detrended<Type>(segment, at, points);
        } else {
            row.load<Type>(segment, at, true, points);
        }
        taper(at, points);
    }
};

} // namespace gr::gpudsp::psd
