// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/types.h>

#include <tuple>

namespace gr::gpudsp::demod {

/// All that shapes a channel's audio, as one finite filter at the channel's rate.
class audio_filter
{
public:
    static constexpr double longest_deemphasis = 2e-3;
    static constexpr double lowest_highpass = 100;
    static constexpr double lowest_sideband_rate = 6000;
    /// With those limits, no filter is longer than these together.
    static constexpr double most_seconds = 0.15;
    static constexpr double most_outputs = 64;

    /// `deemphasis` is in seconds, `highpass` in Hz, and either may be 0 for none.
    audio_filter(demodulator_mode mode,
                 double samp_rate,
                 double audio_rate,
                 double deemphasis,
                 double highpass);

    double length() const;
    /// In samples, without the de-emphasis.
    double delay() const { return (length() - deemphasis_length()) / 2; }
    /// The audio is the real part of what they give. Only a sideband's are complex.
    std::vector<std::complex<double>> taps() const;

    bool operator<(const audio_filter& other) const { return key() < other.key(); }

private:
    /// A windowed sinc. Frequencies are in cycles a sample, and it is absent at a width
    /// of 0.
    struct edge {
        double cutoff = 0;
        double width = 0;
        double attenuation = 0;

        double length() const;
        std::vector<double> low_pass() const;
    };

    double deemphasis_length() const;
    std::tuple<double, double, double, double> key() const
    {
        return { d_upper.cutoff, d_lower.cutoff, d_shift, d_pole };
    }

    edge d_upper;
    edge d_lower;
    double d_shift = 0; ///< of the band, for a sideband
    double d_pole = 0;
};

} // namespace gr::gpudsp::demod
