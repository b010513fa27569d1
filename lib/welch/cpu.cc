// SPDX-License-Identifier: GPL-3.0-or-later
// Medians on the CPU: a cache line's worth of bins is gathered, and each is partitioned.

#include "welch/median.h"

#include <algorithm>
#include <cmath>

namespace gr::gpudsp::welch {
namespace {

constexpr std::size_t gathered_bins = 16;

float median_of(float* first, float* end)
{
    if (std::any_of(first, end, [](float value) { return std::isnan(value); })) {
        return NAN;
    }
    float* middle = first + (end - first) / 2;
    std::nth_element(first, middle, end);
    return (end - first) % 2 == 1 ? *middle
                                  : *middle / 2 + *std::max_element(first, middle) / 2;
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
        std::vector<float> columns(std::min(gathered_bins, d_bins) * per_row);
        for (; rows > 0; --rows, power += per_row * d_bins) {
            for (std::size_t first = 0; first < d_bins; first += gathered_bins) {
                const std::size_t width = std::min(gathered_bins, d_bins - first);
                for (std::size_t s = 0; s < per_row; ++s) {
                    for (std::size_t bin = 0; bin < width; ++bin) {
                        columns[bin * per_row + s] = power[s * d_bins + first + bin];
                    }
                }
                for (std::size_t bin = 0; bin < width; ++bin) {
                    float* column = &columns[bin * per_row];
                    *medians++ = median_of(column, column + per_row);
                }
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
