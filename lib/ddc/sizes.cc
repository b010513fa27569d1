// SPDX-License-Identifier: GPL-3.0-or-later
#include "ddc/sizes.h"

#include <algorithm>
#include <cmath>

namespace gr::gpudsp::ddc {
namespace {

constexpr std::uint64_t largest_term = 1 << 22;
constexpr std::uint64_t largest_size = 1 << 24;
constexpr std::uint64_t smallest_size = 2048;

/// Short of the promised 50 ms or two filter lengths, to leave time for the work.
double longest_wait(double filter_seconds)
{
    return std::max(0.04, 1.9 * filter_seconds);
}

/// Of a sample. Large transforms leave the caches, which the power stands for, and the
/// inverse ones are fastest for powers of two.
double block_cost(const geometry& cut)
{
    return std::pow(cut.size, 1.15) / cut.hop * (is_power_of_two(cut.bins) ? 1 : 1.1);
}

} // namespace

// A transform is a multiple of the decimation, however short its hop. So that may be up
// to a second of samples, which a hop of some 30 ms can still pay for.
stream::rational_rate nearest_ratio(double samp_rate, double out_rate)
{
    const double wanted = out_rate / samp_rate;
    const double most = std::clamp<double>(samp_rate, 65536, largest_term);
    const bool decimates = wanted < 1;
    stream::rational_rate best{ 1, std::uint64_t(most) };
    double least_miss = HUGE_VAL;
    // A rate such as samp_rate / 3 is exact but for its rounding.
    for (double lesser_term = 1; least_miss > 1e-15 * wanted; ++lesser_term) {
        const double up = decimates ? lesser_term : std::round(lesser_term * wanted);
        const double down = decimates ? std::round(lesser_term / wanted) : lesser_term;
        if (up > largest_term || down > most) {
            break;
        }
        if (const double miss = std::abs(up / down - wanted); miss < least_miss) {
            least_miss = miss;
            best = { std::uint64_t(up), std::uint64_t(down) };
        }
    }
    return best;
}

geometry
choose_geometry(double samp_rate, stream::rational_rate ratio, double filter_seconds)
{
    const int guard = int(std::ceil(filter_seconds * samp_rate / 2));
    const double longest_hop = longest_wait(filter_seconds) * samp_rate - guard;
    const std::uint64_t most =
        largest_size / std::max(ratio.interpolation, ratio.decimation);
    geometry best{};
    for (const std::uint64_t odd : { 1, 3, 5 }) {
        for (std::uint64_t scale = odd; scale <= most; scale *= 2) {
            const std::uint64_t size = scale * ratio.decimation;
            const geometry cut{ int(size),
                                int(scale * ratio.interpolation),
                                int(ratio.interpolation),
                                int(ratio.decimation),
                                int(std::min(double(size) - 2 * guard, longest_hop)),
                                guard };
            const bool is_large_enough = size >= smallest_size ||
                                         size > 2 * guard + longest_hop ||
                                         2 * scale > most;
            if (is_large_enough && 4 * cut.hop >= guard &&
                (best.size == 0 || block_cost(cut) < block_cost(best))) {
                best = cut;
            }
        }
    }
    return best;
}

} // namespace gr::gpudsp::ddc
