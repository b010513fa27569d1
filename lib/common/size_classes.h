// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/factors.h"

#include <cmath>
#include <random>

// The kinds of transform size that take different paths, for the benchmark and the tests.
namespace gr::gpudsp {

struct size_class {
    std::size_t low;
    std::size_t high;
    std::size_t most_factor; ///< 0 for primes

    bool has(std::size_t size) const
    {
        return most_factor > 0
                   ? largest_factor(size, most_factor) <= most_factor
                   : largest_factor(size, std::size_t(std::sqrt(size))) == size;
    }

    /// Each octave is as likely as the next. A seed gives the same sizes everywhere.
    std::size_t draw(std::mt19937_64& random) const
    {
        for (;;) {
            const double place = std::ldexp(double(random()), -64);
            auto size = std::size_t(double(low) *
                                    std::pow(double(high + 1) / double(low), place));
            while (size <= high && !has(size)) {
                ++size;
            }
            if (size <= high) {
                return size;
            }
        }
    }
};

namespace sizes {
constexpr size_class on_chip{ 100, 16384, 13 };
constexpr size_class largest_on_chip{ 12000, 29000, 7 };
constexpr size_class large{ 20000, 1 << 20, 7 };
constexpr size_class prime{ 100, 8191, 0 };
constexpr size_class smooth{ 2, 1 << 24, 7 };
} // namespace sizes

} // namespace gr::gpudsp
