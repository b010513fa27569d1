// SPDX-License-Identifier: GPL-3.0-or-later
#include "psd/window.h"

#include "common/arguments.h"
#include "common/arithmetic.h"

namespace gr::gpudsp::psd {
namespace {

// I0 overflows a double just above this.
constexpr double largest_beta = 700;

std::vector<double> cosine_terms(window_shape shape)
{
    switch (shape) {
    case window_shape::hann:
        return { 0.5, -0.5 };
    case window_shape::hamming:
        return { 0.54, -0.46 };
    case window_shape::blackman:
        return { 0.42, -0.5, 0.08 };
    case window_shape::blackmanharris:
        return { 0.35875, -0.48829, 0.14128, -0.01168 };
    case window_shape::flattop:
        return { 0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368 };
    default:
        return { 1 };
    }
}

/// Samples a curve at the phases n / length.
std::vector<float> periodic(std::size_t length, const window_curve& curve)
{
    std::vector<float> values(length, 1); // a single point stays 1, as in SciPy
    for (std::size_t n = 0; length > 1 && 2 * n <= length; ++n) {
        values[n] = static_cast<float>(curve(double(n) / double(length)));
        values[(length - n) % length] = values[n];
    }
    return values;
}

std::vector<float> values_of(const window_spec& spec, std::size_t length)
{
    const auto* given = std::get_if<std::vector<float>>(&spec);
    if (given == nullptr) {
        return periodic(length, curve_of(spec));
    }
    if (given->size() != length) {
        refuse("window",
               describe(*given),
               "must have nperseg = " + std::to_string(length) + " values");
    }
    return *given;
}

} // namespace

window_curve curve_of(const window_spec& named)
{
    if (const auto* shape = std::get_if<window_shape>(&named)) {
        return [terms = cosine_terms(*shape)](double phase) {
            double value = 0;
            for (std::size_t k = 0; k < terms.size(); ++k) {
                value += terms[k] * std::cos(2 * pi * double(k) * phase);
            }
            return value;
        };
    }
    const double beta = std::get<kaiser>(named).beta;
    if (!(beta >= 0 && beta <= largest_beta)) {
        std::ostringstream value;
        value << "('kaiser', " << beta << ")";
        refuse("window", value.str(), "beta must be from 0 to 700");
    }
    return [beta, peak = std::cyl_bessel_i(0, beta)](double phase) {
        return std::cyl_bessel_i(0, beta * 2 * std::sqrt(phase * (1 - phase))) / peak;
    };
}

window::window(const window_spec& spec, std::size_t length)
    : window(values_of(spec, length))
{}

window::window(std::vector<float> given) : values(std::move(given))
{
    require_finite("window", values);
    for (const double value : values) {
        sum += value;
        sum_of_squares += value * value;
    }
    if (sum == 0) {
        refuse("window", describe(values), "must not sum to zero");
    }
}

} // namespace gr::gpudsp::psd
