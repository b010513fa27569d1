// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/run.h"

#include <map>

namespace gr::gpudsp::detector {

/// Signals so faint that the engine may lose them for a while. Each waits here for its
/// next part.
class faint_signals
{
public:
    struct entry {
        outline shape; ///< of its clearest part, but with the rows of all
        double evidence;
        double row_evidence;
        std::optional<std::uint64_t> id; ///< once it is announced

        /// The rows for which it may be missed.
        std::int64_t patience() const;
    };

    static constexpr double most_level = 4;
    static bool is_faint(const outline& shape, double evidence);

    /// Joins it to those that it goes on with. A part may be added again as it grows.
    entry& add(const outline& shape, double evidence);
    /// Removes and gives those that cannot go on from this row.
    std::vector<entry> take_ended(std::int64_t row);

private:
    std::multimap<int, entry> d_waiting; ///< by their strongest channels
};

} // namespace gr::gpudsp::detector
