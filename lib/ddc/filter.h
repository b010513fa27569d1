// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::gpudsp::ddc {

/// A channel's low-pass filter, in Hz. Its gain falls from 1 to 0 across the transition
/// as the integral of a Kaiser window's main lobe. So it acts as that window on a sinc,
/// and what lies beyond its length is over 90 dB down.
struct low_pass {
    /// The length times the transition.
    static constexpr double cycles = 6;

    double bandwidth;
    double transition;

    double seconds() const { return cycles / transition; }
    float gain(double offset) const;
};

} // namespace gr::gpudsp::ddc
