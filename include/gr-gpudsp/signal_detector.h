// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

/// docs/signal_detector.md explains each option. The input is always float32, so `input`
/// is not used.
struct signal_detector_options : block_options {
    std::int64_t channels = 0;
    double sensitivity = 1.0;
    double first_freq = 0.0;
    double spacing = 1.0;
    std::int64_t period = 0;
    std::string restart_tag;
    std::optional<double> looks;       ///< measured if unset
    std::optional<std::int64_t> block; ///< 64 if unset, or fewer for over 65536 channels
};

/// One transmission, with the fields of its message.
struct detected_signal {
    std::uint64_t id = 0;
    std::uint64_t start = 0; ///< in spectra
    std::uint64_t length = 0;
    double low = 0;
    double high = 0;
    double power = 0;
    double snr_db = 0;
    bool steady = false;
    bool ongoing = false; ///< a later one with this `id` will give the whole
};

/// How each channel was used over some spectra.
struct channel_use {
    std::uint64_t start = 0;
    std::uint64_t length = 0;
    std::vector<double> occupancy; ///< the share of the time
    std::vector<double> excess;    ///< what signals add to the mean
};

/// Finds transmissions in a stream of power spectra. It has no stream output: the port
/// `signals` gives a message for each, and `occupancy` one for each period.
class signal_detector : virtual public block
{
public:
    using sptr = std::shared_ptr<signal_detector>;
    using options = signal_detector_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);

    /// What has been found since the last call, while nothing read the message port.
    virtual std::vector<detected_signal> take_signals() = 0;
    virtual std::vector<channel_use> take_occupancy() = 0;

    virtual double sensitivity() const = 0;
    virtual void set_sensitivity(double sensitivity) = 0;
};

} // namespace gr::gpudsp
