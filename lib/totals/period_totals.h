// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <vector>

namespace gr::gpudsp::totals {

struct period_totals {
    std::uint64_t start; ///< in spectra
    std::uint64_t length;
    std::uint64_t finite; ///< the spectra before the first with a NaN or an infinity
    std::vector<double> sums;
    std::vector<float> peaks;
};

} // namespace gr::gpudsp::totals
