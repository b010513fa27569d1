// SPDX-License-Identifier: GPL-3.0-or-later
#include "pfb/prototype.h"

#include "common/arguments.h"
#include "common/arithmetic.h"

#include <gr-gpudsp/channelizer.h>

#include <numeric>

namespace gr::gpudsp {
namespace pfb {

prototype::prototype(const filter_taps& taps, bool double_precision)
{
    std::visit(
        [&](const auto& values) {
            if (values.empty() || values.size() > most_taps) {
                refuse("taps", describe(values), "must have from 1 to 2^26 values");
            }
            require_finite("taps", values);
            if (!double_precision) {
                require_finite(
                    "taps",
                    std::vector<std::complex<float>>(values.begin(), values.end()));
            }
            for (const auto& value : values) {
                real.push_back(std::real(value));
                imaginary.push_back(std::imag(value));
            }
        },
        taps);
    if (std::count(imaginary.begin(), imaginary.end(), 0.0) == std::ptrdiff_t(length())) {
        imaginary = std::vector<double>();
    }
}

filter_taps prototype::taps() const
{
    if (!is_complex()) {
        return real;
    }
    std::vector<std::complex<double>> values(length());
    for (std::size_t n = 0; n < length(); ++n) {
        values[n] = { real[n], imaginary[n] };
    }
    return values;
}

} // namespace pfb

namespace {

/// Kaiser's empirical formula.
double kaiser_beta(double attenuation)
{
    if (attenuation > 50) {
        return 0.1102 * (attenuation - 8.7);
    }
    const double excess = std::max(attenuation - 21, 0.0);
    return 0.5842 * std::pow(excess, 0.4) + 0.07886 * excess;
}

} // namespace

std::vector<double>
channelizer_taps(std::int64_t channels, std::int64_t taps_per_channel, double attenuation)
{
    std::size_t length = in_range("channels", channels, 2, pfb::most_channels);
    length *= in_range("taps_per_channel",
                       taps_per_channel,
                       1,
                       pfb::most_taps / channels,
                       "2^26 taps in all");
    if (!(attenuation > 0 && attenuation <= 300)) {
        refuse("attenuation", attenuation, "must be above 0 and at most 300 dB");
    }
    const double beta = kaiser_beta(attenuation);
    const double middle = double(length - 1) / 2;
    std::vector<double> taps(length);
    for (std::size_t n = 0; 2 * n < length; ++n) {
        const double offset = middle - double(n);
        const double angle = pi * offset / double(channels);
        taps[n] = taps[length - 1 - n] =
            (offset == 0 ? 1 : std::sin(angle) / angle) *
            std::cyl_bessel_i(0, beta * std::sqrt(1 - std::pow(offset / middle, 2)));
    }
    const double gain = std::accumulate(taps.begin(), taps.end(), 0.0);
    for (double& tap : taps) {
        tap /= gain;
    }
    return taps;
}

} // namespace gr::gpudsp
