// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/types.h>

namespace gr::gpudsp::pfb {

constexpr std::int64_t most_channels = 65536;
constexpr std::int64_t most_taps = 1 << 26;

/// The low-pass filter that all channels share.
struct prototype {
    std::vector<double> real;
    std::vector<double> imaginary; ///< empty for real taps

    /// Throws std::invalid_argument if the taps are unusable at the engine's precision.
    prototype(const filter_taps& taps, bool double_precision);

    std::size_t length() const { return real.size(); }
    bool is_complex() const { return !imaginary.empty(); }
    filter_taps taps() const;
};

} // namespace gr::gpudsp::pfb
