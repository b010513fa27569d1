// SPDX-License-Identifier: GPL-3.0-or-later
#include "flagger/options.h"

#include "common/arguments.h"
#include "stream/rings.h"

namespace gr::gpudsp::flagger {
namespace {

constexpr std::int64_t shortest_side = 16;
constexpr std::int64_t longest_side = 1 << 20;
constexpr std::int64_t most_block_pixels = 1 << 28;

float between(const std::string& name, double value, double low, double high)
{
    return static_cast<float>(within(name, value, low, high));
}

layout checked_layout(const rfi_flagger_options& given)
{
    layout shape;
    shape.channels = in_range("channels", given.channels, shortest_side, longest_side);
    shape.block = in_range("block",
                           given.block,
                           shortest_side,
                           std::min(longest_side, most_block_pixels / given.channels),
                           "2^20 at most, and 2^28 pixels a block");
    stream::require_ring_fits("channels", given.channels, shape.channels, sizeof(float));
    shape.is_protected.resize(shape.channels);
    for (std::size_t n = 0; n < given.protect.size(); ++n) {
        const auto [first, last] = given.protect[n];
        if (first < 0 || last < first || last >= given.channels) {
            refuse("protect[" + std::to_string(n) + "]",
                   "(" + std::to_string(first) + ", " + std::to_string(last) + ")",
                   "must be a first and a last channel, in order, from 0 to " +
                       std::to_string(given.channels - 1));
        }
        std::fill(
            shape.is_protected.begin() + first, shape.is_protected.begin() + last + 1, 1);
    }
    return shape;
}

tuning checked_tuning(const rfi_flagger_options& given)
{
    return { checked_sensitivity(given.sensitivity),
             between("threshold", given.threshold, 0.1, 1000),
             between("ratio", given.ratio, 1, 4),
             static_cast<int>(in_range("windows", given.windows, 1, most_windows)),
             static_cast<int>(in_range("passes", given.passes, 1, 8)),
             static_cast<int>(std::lrint(1024 * between("sir", given.sir, 0, 0.9))),
             given.replace,
             given.transients,
             given.zero_is_data };
}

} // namespace

float checked_sensitivity(double sensitivity)
{
    return between("sensitivity", sensitivity, 0.01, 100);
}

settings::settings(const rfi_flagger_options& given)
    : shape(checked_layout(given)), tune(checked_tuning(given))
{}

} // namespace gr::gpudsp::flagger
