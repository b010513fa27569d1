// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "planner/demand.h"
#include "planner/transform.h"

// How long a transform takes, as far as that can be told without running it. The weights
// are fitted to some 900 shapes of 90 sizes on an H100. They only rank shapes, so a card
// for which they are wrong loses some speed and nothing else.
namespace gr::gpudsp::planner {

/// A thread's share of the registers, with the shape's blocks on a multiprocessor.
int registers_allowed(const fft_shape& shape);

/// The time for each point, in no unit. Infinite if the points do not fit in registers.
double cost_of(const transform& fft, const demand& wanted, std::size_t shared_bytes);

} // namespace gr::gpudsp::planner
