// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "planner/shape.h"

#include <complex>
#include <string>
#include <vector>

namespace gr::gpudsp::planner {

/// One transform on chip: a chip_fft, or a chirp_fft if the shape is longer than `size`.
struct transform {
    int size;
    int point_bytes;
    fft_shape shape;

    bool is_chirped() const { return size != shape.size(); }

    /// The points of shared memory that a team takes.
    int pitch() const;
    std::size_t shared_bytes() const
    {
        return std::size_t(shape.teams) * pitch() * point_bytes;
    }
    /// The same for a kernel that needs it only for trades.
    std::size_t trade_bytes() const { return shape.stages() > 1 ? shared_bytes() : 0; }

    /// Its C++ type.
    std::string name() const;

    /// What its run() reads. Entry r * done + k is the factor of input r of a butterfly
    /// at position k, in the stage that follows sub-transforms of `done` points. A
    /// chirped one has three more tables as long: that for the way back, the response,
    /// and the chirp.
    std::vector<std::complex<double>> tables() const;
};

/// exp(-2 pi j n / size) for each n below `size`.
std::vector<std::complex<double>> roots_of_unity(std::size_t size);

} // namespace gr::gpudsp::planner
