// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/filterbank_sink.h>

namespace gr::gpudsp::filterbank {

/// Whether a sink stores its input's last channel first.
inline bool reverses(const filterbank_sink_options& given)
{
    return given.descending && given.spacing > 0;
}

/// A file's first bytes, for that tuning in Hz and that start in seconds since 1970.
std::string header_of(const filterbank_sink_options& given, double centre, double start);

} // namespace gr::gpudsp::filterbank
