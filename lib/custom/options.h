// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "custom/engine.h"

namespace gr::gpudsp::custom {

struct settings {
    layout shape;

    /// Throws std::invalid_argument for a bad option.
    explicit settings(const array_block_options& given);
};

} // namespace gr::gpudsp::custom
