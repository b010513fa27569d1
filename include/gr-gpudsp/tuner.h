// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

/// docs/tuner.md explains each option.
struct tuner_options : block_options {
    double samp_rate = 0;
    std::vector<double> frequencies;
    double out_rate = 0;
    std::optional<per_channel<double>> bandwidth;  ///< 0.7 out_rate if unset
    std::optional<per_channel<double>> transition; ///< a fifth of bandwidth if unset
    double center_freq = 0;
    channel_output output = channel_output::vector;
    std::string freq_tag = "rx_freq"; ///< the tag that moves center_freq; none if empty
};

/// Mixes down, filters and resamples any number of channels, each at any frequency.
class tuner : virtual public block
{
public:
    using sptr = std::shared_ptr<tuner>;
    using options = tuner_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);

    virtual std::vector<double> frequencies() const = 0;
    /// As last set or tagged.
    virtual double center_freq() const = 0;
    /// The length of the longest filter.
    virtual double filter_seconds() const = 0;
    /// The most outputs of a channel that are computed together.
    virtual std::int64_t block_outputs() const = 0;

    /// These take effect at the next output that is not yet computed.
    virtual void set_frequency(std::int64_t channel, double hz) = 0;
    /// The list must keep its length.
    virtual void set_frequencies(const std::vector<double>& frequencies) = 0;
    virtual void set_center_freq(double center_freq) = 0;
};

} // namespace gr::gpudsp
