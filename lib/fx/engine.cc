// SPDX-License-Identifier: GPL-3.0-or-later
#include "fx/engine.h"

#include "common/fast_sizes.h"
#include "common/samples.h"

namespace gr::gpudsp::fx {
namespace {

double frame_cost(const layout& s)
{
    return double(s.inputs) * (transform_cost(s.nfft) + 4.0 * double(s.taps * s.nfft)) +
           4.0 * double(s.planes() * s.bins());
}

} // namespace

psd::layout layout::frames() const
{
    psd::layout segments{ input, taps * nfft, nfft, nfft };
    segments.shift = shift;
    segments.nyquist = nyquist;
    return segments;
}

std::size_t layout::ports() const
{
    switch (products) {
    case spectrometer_products::stokes:
        return 4;
    case spectrometer_products::cross:
        return inputs * (inputs + 1) / 2;
    default:
        return inputs;
    }
}

engine::engine(const layout& shape, const psd::window& filter, double samp_rate)
    : averager({ shape.taps * shape.nfft, shape.nfft },
               sample_bytes(shape.input),
               shape.bins() * shape.bin_bytes(),
               frame_cost(shape)),
      d_layout(shape),
      d_frames(shape.frames()),
      d_scale(1 / (samp_rate * filter.sum_of_squares))
{}

std::size_t
engine::take(const psd::segment_range& in, std::size_t done, stream::port_array out)
{
    return add_frames(in,
                      done,
                      { d_frames.readout_for(averages(), d_scale),
                        out.data,
                        out.stride,
                        d_layout.is_complex() });
}

} // namespace gr::gpudsp::fx
