// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>
#include <gr-gpudsp/types.h>

namespace gr::gpudsp {

/// docs/filterbank_sink.md explains each option.
struct filterbank_sink_options {
    std::string path;
    std::int64_t channels = 0;
    double first_freq = 0; ///< the centre of the input's channel 0, in Hz
    double spacing = 0;    ///< Hz
    double interval = 0;   ///< seconds from one spectrum to the next
    std::int64_t ifs = 1;
    std::int64_t bits = 32;
    double scale = 1;
    double offset = 0;
    bool descending = true;
    /// Is added to first_freq. If unset, the first spectrum's rx_freq tag is.
    std::optional<double> center_freq = 0.0;
    /// Seconds since 1970. If unset, the first spectrum's rx_time tag, or the clock.
    std::optional<double> start_time;
    std::string source_name = "unknown";
    double src_raj = 0; ///< hhmmss.s
    double src_dej = 0; ///< ddmmss.s
    std::int64_t telescope_id = 0;
};

/// Writes float32 spectra as a SIGPROC filterbank file, with an input for each IF.
class filterbank_sink : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<filterbank_sink>;
    using options = filterbank_sink_options;

    /// Throws std::invalid_argument for a bad option, before the file is touched, and
    /// std::system_error if it cannot be opened.
    static sptr make(const options& given);

    /// The fault on which the block ended its stream; empty if there was none.
    virtual std::string error() const = 0;
};

} // namespace gr::gpudsp
