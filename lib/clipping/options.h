// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "clipping/block.h"
#include "clipping/engine.h"
#include "common/arguments.h"

namespace gr::gpudsp::clipping {

struct settings {
    layout shape;

    /// Throws std::invalid_argument for a bad option.
    explicit settings(const clip_meter_options& given)
        : shape{ given.input,
                 in_range("samples", given.samples, 1, std::int64_t(1) << 31) }
    {}
};

} // namespace gr::gpudsp::clipping
