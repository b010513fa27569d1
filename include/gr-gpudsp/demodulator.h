// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

/// A number that each channel may have or lack.
using channel_numbers = per_channel<std::optional<double>>;

/// docs/demodulator.md explains each option. The input is always cf32.
struct demodulator_options : block_options {
    std::int64_t channels = 0;
    double samp_rate = 0;
    per_channel<demodulator_mode> mode = { demodulator_mode::nfm };
    std::optional<double> audio_rate;              ///< samp_rate if unset
    channel_numbers deviation = { std::nullopt };  ///< the mode's own if unset
    channel_numbers deemphasis = { std::nullopt }; ///< likewise
    channel_numbers squelch_db = { std::nullopt };
    channel_numbers ctcss = { std::nullopt };
    channel_output output = channel_output::vector;
    channel_numbers highpass = { std::nullopt };
    bool agc = false;
    per_channel<double> hang = { 0.05 };
    std::optional<per_channel<std::vector<std::int64_t>>> floor_channels;
    bool mute = true;
};

/// FM, AM and SSB audio from many channels at once, with squelch and CTCSS.
class demodulator : virtual public block
{
public:
    using sptr = std::shared_ptr<demodulator>;
    using options = demodulator_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);

    virtual double audio_rate() const = 0;
    /// The seconds by which each channel's audio lags its samples.
    virtual std::vector<double> delays() const = 0;

    /// The message that each open squelch would give if it closed where the stream has
    /// ended. Throws std::runtime_error while the block is running in a flowgraph.
    virtual std::vector<pmt::pmt_t> closings_at_end() = 0;

    /// These take effect at the next output that is not yet computed.
    virtual void set_mode(const per_channel<demodulator_mode>& mode) = 0;
    virtual void set_squelch_db(const channel_numbers& squelch_db) = 0;
    virtual void set_ctcss(const channel_numbers& ctcss) = 0;
};

} // namespace gr::gpudsp
