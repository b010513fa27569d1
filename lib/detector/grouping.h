// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/channel_runs.h"

namespace gr::gpudsp::detector {

/// Gives each new run to a piece: an old one, or one that is added to `pieces`.
///
/// Runs in neighbouring channels are linked as strongly as the weaker of them, and less
/// so if they are not on at the same times. Links are taken from the strongest down, and
/// one that is far below both sides is a valley between two signals.
void group_runs(std::vector<std::unique_ptr<run>> fresh,
                const channel_runs& listed,
                std::int64_t steady_rows,
                std::vector<std::unique_ptr<piece>>& pieces);

} // namespace gr::gpudsp::detector
