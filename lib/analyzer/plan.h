// SPDX-License-Identifier: GPL-3.0-or-later
// What an analyzer is asked for, and what it has been told of its stream.
#pragma once

#include <gr-gpudsp/types.h>

#include <cmath>

namespace gr::gpudsp::analyzer {

struct tuning {
    double centre = 0;
    double rate = 1;

    // No axis can be drawn beyond these.
    static constexpr double least_rate = 1e-3;
    static constexpr double most_hertz = 1e15;

    static bool is_centre(double hertz) { return std::abs(hertz) <= most_hertz; }
    static bool is_rate(double hertz)
    {
        return hertz >= least_rate && hertz <= most_hertz;
    }

    bool operator!=(const tuning& other) const
    {
        return centre != other.centre || rate != other.rate;
    }
};

/// Begins a run of samples that follow each other at one tuning.
struct mark {
    std::uint64_t sample = 0;
    analyzer::tuning tuning;
    double time = NAN; ///< in seconds since 1970, if the stream states it
};

/// A change of these needs new engines, and begins an epoch.
struct plan {
    std::int64_t nfft = 4096;
    std::int64_t noverlap = 2048;
    window_spec window = window_shape::hann;
    std::int64_t glow_averages = 0; ///< segments in each spectrum of the histogram; or 0
    /// The same for spectra that go to the host, or 0. A fast stream gets more.
    std::int64_t spectrum_averages = 0;
};

/// These change within an epoch.
struct focus {
    std::uint64_t serial = 0; ///< the caller's, which readings repeat
    double min_db = -120;     ///< the histogram's levels, and its part of the bins
    double max_db = 0;
    double low_part = 0;
    double high_part = 1;
    double band_low = 0; ///< Hz, whose power is measured in each segment
    double band_high = 0;
};

/// Segments on one grid, at one tuning. Samples count from the stream's first.
struct epoch {
    std::uint64_t number = 0;
    std::uint64_t told = 0; ///< the caller's retunes before it
    std::uint64_t first_sample = 0;
    analyzer::tuning tuning;
    std::size_t nfft = 0;
    std::size_t hop = 0;
    std::size_t bins = 0;
    std::size_t row_segments = 0;
    double first_hz = 0;
    double bin_hz = 0;
    double rbw = 0;

    double hertz(double bin) const { return first_hz + bin * bin_hz; }
};

} // namespace gr::gpudsp::analyzer
