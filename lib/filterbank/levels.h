// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <vector>

namespace gr::gpudsp::filterbank {

/// The level of each channel of one IF, which follows its unflagged samples. Unlike a
/// fitted background it needs no power, so it serves Stokes Q, U and V as well.
class channel_levels
{
public:
    explicit channel_levels(std::size_t channels);

    void add(const float* spectrum, const std::uint8_t* mask);
    /// Takes the means of the spectra since the last call. A channel with too few
    /// keeps a recent level of its own, or else gets one between its neighbours'.
    void update();

    float operator[](std::size_t channel) const { return d_levels[channel]; }

private:
    void interpolate();

    std::vector<double> d_sums;
    std::vector<std::uint32_t> d_counts;
    std::size_t d_spectra = 0;
    std::vector<float> d_levels;
    std::vector<int> d_updates_left; ///< for which the level counts as the channel's own
};

} // namespace gr::gpudsp::filterbank
