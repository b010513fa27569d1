// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

/// docs/spectrometer.md explains each option.
struct spectrometer_options : block_options {
    std::int64_t nfft = 0; ///< must be set
    std::int64_t taps = 4;
    std::int64_t averages = 256;
    std::int64_t inputs = 1;
    spectrometer_products products = spectrometer_products::power;
    /// A named window is symmetric here, and tapers a sinc. Values are the whole filter.
    window_spec window = window_shape::hann;
    double samp_rate = 1.0;
    bool shift = true;
    bool nyquist = true;
    std::string restart_tag;
};

/// An integrating polyphase spectrometer: samples in, a port of vectors for each product.
class spectrometer : virtual public block
{
public:
    using sptr = std::shared_ptr<spectrometer>;
    using options = spectrometer_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);

    /// Each output bin's offset from the centre, in Hz.
    virtual std::vector<double> frequencies() const = 0;
    /// A channel's noise bandwidth, in Hz.
    virtual double rbw() const = 0;
};

} // namespace gr::gpudsp
