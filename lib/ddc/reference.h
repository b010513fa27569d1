// SPDX-License-Identifier: GPL-3.0-or-later
// The tuner by its definition, in time and in double, for the tests and the benchmark.
#pragma once

#include "common/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

namespace gr::gpudsp::ddc {

/// Frequencies are in cycles a sample.
struct reference_channel {
    long double frequency;
    double bandwidth;
    double transition;

    /// The output at an instant, in samples. `read(first, count)` gives some of the
    /// stream's `length` samples.
    template <typename Read>
    std::complex<double>
    at(long double instant, std::int64_t length, const Read& read) const
    {
        constexpr double beta = 9.3;
        const double reach = beta / (pi * transition);
        const double width = bandwidth + transition;
        const auto first = std::max<std::int64_t>(std::ceil(instant - reach), 0);
        const auto end = std::min<std::int64_t>(std::ceil(instant + reach), length);
        const std::vector<std::complex<double>> samples = read(first, end - first);
        std::complex<double> sum;
        for (std::int64_t n = first; n < end; ++n) {
            const auto time = double(n - instant);
            const double sinc =
                time == 0 ? width : std::sin(pi * width * time) / (pi * time);
            const double inside = std::max(1 - std::pow(time / reach, 2), 0.0);
            const auto turns = double(std::fmod(frequency * n, 1.0L));
            sum += samples[n - first] * std::polar(1.0, -2 * pi * turns) * sinc *
                   std::cyl_bessel_i(0, beta * std::sqrt(inside));
        }
        return sum / std::cyl_bessel_i(0, beta);
    }
};

} // namespace gr::gpudsp::ddc
