// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/drift.h"

namespace gr::gpudsp::flagger {

GPUDSP_INLINE bool is_masked(pixel p)
{
    return unsigned(mark_of(p) - 1) < protected_pixel - 1;
}

struct count_flags {
    template <typename Column>
    GPUDSP_INLINE void operator()(const tile& t, Column s) const
    {
        const range rows = s.share(t.own_rows);
        int count[Column::most] = {};
        GPUDSP_UNROLL(8)
        for (int row = rows.begin; row < rows.end; ++row) {
            const pixel* pixels = t.pixels(t.first_own + row) + s.first;
            for (int l = 0; l < s.width(); ++l) {
                count[l] += is_masked(pixels[l]) ? 1 : 0;
            }
        }
        for (int l = 0; l < s.width(); ++l) {
            t.report()[s.first + l] = float(s.join(count[l])) / float(t.own_rows);
        }
    }
};

/// Puts out `count` of a batch's spectra from `first` on. A line of cells takes a few, so
/// that a GPU thread has their loads under way together.
struct write_spectra {
    static constexpr int per_line = 4;
    int first;
    int count;
    float* spectra;
    std::uint8_t* mask;

    int lines() const { return divide_up(count, per_line); }

    template <int Most>
    GPUDSP_INLINE void operator()(const tile& any, int line, strip<Most> s) const
    {
        const flagger_replace replace = any.job.tune.replace;
        const bool replaces = replace != flagger_replace::keep;
        const float substitute = replace == flagger_replace::nan ? unknown : 0;
        each_row(any.job, line, [&](const tile& t, int row, std::size_t start) {
            const float* __restrict__ power = t.power(row) + s.first;
            const pixel* __restrict__ pixels = t.pixels(row) + s.first;
            float* __restrict__ out = spectra + start + s.first;
            std::uint8_t* __restrict__ flags = mask + start + s.first;
            for (int l = 0; l < s.width(); ++l) {
                const float value = read_only(power + l);
                const bool masked = is_masked(read_only(pixels + l));
                out[l] = masked && replaces ? substitute : value;
                flags[l] = masked ? 1 : 0;
            }
        });
        if (replace != flagger_replace::background) {
            return;
        }
        each_row(any.job, line, [&](const tile& t, int row, std::size_t start) {
            for (int at = s.first; at < s.first + s.width(); ++at) {
                if (is_masked(t.pixels(row)[at])) {
                    const part_scales scales(t, row);
                    const float scale =
                        scales.at(at, scales.onward(row)) * t(field::scale, 1)[row];
                    spectra[start + at] =
                        scale > 0 ? greater(1 / scale - t.state().lift, 0.0F) : 0;
                }
            }
        });
    }

private:
    template <typename Body>
    GPUDSP_INLINE void each_row(const batch& job, int line, const Body& body) const
    {
        GPUDSP_UNROLL(4)
        for (int i = 0; i < per_line; ++i) {
            const int n = lesser(line * per_line + i, count - 1);
            const tile t(job, (first + n) / job.block);
            body(t, t.first_own + (first + n) % job.block, std::size_t(n) * job.channels);
        }
    }
};

} // namespace gr::gpudsp::flagger
