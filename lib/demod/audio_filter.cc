// SPDX-License-Identifier: GPL-3.0-or-later
#include "demod/audio_filter.h"

#include "common/arithmetic.h"
#include "common/kaiser.h"

#include <cmath>

namespace gr::gpudsp::demod {
namespace {

std::vector<double> convolved(const std::vector<double>& a, const std::vector<double>& b)
{
    std::vector<double> both(a.size() + b.size() - 1);
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < b.size(); ++j) {
            both[i + j] += a[i] * b[j];
        }
    }
    return both;
}

} // namespace

audio_filter::audio_filter(demodulator_mode mode,
                           double samp_rate,
                           double audio_rate,
                           double deemphasis,
                           double highpass)
{
    const auto between = [samp_rate](double pass, double stop, double attenuation) {
        return edge{ (pass + stop) / 2 / samp_rate,
                     std::abs(stop - pass) / samp_rate,
                     attenuation };
    };
    constexpr double attenuation = 70;
    if (mode == demodulator_mode::usb || mode == demodulator_mode::lsb) {
        d_upper = between(1200, 1500, attenuation);
        d_shift = (mode == demodulator_mode::usb ? 1500 : -1500) / samp_rate;
    } else if (mode == demodulator_mode::wfm && audio_rate > 38e3) {
        d_upper = between(15e3, 19e3, attenuation); // the stereo pilot is at 19 kHz
    } else if (audio_rate < samp_rate) {
        d_upper = between(0.4 * audio_rate, 0.5 * audio_rate, attenuation);
    }
    if (highpass > 0) {
        d_lower = between(highpass, highpass * 2 / 3, 50);
    }
    // With this pole, the gain is the analogue network's for a frequency of sin(pi f) /
    // pi. The discriminator has that same factor, which so cancels above the corner.
    if (const double samples = deemphasis * samp_rate; samples > 0) {
        d_pole = std::pow(2 * samples / (1 + std::sqrt(1 + 4 * samples * samples)), 2);
    }
}

double audio_filter::edge::length() const
{
    return width == 0 ? 1 : 2 * std::ceil(kaiser_cycles(attenuation) / width / 2) + 1;
}

std::vector<double> audio_filter::edge::low_pass() const
{
    return width == 0 ? std::vector{ 1.0 }
                      : kaiser_low_pass(std::size_t(length()), cutoff, attenuation);
}

double audio_filter::deemphasis_length() const
{
    return d_pole == 0 ? 1 : std::ceil(std::log(1e-5) / std::log(d_pole)) + 1;
}

double audio_filter::length() const
{
    return d_upper.length() + d_lower.length() + deemphasis_length() - 2;
}

std::vector<std::complex<double>> audio_filter::taps() const
{
    std::vector<double> shape(std::size_t(deemphasis_length()), 1 - d_pole);
    for (std::size_t n = 1; n < shape.size(); ++n) {
        shape[n] = shape[n - 1] * d_pole;
    }
    if (d_lower.width > 0) {
        std::vector<double> high_pass = d_lower.low_pass();
        for (double& tap : high_pass) {
            tap = -tap;
        }
        high_pass[high_pass.size() / 2] += 1;
        shape = convolved(shape, high_pass);
    }
    const std::vector<double> band = d_upper.low_pass();
    std::vector<double> real;
    std::vector<double> imaginary;
    for (std::size_t n = 0; n < band.size(); ++n) {
        const double angle = 2 * pi * d_shift * (double(n) - (d_upper.length() - 1) / 2);
        real.push_back(band[n] * std::cos(angle));
        imaginary.push_back(band[n] * std::sin(angle));
    }
    real = convolved(real, shape);
    imaginary = convolved(imaginary, shape);
    std::vector<std::complex<double>> all(real.size());
    for (std::size_t n = 0; n < all.size(); ++n) {
        all[n] = { real[n], imaginary[n] };
    }
    return all;
}

} // namespace gr::gpudsp::demod
