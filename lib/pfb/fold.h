// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::gpudsp::pfb {

/// All lengths are even, and count real numbers.
struct fold_shape {
    static constexpr unsigned most_rows = 4;

    unsigned count; ///< a row's products
    unsigned width; ///< its sums
    unsigned rows;  ///< 1 or most_rows
    unsigned step;  ///< from one row's samples to the next

    /// From one row's sums to the next, which leaves room to work in.
    unsigned pitch() const;
};

/// Sets a row's sums[i] to the sum of samples[n] * taps[n] over n = i, i + width and so
/// on.
void fold(const fold_shape& shape, float* sums, const float* samples, const float* taps);
void fold(const fold_shape& shape,
          double* sums,
          const double* samples,
          const double* taps);

} // namespace gr::gpudsp::pfb
