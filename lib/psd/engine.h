// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/averager.h"
#include "psd/readout.h"
#include "psd/window.h"
#include "stream/device.h"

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
    /// Each of its bins' offset from the centre.
    std::vector<double> frequencies(double samp_rate) const;
    /// A readout of linear power, with no ports yet. `scale` is for one segment's.
    readout readout_for(std::size_t averages, double scale) const;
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

/// Welch's method on a stream. A derived engine transforms and sums the segments. The
/// setters must be called before the first process().
class engine : public averager
{
public:
    /// Drops the unfinished average.
    void set_window(const window& taper);
    void set_units(const units& chosen) { d_units = chosen; }

protected:
    explicit engine(layout shape);

    const layout& shape() const { return d_layout; }

    /// As take().
    virtual std::size_t
    add_segments(const segment_range& in, std::size_t done, const readout& out) = 0;

    virtual void load_window(const std::vector<float>& values) = 0;

private:
    std::size_t
    take(const segment_range& in, std::size_t done, stream::port_array out) final
    {
        return add_segments(in, done, readout_to(out));
    }

    readout readout_to(stream::port_array out) const;

    const layout d_layout;
    units d_units;
    double d_window_sum = 0;
    double d_window_sum_of_squares = 0;
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::psd
