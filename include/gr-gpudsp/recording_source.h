// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>
#include <gr-gpudsp/types.h>

namespace gr::gpudsp {

/// Samples that lie together in a file.
struct extent {
    std::int64_t offset = 0; ///< in bytes, from the start of the file
    std::int64_t samples = 0;
};

/// A run of samples that share one tuning.
struct capture {
    std::int64_t offset = 0;             ///< in bytes, from the start of the file
    std::optional<std::int64_t> samples; ///< all that follow, if unset
    std::optional<double> centre;        ///< in Hz
    /// Of its first sample: whole seconds since 1970, and a fraction.
    std::optional<std::pair<std::uint64_t, double>> time;
    std::optional<double> samp_rate = {}; ///< if not the recording's
    std::vector<extent> more = {};        ///< where it goes on, if the file interrupts it
};

/// Where a recording's samples lie and what they mean. In Python, recording_source
/// reads all this from the file's metadata or name; see docs/recording_source.md.
struct recording_source_options {
    std::string path; ///< "-" is standard input
    /// A SigMF datatype, such as "cu8" or "ri16_be", or one of 24 bits, as in WAV files.
    std::string datatype = "cf32";
    std::int64_t channels = 1; ///< interleaved sample by sample
    std::int64_t channel = 0;  ///< the one to read
    double samp_rate = 0;      ///< 0 if unknown
    std::vector<capture> captures = { {} };

    bool loop = false;
    bool realtime = false; ///< give samples at samp_rate, as a radio would
    std::optional<std::int64_t> buffer_bytes; ///< the ring to ask for: 32 MiB if unset

    std::optional<std::int64_t>
        used_bits = {}; ///< if signed integers fill only their low bits
    std::optional<sample_type> output = {}; ///< cf32 or rf32 to convert to that
    /// Whether the band is stored upside down, and so is turned over as it is read.
    bool inverted = false;
};

/// Streams a file or a pipe, and tags each capture with rx_freq, rx_rate and rx_time.
class recording_source : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<recording_source>;
    using options = recording_source_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// file cannot be read.
    static sptr make(const options& given);

    /// By default the stored type if the other blocks take it as `input`, and else
    /// floats.
    virtual sample_type output_type() const = 0;
    /// The length of all captures together; none for a pipe.
    virtual std::optional<std::int64_t> samples() const = 0;
    /// The next sample to read. A new run goes back to the first that was not consumed.
    virtual std::int64_t position() const = 0;
    /// Once a pipe has closed, the bytes that it gave after its last whole sample.
    virtual std::int64_t stray_bytes() const = 0;
    /// The fault on which the block ended its stream; empty if there was none.
    virtual std::string error() const = 0;

    // A pipe refuses these.
    virtual void seek(std::int64_t sample) = 0;
    virtual void set_loop(bool loop) = 0;

    /// Throws std::invalid_argument for true if the rate is unknown.
    virtual void set_realtime(bool realtime) = 0;
};

} // namespace gr::gpudsp
