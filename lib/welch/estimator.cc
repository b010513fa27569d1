// SPDX-License-Identifier: GPL-3.0-or-later
#include "welch/estimator.h"

#include "common/arguments.h"
#include "common/samples.h"
#include "stream/array_call.h"
#include "stream/make_engine.h"

namespace gr::gpudsp::welch {
namespace {

/// The median of so many exponential variables, as a part of their mean. SciPy gives an
/// even count the value of the odd one below it.
double median_bias(std::size_t count)
{
    double bias = 0;
    for (std::size_t n = (count - 1) / 2 * 2 + 1; n > 0; --n) {
        bias += (n % 2 == 1 ? 1.0 : -1.0) / double(n);
    }
    return bias;
}

} // namespace

estimator::estimator(const std::string& device,
                     const psd::layout& shape,
                     bool takes_median)
    : d_shape(shape),
      d_device(stream::open_device(device).handle),
      d_work(d_device->make_queue()),
      d_spectra(stream::make_engine(*d_work, shape)),
      d_medians(takes_median ? stream::make_engine(
                                   *d_work,
                                   layout{ sample_bytes(shape.input), shape.bins() },
                                   d_spectra.get())
                             : nullptr),
      d_pipeline(*d_work,
                 d_medians ? static_cast<stream::engine&>(*d_medians) : *d_spectra,
                 { 1, sample_bytes(shape.input) },
                 { 1, shape.bins() * sizeof(float) })
{}

void estimator::set_window(const window_spec& window)
{
    d_spectra->set_window({ window, d_shape.nperseg });
}

void estimator::run(const void* samples,
                    std::size_t rows,
                    std::size_t length,
                    psd::units units,
                    void* out,
                    const process_options& how)
{
    const std::size_t per_row = in_range(
        "the number of segments",
        std::int64_t(psd::segment_grid{ d_shape.nperseg, d_shape.hop, length }.per_row()),
        1,
        INT32_MAX);
    d_pipeline.restart();
    if (d_medians) {
        d_medians->prepare(rows, per_row);
        units.gain /= median_bias(per_row);
    }
    d_spectra->set_row_length(length);
    d_spectra->set_averages(d_medians ? 1 : per_row);
    d_spectra->set_units(units);
    const auto given = [out](std::size_t /*rows*/) { return std::vector{ out }; };
    stream::array_call(d_pipeline, { samples }, rows * length, given, how).run();
    if (d_medians) {
        d_medians->release();
    }
}

} // namespace gr::gpudsp::welch
