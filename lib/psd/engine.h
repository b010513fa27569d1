// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/grid.h"
#include "psd/readout.h"
#include "psd/window.h"
#include "stream/device.h"
#include "stream/engine.h"

namespace gr::gpudsp::psd {

/// What stays fixed for an engine's life.
struct layout {
    sample_type input = sample_type::cf32;
    std::size_t nperseg = 0;
    std::size_t hop = 0;
    std::size_t nfft = 0;
    std::vector<psd_detector> detectors = { psd_detector::mean };
    psd_detrend detrend = psd_detrend::none;
    bool shift = true;
    bool nyquist = true;
    bool two_sided = false; ///< whether real input gets all bins too

    bool is_one_sided() const;
    /// The length of an output.
    std::size_t bins() const;
    /// Where in it bin 0 lies.
    std::size_t rotation() const;
    bool wants(psd_detector detector) const;
    bool wants_kurtosis() const { return wants(psd_detector::kurtosis); }
    bool wants_extremes() const
    {
        return wants(psd_detector::max) || wants(psd_detector::min);
    }
};

/// The unit of the outputs.
struct units {
    psd_scaling scaling = psd_scaling::density;
    double samp_rate = 1;
    bool db = false;
    double gain = 1; ///< a further factor on power
};

/// Consecutive segments of a grid.
struct segment_range {
    const std::byte* samples; ///< the first one's
    std::uint64_t first;
    std::size_t count;
};

/// Welch's method on a stream. This base counts segments and averages; a derived engine
/// transforms and sums them. The setters must be called before the first process().
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t most_outputs(std::size_t count) const final;
    std::size_t max_held() const final { return d_layout.nperseg - 1; }
    stream::rational_rate rate() const final { return { 1, d_layout.hop * d_averages }; }
    double item_cost() const final { return d_item_cost; }
    std::size_t lead_in() const final;
    void restart() final { d_position = d_next = 0; }

    /// These three drop the unfinished average. A row must hold whole averages, and with
    /// rows, rate() holds only within each.
    void set_row_length(std::size_t samples);
    void set_averages(std::size_t averages);
    void set_window(const window& taper);
    void set_units(const units& chosen) { d_units = chosen; }

protected:
    explicit engine(layout shape);

    const layout& shape() const { return d_layout; }
    const segment_grid& grid() const { return d_grid; }

    /// Adds segments to an average that has `done` already, and reads out each average
    /// that they complete. Returns how many it took, at least one.
    virtual std::size_t
    add_segments(const segment_range& in, std::size_t done, const readout& out) = 0;

    virtual void load_window(const std::vector<float>& values) = 0;

private:
    readout readout_to(stream::port_array out) const;

    const layout d_layout;
    const double d_item_cost;
    units d_units;
    double d_window_sum = 0;
    double d_window_sum_of_squares = 0;
    std::size_t d_averages = 1;
    segment_grid d_grid;

    // Since the last restart.
    std::uint64_t d_position = 0; ///< the samples consumed
    std::uint64_t d_next = 0;     ///< the segments added
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::psd
