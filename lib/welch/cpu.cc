// SPDX-License-Identifier: GPL-3.0-or-later
// Medians on the CPU, by a search over the bits of the result as on a GPU. Neighbouring
// bins share vector instructions, which makes that several times faster than
// partitioning.

#include "common/arithmetic.h"
#include "common/portable.h"
#include "welch/median.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace gr::gpudsp::welch {
namespace {

constexpr std::size_t lanes = 16; // a cache line of bins
using float_bits = std::array<std::int32_t, lanes>;

GPUDSP_ALSO_FOR("avx2")
float_bits count_below(const std::vector<float_bits>& spectra, float_bits bounds)
{
    float_bits counts{};
    for (const float_bits& values : spectra) {
        GPUDSP_VECTOR_LOOP
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            counts[lane] += std::int32_t(values[lane] < bounds[lane]);
        }
    }
    return counts;
}

/// The largest numbers with at most `rank` values below them.
float_bits of_rank(const std::vector<float_bits>& spectra, std::int32_t rank)
{
    float_bits found{};
    for (std::int32_t bit = 1 << 30; bit > 0; bit /= 2) {
        for (std::int32_t& number : found) {
            number += bit;
        }
        const float_bits below = count_below(spectra, found);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            found[lane] -= below[lane] > rank ? bit : 0;
        }
    }
    return found;
}

GPUDSP_ALSO_FOR("avx2")
std::array<float, lanes> medians_of(const std::vector<float_bits>& spectra)
{
    constexpr std::int32_t infinity = 0x7f800000;
    const auto count = std::int32_t(spectra.size());
    const float_bits lower = of_rank(spectra, (count - 1) / 2);
    float_bits reached{};
    float_bits invalid{};
    float_bits next;
    next.fill(infinity);
    for (const float_bits& values : spectra) {
        GPUDSP_VECTOR_LOOP
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const std::int32_t value = values[lane];
            reached[lane] += std::int32_t(value <= lower[lane]);
            invalid[lane] += std::int32_t((value & INT32_MAX) > infinity);
            next[lane] = std::min(next[lane], value > lower[lane] ? value : infinity);
        }
    }
    std::array<float, lanes> medians;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const std::int32_t upper = reached[lane] > count / 2 ? lower[lane] : next[lane];
        medians[lane] = invalid[lane] > 0 ? NAN
                                          : same_bits<float>(lower[lane]) / 2 +
                                                same_bits<float>(upper) / 2;
    }
    return medians;
}

class cpu_engine final : public median_engine
{
public:
    cpu_engine(stream::queue& work, const layout& shape, stream::engine& spectra)
        : median_engine(work, shape, spectra)
    {}

private:
    void select(const float* power,
                std::size_t rows,
                std::size_t per_row,
                float* medians) override
    {
        std::vector<float_bits> spectra(per_row);
        for (; rows > 0; --rows, power += per_row * d_bins) {
            for (std::size_t first = 0; first < d_bins; first += lanes) {
                const std::size_t width = std::min(lanes, d_bins - first);
                for (std::size_t s = 0; s < per_row; ++s) {
                    std::memcpy(
                        &spectra[s], power + s * d_bins + first, width * sizeof(float));
                }
                medians = std::copy_n(medians_of(spectra).begin(), width, medians);
            }
        }
    }
};

} // namespace

std::unique_ptr<median_engine>
make_cpu_engine(stream::queue& work, const layout& shape, stream::engine* spectra)
{
    return std::make_unique<cpu_engine>(work, shape, *spectra);
}

} // namespace gr::gpudsp::welch
