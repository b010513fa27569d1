// SPDX-License-Identifier: GPL-3.0-or-later
#include "pfb/options.h"

#include "common/arguments.h"
#include "stream/rings.h"

#include <numeric>

namespace gr::gpudsp::pfb {
namespace {

constexpr std::int64_t largest_batch = 4096;
constexpr std::size_t most_ports = 65536;

layout checked_layout(const channelizer_options& given)
{
    layout shape;
    shape.input = given.input;
    shape.channels = in_range("channels", given.channels, 2, most_channels);
    shape.decimation = in_range("decimation",
                                given.decimation.value_or(given.channels),
                                1,
                                given.channels,
                                "channels");
    shape.batch = in_range("batch", given.batch, 1, largest_batch);
    shape.width = given.channel_map ? given.channel_map->size() : shape.channels;
    shape.streams = given.output == channelizer_output::streams;
    if (shape.width == 0) {
        refuse("channel_map", "[]", "must list at least one channel");
    }
    if (shape.output_ports() > most_ports) {
        refuse("output",
               "'streams'",
               "gives batch times channel_map's length, " +
                   std::to_string(shape.output_ports()) + " ports, and the limit is " +
                   std::to_string(most_ports) + "; use 'vector'");
    }
    if (!shape.streams) {
        stream::require_ring_fits("the length of channel_map",
                                  static_cast<std::int64_t>(shape.width),
                                  shape.width,
                                  shape.point_bytes());
    }
    return shape;
}

} // namespace

std::vector<int> checked_map(const std::vector<std::int64_t>& given, const layout& shape)
{
    if (given.size() != shape.width) {
        refuse("channel_map",
               describe(given),
               "must keep its length of " + std::to_string(shape.width));
    }
    const auto channels = static_cast<std::int64_t>(shape.channels);
    std::vector<int> map;
    for (const std::int64_t entry : given) {
        const std::string name = "channel_map[" + std::to_string(map.size()) + "]";
        in_range(name, entry, -channels, channels - 1);
        map.push_back(static_cast<int>((entry + channels) % channels));
    }
    return map;
}

shared_filter checked_filter(const filter_taps& taps, const layout& shape)
{
    return std::make_shared<prototype>(taps, is_double(shape.input));
}

settings::settings(const channelizer_options& given)
    : shape(checked_layout(given)), map(shape.width)
{
    std::iota(map.begin(), map.end(), 0);
    if (given.channel_map) {
        map = checked_map(*given.channel_map, shape);
    }
    filter = checked_filter(given.taps ? *given.taps : channelizer_taps(given.channels),
                            shape);
}

} // namespace gr::gpudsp::pfb
