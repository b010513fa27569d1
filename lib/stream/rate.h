// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>

namespace gr::gpudsp::stream {

/// Exactly `interpolation` outputs for every `decimation` input items. Output m stands
/// at the instant of input item m * decimation / interpolation.
struct rational_rate {
    std::uint64_t interpolation = 1;
    std::uint64_t decimation = 1;

    /// The last output at or before an input item. So many items also give that many.
    std::uint64_t output_at(std::uint64_t input) const
    {
        return std::uint64_t(wide(input) * interpolation / decimation);
    }

    /// The first input item at or after an output.
    std::uint64_t input_at(std::uint64_t output) const
    {
        return std::uint64_t((wide(output) * decimation + interpolation - 1) /
                             interpolation);
    }

    /// The time from an input item to an output, in input items.
    double distance(std::int64_t input, std::uint64_t output) const
    {
        return double(wide(output) * decimation - wide(input) * interpolation) /
               double(interpolation);
    }

    double output_rate(double input_rate) const
    {
        return input_rate * double(interpolation) / double(decimation);
    }

private:
    using wide = __int128;
};

} // namespace gr::gpudsp::stream
