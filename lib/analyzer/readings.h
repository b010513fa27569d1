// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "analyzer/plan.h"
#include "histogram/engine.h"

#include <deque>
#include <mutex>

namespace gr::gpudsp::analyzer {

/// What an epoch has given since it was last taken. Powers are linear, and a full-scale
/// tone reads 1.
struct reading {
    analyzer::epoch epoch;
    std::uint64_t serial = 0; ///< the focus's

    std::uint64_t segments = 0;
    std::vector<double> sums; ///< of those, for each bin
    std::vector<float> maxima;
    std::vector<float> minima;

    // The latest rows, one after another.
    std::uint64_t first_row = 0;
    std::vector<float> rows;
    std::vector<float> peaks;
    std::vector<float> band_peaks; ///< one for each; NaN if no band was measured

    histogram::layout cells{};    ///< its `spectra` counts all that are summed
    std::vector<float> fractions; ///< the mean of histograms, if there was one

    std::uint64_t first_spectrum = 0;
    std::vector<float> spectra; ///< the latest of the plan's `spectrum_averages`
};

/// Merges results in bounded memory until another thread takes them. One that is slow
/// loses rows, but no peak of an epoch.
class readings
{
public:
    // These are for the engine's jobs.
    void begin(const epoch& next);
    void refocus(std::uint64_t serial);
    void add_band_power(float power);
    void forget_band_power() { d_band_peak = NAN; }
    /// A row's means, maxima and minima.
    void add_row(const float* values, std::size_t segments);
    void add_histogram(const float* fractions, const histogram::layout& cells);
    void add_spectra(const float* values, std::size_t count);

    // Any thread may call these.
    /// The latest waits until it has a row.
    std::vector<reading> take();
    /// Drops all that is of an epoch before so many retunes, now and later.
    void drop_before(std::uint64_t told);

private:
    template <typename Change>
    void change_latest(Change change);

    epoch d_epoch;
    std::uint64_t d_serial = 0;
    std::uint64_t d_rows = 0; ///< in this epoch
    std::uint64_t d_spectra = 0;
    float d_band_peak = NAN; ///< in the open row

    std::mutex d_mutex; ///< guards the rest
    std::deque<reading> d_waiting;
    std::uint64_t d_told = 0;
};

} // namespace gr::gpudsp::analyzer
