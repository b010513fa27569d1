// SPDX-License-Identifier: GPL-3.0-or-later
#include "fx/options.h"

#include "common/arguments.h"
#include "psd/options.h"

namespace gr::gpudsp::fx {
namespace {

constexpr std::int64_t most_taps = 32;
/// A block holds several frames of each input, and this is 1 GiB of cf32.
constexpr std::int64_t longest_filter = 1 << 27;

layout checked_layout(const spectrometer_options& given)
{
    layout shape;
    shape.input = given.input;
    shape.nfft = in_range("nfft", given.nfft, 1, psd::largest_nfft);
    const std::int64_t room = longest_filter / given.nfft;
    shape.taps = in_range("taps",
                          given.taps,
                          1,
                          std::min(most_taps, room),
                          room < most_taps ? "taps * nfft may not pass 2^27" : "");
    shape.inputs = in_range("inputs", given.inputs, 1, most_inputs);
    shape.products = given.products;
    shape.shift = given.shift;
    shape.nyquist = given.nyquist;
    if (shape.products == spectrometer_products::stokes && shape.inputs != 2) {
        refuse("inputs", given.inputs, "must be 2 for products='stokes'");
    }
    psd::require_bins_fit("nfft", shape.frames(), shape.bin_bytes());
    return shape;
}

} // namespace

psd::window filter_of(const window_spec& window, const layout& shape)
{
    const std::size_t length = shape.taps * shape.nfft;
    if (const auto* given = std::get_if<std::vector<float>>(&window)) {
        if (given->size() != length) {
            refuse("window",
                   describe(*given),
                   "must have taps * nfft = " + std::to_string(length) + " values");
        }
        return psd::window(*given);
    }
    const psd::window_curve taper = psd::curve_of(window);
    std::vector<float> values(length, 1); // a middle point stays 1
    for (std::size_t n = 0; n < length / 2; ++n) {
        const double angle =
            pi * (double(n) + 0.5 - double(length) / 2) / double(shape.nfft);
        values[n] = values[length - 1 - n] = static_cast<float>(
            taper(double(n) / double(length - 1)) * std::sin(angle) / angle);
    }
    return psd::window(std::move(values));
}

settings::settings(const spectrometer_options& given)
    : shape(checked_layout(given)),
      averages(psd::checked_averages(given.averages, shape.frames())),
      samp_rate(psd::checked_rate(given.samp_rate)),
      filter(filter_of(given.window, shape))
{}

} // namespace gr::gpudsp::fx
