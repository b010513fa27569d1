// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/options.h"

#include "common/arguments.h"
#include "stream/rings.h"

namespace gr::gpudsp::detector {

float checked_sensitivity(double sensitivity)
{
    return float(within("sensitivity", sensitivity, 0.01, 100));
}

settings::settings(const signal_detector_options& given)
{
    constexpr std::int64_t usual_tile_pixels = 1 << 22;
    constexpr std::int64_t least_block = 16;
    shape.channels = in_range("channels", given.channels, 16, 1 << 20);
    stream::require_ring_fits("channels", given.channels, shape.channels, sizeof(float));
    const std::int64_t usual = std::clamp<std::int64_t>(
        usual_tile_pixels / given.channels, least_block, most_block_rows);
    shape.block =
        in_range("block", given.block.value_or(usual), least_block, most_block_rows);
    shape.looks = given.looks ? float(within("looks", *given.looks, 0.01, 1e12)) : 0;
    period = in_range("period", given.period, 0, std::int64_t(1) << 40);
    checked_sensitivity(given.sensitivity);
    positive("spacing", given.spacing);
    if (!std::isfinite(given.first_freq)) {
        refuse("first_freq", given.first_freq, "must be finite");
    }
}

} // namespace gr::gpudsp::detector
