// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <map>
#include <string>

namespace gr::gpudsp::bench {

/// The summary of each sweep that is a module of python/gpudsp/bench/, by its name.
const std::map<std::string, std::string>& python_sweeps();

/// If the arguments name such a sweep, this process becomes it, and it reads them all.
void hand_over_to_python(int argc, char** argv);

} // namespace gr::gpudsp::bench
