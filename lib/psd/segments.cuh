// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"
#include "cuda/divisor.cuh"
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

    const float* window;         ///< nfft values: zero behind nperseg
    const complex_trend* trends; ///< one a segment, if a pass has found them

    /// What the methods below need for the segments of one row. A run lies in one row.
    __device__ __forceinline__ segment_source in_row_of(unsigned segment) const
    {
        segment_source row = *this;
        row.samples += (segment + phase) / per_row * gap_bytes;
        return row;
    }

    /// Calls `action` with a typed pointer to a segment.
    template <typename Action>
    __device__ __forceinline__ void visit(unsigned segment, Action&& action) const
    {
        with_sample_type(type, [&](auto* null) {
            action(reinterpret_cast<decltype(null)>(samples) + segment * hop);
        });
    }

    /// Loads the points `first + i * stride` of a segment, padded with zeros.
    /// `padded` says whether any may lie behind the segment's end.
    template <int Count>
    __device__ __forceinline__ void load(unsigned segment,
                                         unsigned first,
                                         unsigned stride,
                                         bool padded,
                                         cuda::complex<float> (&points)[Count]) const
    {
        visit(segment, [&](auto* start) {
            start += first;
            if (padded) {
#pragma unroll
                for (int i = 0; i < Count; ++i) {
                    points[i] = first + i * stride < nperseg
                                    ? cuda::load<float>(start + i * stride)
                                    : cuda::complex<float>{};
                }
            } else {
#pragma unroll
                for (int i = 0; i < Count; ++i) {
                    points[i] = cuda::load<float>(start + i * stride);
                }
            }
        });
    }

    /// The same less the segment's trend, which may dwarf the rest, and so is taken off
    /// before they are rounded. The window must clear the padding again.
    template <int Count>
    __device__ __forceinline__ void
    load_detrended(unsigned segment,
                   unsigned first,
                   unsigned stride,
                   cuda::complex<float> (&points)[Count]) const
    {
        using wide = cuda::complex<double>;
        const complex_trend line = trends[segment];
        const double time = trend::time_of(first, nperseg);
        const wide rise{ line.re.slope * stride, line.im.slope * stride };
        wide level{ line.re.at(time), line.im.at(time) };
        visit(segment, [&](auto* start) {
#pragma unroll
            for (int i = 0; i < Count; ++i, level = level + rise) {
                const wide rest =
                    cuda::load<double>(start + min(first + i * stride, nperseg - 1)) -
                    level;
                points[i] = { float(rest.re), float(rest.im) };
            }
        });
    }
};

} // namespace gr::gpudsp::psd
