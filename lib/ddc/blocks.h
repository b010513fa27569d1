// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/phase.h"

#include <cstdint>

// Overlap-save. A block's spectrum serves all channels: each takes the bins around its
// frequency, times its response, through a short inverse transform. Both transforms span
// the same time, so the second one's points come at the output's rate.
namespace gr::gpudsp::ddc {

/// How the stream is cut. A block gives the outputs that stand within its hop.
struct geometry {
    int size;          ///< of the forward transform
    int bins;          ///< of a channel's inverse one
    int interpolation; ///< bins over size, in lowest terms
    int decimation;
    int hop;
    int guard; ///< the samples that a block takes on either side of its hop

    /// Zeros fill the rest of the transform.
    GPUDSP_HOST_DEVICE int span() const { return hop + 2 * guard; }
};

/// One channel. Its phases are in fixed point, with 2^64 to a turn.
struct tuning {
    std::uint64_t sample_step; ///< the mixer's, from one input sample to the next
    std::uint64_t output_step; ///< what its lowest bin leaves of that, in one output
    unsigned lowest_bin;
};

/// One block of a run.
struct block_place {
    int first_row; ///< among the run's outputs
    int rows;
    int skipped;         ///< points of the inverse transform before that row's
    float advance;       ///< the part of an output by which all points must be later
    std::uint64_t start; ///< of its samples, in the stream

    /// Advances a channel's points, as a factor for each bin. It is a ramp around the
    /// middle bin, and `turns` is advance over bins.
    GPUDSP_INLINE phasor ramp(int bin, float turns) const
    {
        return turned_by(float(bin) * turns - advance / 2);
    }

    /// The phase that finishes the mixing, at the inverse transform's first point.
    GPUDSP_INLINE std::uint64_t phase_of(const tuning& channel) const
    {
        const auto from_middle = std::int64_t(channel.output_step - (1ULL << 63));
        return -channel.sample_step * start -
               std::uint64_t(std::int64_t(float(from_middle) * advance));
    }
};

/// Consecutive blocks.
struct block_run {
    geometry cut;
    double per_decimation;
    const void* samples;
    std::int64_t origin; ///< of the first block's samples, among those
    std::int64_t low;    ///< samples before this one count as zeros,
    std::int64_t high;   ///< and so do those from this one on
    std::uint64_t start; ///< where `origin` lies in the stream
    /// From the first hop's start to the first output, in samples times interpolation.
    std::int64_t lead;
    int blocks;
    int rows;
    void* out;
    std::size_t row_step; ///< in points
    std::size_t channel_step;

    GPUDSP_INLINE std::int64_t origin_of(int block) const
    {
        return origin + std::int64_t(block) * cut.hop;
    }

    /// The points of a block that are samples lie from the first to before the second.
    GPUDSP_INLINE int first_sample(int block) const
    {
        return int(bounded<std::int64_t>(low - origin_of(block), 0, cut.span()));
    }
    GPUDSP_INLINE int end_sample(int block) const
    {
        return int(bounded<std::int64_t>(high - origin_of(block), 0, cut.span()));
    }

    GPUDSP_INLINE block_place place_of(int block) const
    {
        const std::int64_t hop = std::int64_t(cut.hop) * cut.interpolation;
        const std::int64_t begin = block * hop - lead;
        const int first = block == 0 ? 0 : outputs_in(begin + cut.decimation - 1);
        const int end = lesser(outputs_in(begin + hop + cut.decimation - 1), rows);
        const std::int64_t offset = std::int64_t(cut.guard) * cut.interpolation +
                                    std::int64_t(first) * cut.decimation - begin;
        const int skipped = outputs_in(offset);
        const std::int64_t rest = offset - std::int64_t(skipped) * cut.decimation;
        return { first,
                 end - first,
                 skipped,
                 float(double(rest) * per_decimation),
                 start + std::uint64_t(block) * cut.hop };
    }

private:
    /// Exact below 2^50, and far cheaper than a GPU's division of such integers.
    GPUDSP_INLINE int outputs_in(std::int64_t time) const
    {
        return int((double(time) + 0.5) * per_decimation);
    }
};

} // namespace gr::gpudsp::ddc
