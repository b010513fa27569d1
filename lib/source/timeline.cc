// SPDX-License-Identifier: GPL-3.0-or-later
#include "source/timeline.h"

#include "common/arguments.h"

#include <limits>

namespace gr::gpudsp::source {

timeline::timeline(const std::vector<capture>& captures,
                   std::optional<std::int64_t> file_bytes,
                   std::size_t frame_bytes)
    : d_captures(captures), d_frame_bytes(std::int64_t(frame_bytes))
{
    constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();
    if (captures.empty() ||
        (!file_bytes &&
         (captures.size() > 1 || captures[0].offset != 0 || !captures[0].more.empty()))) {
        refuse("captures",
               describe(captures),
               "must be one or more, and for a pipe one from offset 0");
    }
    std::int64_t end = 0;
    for (std::size_t index = 0; index < captures.size(); ++index) {
        const capture& each = captures[index];
        const std::string name = "captures[" + std::to_string(index) + "]";
        const auto add = [&, start = end](std::int64_t offset,
                                          std::optional<std::int64_t> samples) {
            in_range(name + ".offset", offset, 0, endless);
            const std::int64_t most =
                file_bytes
                    ? std::max<std::int64_t>(*file_bytes - offset, 0) / d_frame_bytes
                    : endless;
            const std::int64_t length = samples.value_or(most);
            in_range(name + ".samples", length, 0, most, "what the file holds");
            end += length;
            d_pieces.push_back({ { offset, length }, index, start, end });
        };
        if (each.samp_rate && !(*each.samp_rate > 0 && std::isfinite(*each.samp_rate))) {
            refuse(name + ".samp_rate", *each.samp_rate, "must be positive and finite");
        }
        add(each.offset, each.samples);
        for (const extent& further : each.more) {
            add(further.offset, further.samples);
        }
    }
}

timeline::place timeline::find(std::int64_t sample) const
{
    const piece& found =
        *std::partition_point(d_pieces.begin(), d_pieces.end(), [=](const piece& each) {
            return each.end <= sample;
        });
    const std::int64_t together = found.end - sample;
    return { d_captures[found.capture],
             sample - found.capture_start,
             found.stored.offset + (found.stored.samples - together) * d_frame_bytes,
             together };
}

} // namespace gr::gpudsp::source
