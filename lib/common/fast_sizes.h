// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/logger.h>

#include <string>
#include <utility>
#include <vector>

namespace gr::gpudsp {

/// Logs one line if any of these transform sizes, each under its argument's name, is
/// several times slower than its neighbours.
void warn_of_slow_sizes(gr::logger& log,
                        const std::vector<std::pair<std::string, std::size_t>>& sizes);

/// Roughly the operations in one transform of `size` points.
double transform_cost(std::size_t size);

} // namespace gr::gpudsp
