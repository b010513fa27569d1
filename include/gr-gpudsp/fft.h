// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

/// docs/fft.md explains each option.
struct fft_options : block_options {
    std::int64_t size = 0;
    bool forward = true;
    std::vector<double> window; ///< none if empty
    bool shift = false;
};

/// The transform of each vector, as fft_vcc and fft_vfc give it.
class fft : virtual public block
{
public:
    using sptr = std::shared_ptr<fft>;
    using options = fft_options;

    /// Throws std::invalid_argument for a bad option, and std::runtime_error if the
    /// device cannot be had.
    static sptr make(const options& given);

    /// Takes effect at the next vector that is not yet transformed. Empty means none.
    /// Returns true, as fft_vcc's does; a bad window throws.
    virtual bool set_window(const std::vector<double>& window) = 0;
};

/// The smallest size from `n` up with no prime factor above 7.
std::int64_t next_fast_size(std::int64_t n);

} // namespace gr::gpudsp
