// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <cmath>
#include <cstdint>

namespace gr::gpudsp::histogram {

/// Which cell of the display a power falls in. Both engines use this.
struct grid {
    int channels;
    int columns;
    int levels;
    int first; ///< the channels that the columns show
    int span;
    /// The least power of each level. A logarithm only guesses the level, as its
    /// rounding would differ from one device to the next.
    const float* floors;
    float per_octave;
    float at_one;

    GPUDSP_HOST_DEVICE std::size_t cells() const { return std::size_t(levels) * columns; }

    GPUDSP_HOST_DEVICE int begin(int column) const
    {
        return first + int(std::int64_t(column) * span / columns);
    }
    /// With more columns than channels, neighbours show the same one.
    GPUDSP_HOST_DEVICE int end(int column) const
    {
        return greater(begin(column + 1), begin(column) + 1);
    }

    /// For a power of zero or more.
    GPUDSP_HOST_DEVICE int level_of(float power) const
    {
        int level =
            int(bounded(log2f(power) * per_octave + at_one, 0.0F, float(levels - 1)));
        while (level > 0 && power < floors[level]) {
            --level;
        }
        while (level + 1 < levels && power >= floors[level + 1]) {
            ++level;
        }
        return level;
    }
};

} // namespace gr::gpudsp::histogram
