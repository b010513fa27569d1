// SPDX-License-Identifier: GPL-3.0-or-later
#include "pfb/prototype.h"

#include "common/arguments.h"
#include "common/kaiser.h"

#include <gr-gpudsp/channelizer.h>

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
    return kaiser_low_pass(length, 0.5 / double(channels), attenuation);
}

} // namespace gr::gpudsp
