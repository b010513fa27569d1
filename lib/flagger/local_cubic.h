// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/values.h"

namespace gr::gpudsp::flagger {

/// The cubic through some values by least squares, with Tukey's biweight on how far each
/// lies from an earlier `curve`, in units of `scale`.
template <typename Real>
GPUDSP_INLINE values_of<Real>
refined_cubic(const values_of<Real>& given, const values_of<Real>& curve, Real scale)
{
    constexpr int terms = 4;
    constexpr float ridge = 1e-3F; // so that a few values still have one solution
    const auto place = [](int i) { return float(2 * i) / (group - 1) - 1; };
    Real moments[2 * terms - 1] = {};
    Real solution[terms] = {};
    const Real per_scale = 1 / scale;
    GPUDSP_FULLY_UNROLL
    for (int i = 0; i < group; ++i) {
        const Real off = (given(i) - curve(i)) * per_scale;
        const Real root = greater(1 - off * off, Real{});
        const Real weight = root * root;
        const Real weighted = weight * known_or(given(i), Real{});
        float power = 1;
        GPUDSP_FULLY_UNROLL
        for (int k = 0; k < 2 * terms - 1; ++k) {
            moments[k] += weight * power;
            if (k < terms) {
                solution[k] += weighted * power;
            }
            power *= place(i);
        }
    }

    Real normal[terms][terms];
    GPUDSP_FULLY_UNROLL
    for (int n = 0; n < terms * terms; ++n) {
        const int row = n / terms;
        normal[row][n % terms] =
            moments[row + n % terms] + (row == n % terms ? ridge : 0);
    }
    // Gauss and Jordan's elimination, which needs no pivoting on such a matrix.
    GPUDSP_FULLY_UNROLL
    for (int pivot = 0; pivot < terms; ++pivot) {
        const Real inverse = 1 / normal[pivot][pivot];
        GPUDSP_FULLY_UNROLL
        for (int row = 0; row < terms; ++row) {
            const Real factor = normal[row][pivot] * inverse;
            if (row != pivot) {
                GPUDSP_FULLY_UNROLL
                for (int k = pivot + 1; k < terms; ++k) {
                    normal[row][k] -= factor * normal[pivot][k];
                }
                solution[row] -= factor * solution[pivot];
            }
        }
    }
    GPUDSP_FULLY_UNROLL
    for (int k = 0; k < terms; ++k) {
        solution[k] /= normal[k][k];
    }
    return values_of<Real>([&](int i) {
        const float x = place(i);
        return solution[0] + x * (solution[1] + x * (solution[2] + x * solution[3]));
    });
}

/// The cubic that most of the values lie on. It starts from a line of medians, so it
/// keeps to one side of a step, and passes under a carrier of up to 7 channels.
template <typename Real>
GPUDSP_INLINE values_of<Real> local_cubic(const values_of<Real>& given, Real noise)
{
    const values_of<Real> line = given.line();
    const values_of<Real> left = given - line;
    values_of<Real> curve([](int /*i*/) { return Real{}; });
    GPUDSP_UNROLL(1)
    for (int round = 0; round < 3; ++round) {
        curve =
            refined_cubic(left, curve, 3 * greater((left - curve).usual_step(2), noise));
    }
    return values_of<Real>([&](int i) { return line(i) + curve(i); });
}

} // namespace gr::gpudsp::flagger
