// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/channel_runs.h"

namespace gr::gpudsp::detector {

struct belonging {
    piece* whole = nullptr;
    bool is_twin = false; ///< or else it is too slight to shape the whole
};

/// The signal of which a piece is a side lobe, a click, a loose scrap or the other tone;
/// null if it is one of its own. `end` is the last row that is known.
belonging whole_of(piece& part, const channel_runs& listed, std::int64_t end);

/// The piece whose carrier `later` goes on with, or spreads into sidebands, if any. That
/// is how speech modulates a transmitter.
piece* carrier_of(piece& later, const channel_runs& listed);

} // namespace gr::gpudsp::detector
