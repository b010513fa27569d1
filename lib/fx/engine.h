// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "fx/readout.h"
#include "psd/engine.h"

namespace gr::gpudsp::fx {

constexpr int most_inputs = 8;

/// What stays fixed for an engine's life.
struct layout {
    sample_type input = sample_type::cf32;
    std::size_t nfft = 0;
    std::size_t taps = 4;
    std::size_t inputs = 1;
    spectrometer_products products = spectrometer_products::power;
    bool shift = true;
    bool nyquist = true;

    /// A frame is a PSD's segment, folded onto a transform that is shorter than it.
    psd::layout frames() const;
    std::size_t bins() const { return frames().bins(); }

    std::size_t ports() const;
    bool is_complex() const { return products == spectrometer_products::cross; }
    /// See readout.
    std::size_t planes() const { return ports() * (is_complex() ? 2 : 1); }
    std::size_t bin_bytes() const { return sizeof(float) * (is_complex() ? 2 : 1); }
};

/// The spectrometer on a stream. A derived engine filters, transforms and sums the
/// frames. set_averages() must be called before the first process().
class engine : public psd::averager
{
protected:
    engine(const layout& shape, const psd::window& filter, double samp_rate);

    const layout& shape() const { return d_layout; }

    /// As take().
    virtual std::size_t
    add_frames(const psd::segment_range& in, std::size_t done, const readout& out) = 0;

private:
    std::size_t
    take(const psd::segment_range& in, std::size_t done, stream::port_array out) final;

    const layout d_layout;
    const psd::layout d_frames;
    const double d_scale;
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work,
                                        const layout& shape,
                                        const psd::window& filter,
                                        double samp_rate);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work,
                                         const layout& shape,
                                         const psd::window& filter,
                                         double samp_rate);

} // namespace gr::gpudsp::fx
