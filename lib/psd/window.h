// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/types.h>

#include <functional>

namespace gr::gpudsp::psd {

/// A window's value at each phase from 0 to 1. It is symmetric about 1/2.
using window_curve = std::function<double(double phase)>;

/// For a window that is not given as values. Throws std::invalid_argument for a bad one.
window_curve curve_of(const window_spec& named);

/// A window's values, with the two sums that scaling needs.
struct window {
    std::vector<float> values;
    double sum = 0;
    double sum_of_squares = 0;

    window() = default;
    /// These throw std::invalid_argument if they get no usable window.
    window(const window_spec& spec, std::size_t length);
    explicit window(std::vector<float> given);

    /// The noise bandwidth at a sample rate of 1.
    double bandwidth() const { return sum_of_squares / (sum * sum); }
};

} // namespace gr::gpudsp::psd
