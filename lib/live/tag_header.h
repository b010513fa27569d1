// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gr::gpudsp::live {

/// What gr-zeromq's sinks put before a message's samples if they pass tags.
struct tag_header {
    struct tuning {
        std::uint64_t sample; ///< counted in the message
        double hz;
    };

    std::size_t bytes = 0;
    std::vector<tuning> tunings; ///< its rx_freq tags

    /// None if the message does not start with a whole header. Other tags are skipped and
    /// never built, so no message can make this allocate or recurse beyond its own size.
    static std::optional<tag_header> read(std::string_view message);
};

} // namespace gr::gpudsp::live
