// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

namespace gr::gpudsp::pfb {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.length() > 1) {
        return {};
    }
    auto given = qa::options_of<channelizer>(at.common);
    given.channels = draw.one_of({ 2, 4, 4, 16, 16, 10 });
    given.decimation = draw.one_in(2) ? given.channels
                                      : draw.between(given.channels / 2, given.channels);
    if (draw.one_in(2)) {
        given.output = channelizer_output::streams;
        given.channel_map = { draw.between(0, given.channels - 1), 0 };
        given.channel_map->resize(draw.between(1, 2));
    }
    given.batch = at.second.length() == 1 && draw.one_in(4) ? 2 : 1;
    const auto made = channelizer::make(given);
    const filter_taps taps = made->taps();
    const filter_taps next_taps =
        channelizer_taps(given.channels, draw.one_of({ 4, 32 }));
    const std::vector<std::int64_t> map = made->channel_map();
    const std::vector<std::int64_t> next_map(map.size(), 1);
    qa::random_block drawn{ made, true };
    drawn.setters = {
        [=](bool other) { made->set_taps(other ? next_taps : taps); },
        [=](bool other) { made->set_channel_map(other ? next_map : map); },
    };
    return drawn;
}

const qa::random_kind kind("channelizer", random_block);

} // namespace
} // namespace gr::gpudsp::pfb
