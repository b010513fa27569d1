// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pmt/pmt.h>

#include <initializer_list>
#include <utility>

namespace gr::gpudsp::stream {

/// `others` with these entries added.
inline pmt::pmt_t
dictionary(std::initializer_list<std::pair<const char*, pmt::pmt_t>> entries,
           pmt::pmt_t others = pmt::make_dict())
{
    for (const auto& [key, value] : entries) {
        others = pmt::dict_add(others, pmt::intern(key), value);
    }
    return others;
}

} // namespace gr::gpudsp::stream
