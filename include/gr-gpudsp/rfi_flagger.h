// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

#include <utility>

namespace gr::gpudsp {

/// docs/rfi_flagger.md explains each option. The input is always float32, so `input`
/// is not used.
struct rfi_flagger_options : block_options {
    std::int64_t channels = 0;
    std::int64_t block = 256;
    double sensitivity = 1.0;
    double sir = 0.02;
    flagger_replace replace = flagger_replace::nan;
    std::vector<std::pair<std::int64_t, std::int64_t>> protect; ///< first and last
    std::string restart_tag;

    // SumThreshold
    double threshold = 4.1;
    double ratio = 1.37;
    std::int64_t windows = 7;
    std::int64_t passes = 2;

    bool transients = false;
    bool zero_is_data = false;
};

/// Finds interference in a stream of power spectra. Port 0 gives the spectra with
/// flagged pixels replaced, the optional port 1 the mask, and `stats` a message a block.
class rfi_flagger : virtual public block
{
public:
    using sptr = std::shared_ptr<rfi_flagger>;
    using options = rfi_flagger_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);

    virtual double sensitivity() const = 0;
    /// Takes effect at the next block that is not yet searched.
    virtual void set_sensitivity(double sensitivity) = 0;
};

} // namespace gr::gpudsp
