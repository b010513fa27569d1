// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/profiles.h"
#include "flagger/rank_operator.h"

// What passes from tile to tile: the memory of weak carriers, and the flags of a margin.
namespace gr::gpudsp::flagger {

/// The one stage that goes through a batch's tiles in order: a running mean of how far
/// each channel lies above the background.
struct remember_channels {
    GPUDSP_INLINE void operator()(const tile& first, int /*line*/, int channel) const
    {
        constexpr float span = 4096; // spectra
        const batch& job = first.job;
        float mean = job.remembers ? job.memory[channel] : 0;
        float rows = job.remembers ? job.memory[job.channels + channel] : 0;
        GPUDSP_UNROLL(8)
        for (int index = 0; index < job.tiles; ++index) {
            const tile t(job, index);
            const float above = read_only(t(field::above) + channel) /
                                read_only(t(field::sigma) + channel);
            if (is_known(above)) {
                const auto more = float(t.own_rows);
                rows = lesser(rows + more, greater(span, more));
                mean += (bounded(above, -1.0F, 1.0F) - mean) * more / rows;
            }
            t(field::remembered)[channel] = mean;
            t(field::remembered_rows)[channel] = rows;
        }
        job.memory[channel] = mean;
        job.memory[job.channels + channel] = rows;
    }
};

/// A weak carrier must beat the noise and its neighbours' scatter. It is dropped once a
/// tile clearly lacks it.
struct weigh_carriers {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const float sigma = t(field::sigma)[channel];
        const float mean = t(field::remembered)[channel];
        const float noise =
            mean_sigma(sigma, t(field::remembered_rows)[channel], t.state().near[0]);
        float weak = 0;
        if (mean > 0 && t(field::above)[channel] >
                            mean * sigma - 3 * t(field::above_noise)[channel]) {
            const float rough =
                neighbours(t(field::remembered), t.job.channels, channel).roughness();
            weak = mean * t.job.tune.sensitivity /
                   greater(greater(quantile(noise, line_z) / sigma, faintest_line),
                           5 * rough);
        }
        t.handed_on()[channel].evidence =
            lesser(greater(weak, t(field::whole)[channel]), most_evidence);
    }
};

/// The packed flags of a channel, for up to 64 rows from `first` on.
GPUDSP_INLINE std::uint64_t flags_from(const tile& t, int channel, int first, int count)
{
    std::uint64_t bits = 0;
    for (int n = 0; n < count; n += word_bits - (first + n) % word_bits) {
        const int row = first + n;
        const std::uint32_t word =
            t.job.all_words[word_index(t, 0, row / word_bits, channel)];
        bits |= std::uint64_t(word >> row % word_bits) << n;
    }
    return bits;
}

struct hand_on_margin {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const int end = t.first_own + t.own_rows;
        t.handed_on()[channel].margin = flags_from(t, channel, end, t.rows - end);
    }
};

/// Two tiles may judge the rows that they share differently, and a change of verdict at
/// the edge of a block would be a seam. So the earlier one holds until they agree or, if
/// they never do, up to the pixel that speaks most for the later one.
struct stitch_blocks {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int channel) const
    {
        const batch& job = t.job;
        if (t.follows_another()) {
            stitch(t, channel);
        }
        if (t.index == 0) {
            t.received()[channel] = tile(job, job.tiles - 1).handed_on()[channel];
        }
    }

private:
    GPUDSP_INLINE static void stitch(const tile& t, int channel)
    {
        const int shared = lesser(t.own_rows, t.job.ahead);
        const auto at = [&](int n) -> pixel& {
            return t.pixels(t.first_own + n)[channel];
        };
        const std::uint64_t own = flags_from(t, channel, t.first_own, shared);
        const std::uint64_t differs = own ^ t.received()[channel].margin;
        int held = 0;
        while (held < shared && (differs >> held & 1) != 0) {
            ++held;
        }
        if (held == shared) {
            const auto worth = [&](int n) {
                return std::abs(units_of(at(n))) * ((own & 1) != 0 ? 1 : -1);
            };
            held = 0;
            for (int n = 1; n < shared; ++n) {
                held = worth(n) > worth(held) ? n : held;
            }
        }
        for (int n = 0; n < held; ++n) {
            const int row = t.first_own + n;
            at(n) = is_flagged(at(n)) ? unflagged(at(n)) : pixel(at(n) | flagged);
            t.job.all_words[word_index(t, 0, row / word_bits, channel)] ^=
                1U << row % word_bits;
        }
    }
};

} // namespace gr::gpudsp::flagger
