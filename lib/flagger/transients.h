// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/moments.h"

// A dispersed burst is brief in every channel and narrow in every spectrum, however
// bright it is. These stages take back all flags for an excess of that shape.
namespace gr::gpudsp::flagger {

GPUDSP_INLINE bool is_excess(pixel p)
{
    return unsigned((p & (2 * dip - 1)) - 1) < lasting;
}
GPUDSP_INLINE bool is_brief(pixel p)
{
    return unsigned((p & (2 * dip - 1)) - 1) < lasting - 1;
}

/// A flag lasts if over half the rows within a margin of it are flagged too.
struct mark_lasting {
    int stretch; ///< the rows of a channel that one line of cells takes

    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int line, strip<Most> s) const
    {
        int around[Most] = {};
        const auto count = [&](int row, int sign) {
            const pixel* pixels = t.pixels(bounded(row, 0, t.rows - 1)) + s.first;
            const int step = row >= 0 && row < t.rows ? sign : 0;
            for (int l = 0; l < s.width(); ++l) {
                around[l] += either(is_excess(pixels[l]), step, 0);
            }
        };
        const int begin = line * stretch;
        GPUDSP_UNROLL(8)
        for (int row = begin - margin_rows; row < begin + margin_rows - 1; ++row) {
            count(row, 1);
        }
        for (int row = begin; row < lesser(begin + stretch, t.rows); ++row) {
            count(row + margin_rows - 1, 1);
            count(row - margin_rows, -1);
            pixel* pixels = t.pixels(row) + s.first;
            for (int l = 0; l < s.width(); ++l) {
                if (around[l] >= margin_rows && is_excess(pixels[l])) {
                    pixels[l] = pixel(unflagged(pixels[l]) | lasting);
                }
            }
        }
    }
};

/// How many more of a row's pixels have a brief flag than have none, in `row_shares`.
struct count_brief {
    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int row, strip<Most> s) const
    {
        sum_row_shares<1>(t, row, s, [](pixel p, int /*sum*/) {
            return 2 * int(is_brief(p)) - int(mark_of(p) < lasting);
        });
    }
};

/// Leaves that total in the row's first share.
struct total_brief {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int row) const
    {
        if (row < t.rows) {
            t.row_scratch(row)[0] = row_total(t, row, 0);
        }
    }
};

struct spare_brief {
    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int line, strip<Most> s) const
    {
        GPUDSP_UNROLL(8)
        for (int i = 0; i < row_run; ++i) {
            const int row = line * row_run + i;
            if (row < t.rows && t.row_scratch(row)[0] < 0) {
                pixel* pixels = t.pixels(row) + s.first;
                for (int l = 0; l < s.width(); ++l) {
                    const pixel p = pixels[l];
                    pixels[l] = pixel(either(is_brief(p), unflagged(p), p));
                }
            }
        }
    }
};

} // namespace gr::gpudsp::flagger
