// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "planner/demand.h"
#include "planner/transform.h"

#include <cmath>

namespace gr::gpudsp::planner {

struct choice {
    transform fft{};
    double cost = HUGE_VAL;

    bool exists() const { return std::isfinite(cost); }
};

struct search {
    demand wanted;
    std::size_t shared_bytes;
    /// Whether to try a stage more than the fewest, and transforms in place. That takes
    /// milliseconds, so it is not for each of many parts.
    bool thorough = false;
    int fewest_stages = 1;

    /// The cheapest shape of `length` points, for a transform of `size`.
    choice cheapest(int size, int length) const;
    choice cheapest(int size) const { return cheapest(size, size); }
};

} // namespace gr::gpudsp::planner
