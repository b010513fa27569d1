// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>

namespace gr::gpudsp {

/// The largest prime factor, or the product of all those above `up_to` if there are any.
inline std::size_t largest_factor(std::size_t size, std::size_t up_to)
{
    for (std::size_t factor = 2; factor <= up_to; ++factor) {
        while (size % factor == 0 && size > factor) {
            size /= factor;
        }
    }
    return size;
}

} // namespace gr::gpudsp
