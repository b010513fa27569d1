// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/reducer.h"
#include "common/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace gr::gpudsp::analyzer {
namespace {

GPUDSP_ALSO_FOR("avx2")
finding check_segment(const float* power, const question& asked)
{
    const float* inverse = asked.inverse_limits;
    float excess = 0;
#pragma omp simd reduction(max : excess)
    for (std::size_t bin = asked.limited.first; bin < asked.limited.end; ++bin) {
        excess = greater(power[bin] * inverse[bin], excess);
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t bin = asked.band.first; bin < asked.band.end; ++bin) {
        sum += power[bin];
    }
    bin_range over{};
    if (excess > 1) {
        const auto is_over = [=](unsigned bin) { return power[bin] * inverse[bin] > 1; };
        for (over = asked.limited; !is_over(over.first); ++over.first) {
        }
        for (; !is_over(over.end - 1); --over.end) {
        }
    }
    return { excess, over, float(sum) };
}

GPUDSP_ALSO_FOR("avx2")
void add_spectrum(const float* __restrict power,
                  std::size_t bins,
                  double* __restrict sums)
{
    for (std::size_t bin = 0; bin < bins; ++bin) {
        sums[bin] += power[bin];
    }
}

GPUDSP_ALSO_FOR("avx2")
void add_extremes(const float* __restrict power,
                  std::size_t bins,
                  float* __restrict highest,
                  float* __restrict lowest)
{
    for (std::size_t bin = 0; bin < bins; ++bin) {
        highest[bin] = greater(power[bin], highest[bin]);
        lowest[bin] = lesser(power[bin], lowest[bin]);
    }
}

/// Leaves zeros.
GPUDSP_ALSO_FOR("avx2")
void take_means(double* __restrict sums,
                std::size_t bins,
                double scale,
                float* __restrict means)
{
    for (std::size_t bin = 0; bin < bins; ++bin) {
        means[bin] = float(sums[bin] * scale);
        sums[bin] = 0;
    }
}

class cpu_reducer final : public reducer
{
public:
    explicit cpu_reducer(std::size_t bins)
        : d_bins(bins), d_sums(bins), d_highest(bins), d_lowest(bins, INFINITY)
    {}

private:
    void check(tile in, const question& asked, finding* each) override
    {
        for (std::size_t segment = 0; segment < in.segments; ++segment) {
            each[segment] = check_segment(in.power + segment * d_bins, asked);
        }
    }

    void average(tile in, const grouping& groups) override
    {
        if (groups.done > 0) {
            std::copy_n(groups.carried, d_bins, groups.open);
        } else {
            std::fill_n(groups.open, d_bins, 0);
        }
        float* means = groups.means;
        for (std::size_t segment = 0; segment < in.segments; ++segment) {
            add_spectrum(in.power + segment * d_bins, d_bins, groups.open);
            if ((groups.done + segment + 1) % groups.length == 0) {
                take_means(groups.open, d_bins, 1.0 / groups.length, means);
                means += d_bins;
            }
        }
    }

    void add_to_row(tile in) override
    {
        for (std::size_t segment = 0; segment < in.segments; ++segment) {
            const float* power = in.power + segment * d_bins;
            add_spectrum(power, d_bins, d_sums.data());
            add_extremes(power, d_bins, d_highest.data(), d_lowest.data());
        }
    }

    void end_row(double scale, float* out) override
    {
        take_means(d_sums.data(), d_bins, scale, out);
        std::copy(d_highest.begin(), d_highest.end(), out + d_bins);
        std::copy(d_lowest.begin(), d_lowest.end(), out + 2 * d_bins);
        std::fill(d_highest.begin(), d_highest.end(), 0);
        std::fill(d_lowest.begin(), d_lowest.end(), INFINITY);
    }

    const std::size_t d_bins;
    std::vector<double> d_sums;
    std::vector<float> d_highest;
    std::vector<float> d_lowest;
};

} // namespace

std::unique_ptr<reducer> make_cpu_engine(stream::queue& /*work*/, const tile_shape& shape)
{
    return std::make_unique<cpu_reducer>(shape.bins);
}

} // namespace gr::gpudsp::analyzer
