// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/portable.h"

// What is summed for one bin of one frame. Each kind takes the bins `x` of a set of
// inputs, which have members `re` and `im`, and adds to its planes' totals.
namespace gr::gpudsp::fx {

template <typename Point>
GPUDSP_INLINE float add_real_product(float total, Point x, Point y)
{
    return total + x.re * y.re + x.im * y.im;
}

/// That of the conjugate of `x` and `y`.
template <typename Point>
GPUDSP_INLINE float add_imaginary_product(float total, Point x, Point y)
{
    return total + x.re * y.im - x.im * y.re;
}

struct power_products {
    static constexpr int inputs = 1;
    static constexpr int planes = 1;

    template <typename Point>
    GPUDSP_INLINE static void add(float* totals, const Point* x)
    {
        totals[0] = add_real_product(totals[0], x[0], x[0]);
    }
};

/// Q is summed as such. As a difference of two sums it would have I's rounding error.
struct stokes_products {
    static constexpr int inputs = 2;
    static constexpr int planes = 4;

    template <typename Point>
    GPUDSP_INLINE static void add(float* totals, const Point* x)
    {
        const float first = add_real_product(0, x[0], x[0]);
        const float second = add_real_product(0, x[1], x[1]);
        totals[0] += first + second;
        totals[1] += first - second;
        totals[2] += 2 * add_real_product(0, x[0], x[1]);
        totals[3] += 2 * add_imaginary_product(0, x[0], x[1]);
    }
};

template <int Inputs>
struct cross_products {
    static constexpr int inputs = Inputs;
    static constexpr int planes = Inputs * (Inputs + 1);

    template <typename Point>
    GPUDSP_INLINE static void add(float* totals, const Point* x)
    {
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < Inputs; ++i) {
            GPUDSP_FULLY_UNROLL
            for (int j = i; j < Inputs; ++j, totals += 2) {
                totals[0] = add_real_product(totals[0], x[i], x[j]);
                totals[1] = i == j ? 0 : add_imaginary_product(totals[1], x[i], x[j]);
            }
        }
    }
};

} // namespace gr::gpudsp::fx
