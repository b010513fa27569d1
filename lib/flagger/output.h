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

/// Puts out a batch's spectra from `first` on, a line each.
struct write_spectra {
    int first;
    float* spectra;
    std::uint8_t* mask;

    template <int Most>
    GPUDSP_INLINE void operator()(const tile& any, int line, strip<Most> s) const
    {
        const batch& job = any.job;
        const tile t(job, (first + line) / job.block);
        const int row = t.first_own + (first + line) % job.block;
        const std::size_t at = std::size_t(line) * job.channels + s.first;
        const float* __restrict__ power = t.power(row) + s.first;
        const pixel* __restrict__ pixels = t.pixels(row) + s.first;
        float* __restrict__ out = spectra + at;
        std::uint8_t* __restrict__ flags = mask + at;
        const bool replaces = job.tune.replace != flagger_replace::keep;
        const float substitute = job.tune.replace == flagger_replace::nan ? unknown : 0;
        for (int l = 0; l < s.width(); ++l) {
            const float value = power[l];
            const bool masked = is_masked(pixels[l]);
            out[l] = masked && replaces ? substitute : value;
            flags[l] = masked ? 1 : 0;
        }
        for (int l = 0; job.tune.replace == flagger_replace::background && l < s.width();
             ++l) {
            if (is_masked(pixels[l])) {
                const part_scales scales(t, row);
                const float scale =
                    scales.at(s.first + l, scales.onward(row)) * t(field::scale, 1)[row];
                out[l] = scale > 0 ? greater(1 / scale - t.state().lift, 0.0F) : 0;
            }
        }
    }
};

} // namespace gr::gpudsp::flagger
