// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/fast_sizes.h"

#include "common/arguments.h"
#include "common/factors.h"

#include <gr-gpudsp/fft.h>

namespace gr::gpudsp {
namespace {

/// Sizes with a larger prime factor measured several times slower; see
/// docs/performance.md.
constexpr std::size_t largest_tolerable_factor = 31;

bool is_slow(std::size_t size)
{
    return largest_factor(size, largest_tolerable_factor) > largest_tolerable_factor;
}

} // namespace

std::int64_t next_fast_size(std::int64_t n)
{
    in_range("n", n, 1, std::int64_t(1) << 59);
    std::int64_t best = 2 * n;
    for (std::int64_t sevens = 1; sevens < best; sevens *= 7) {
        for (std::int64_t fives = sevens; fives < best; fives *= 5) {
            for (std::int64_t threes = fives; threes < best; threes *= 3) {
                std::int64_t size = threes;
                while (size < n) {
                    size *= 2;
                }
                best = std::min(best, size);
            }
        }
    }
    return best;
}

double transform_cost(std::size_t size)
{
    // A slow size takes two transforms of up to four times its length.
    return (is_slow(size) ? 40 : 5) * double(size) * std::log2(double(size) + 1);
}

void warn_of_slow_sizes(gr::logger& log,
                        const std::vector<std::pair<std::string, std::size_t>>& sizes)
{
    std::string line;
    for (const auto& [name, size] : sizes) {
        if (is_slow(size)) {
            line += (line.empty() ? "" : "; ") + name + "=" + std::to_string(size) +
                    " is slow, as it has a large prime factor: the next fast size is " +
                    std::to_string(next_fast_size(static_cast<std::int64_t>(size)));
        }
    }
    if (!line.empty()) {
        log.warn("{:s}", line);
    }
}

} // namespace gr::gpudsp
