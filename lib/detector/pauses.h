// SPDX-License-Identifier: GPL-3.0-or-later
// Tells from the power in each row of a piece when it is on. Few channels' noise can
// neither stretch that, nor bridge a pause.
#pragma once

#include "detector/run.h"

namespace gr::gpudsp::detector {

using row_span = std::pair<std::int64_t, std::int64_t>;

/// All but the weak rows at either end.
row_span strong_rows(const piece& whole);

/// A row in each pause between two transmissions.
std::vector<std::int64_t> pauses_in(const piece& whole);

} // namespace gr::gpudsp::detector
