// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "pfb/engine.h"

#include <gr-gpudsp/channelizer.h>

// Each of these throws std::invalid_argument for a bad option.
namespace gr::gpudsp::pfb {

using shared_filter = std::shared_ptr<const prototype>;

struct settings {
    layout shape;
    std::vector<int> map;
    shared_filter filter;

    explicit settings(const channelizer_options& given);
};

std::vector<int> checked_map(const std::vector<std::int64_t>& given, const layout& shape);
shared_filter checked_filter(const filter_taps& taps, const layout& shape);

} // namespace gr::gpudsp::pfb
