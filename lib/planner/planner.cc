// SPDX-License-Identifier: GPL-3.0-or-later
#include "planner/planner.h"

#include "common/factors.h"
#include "planner/search.h"

#include <algorithm>

namespace gr::gpudsp::planner {
namespace {

bool has_butterflies(std::size_t size)
{
    return largest_factor(size, fft_shape::largest_radix) <= fft_shape::largest_radix;
}

/// A few divisors from `low` to `high`, the nearest to `ideal` first. Of a power of two
/// only that, as all have shapes that are as good.
std::vector<int> divisors_near(
    std::size_t size, double ideal, std::size_t low, std::size_t high, std::size_t count)
{
    std::vector<int> found;
    for (std::size_t divisor = low; divisor <= high; ++divisor) {
        if (size % divisor == 0) {
            found.push_back(int(divisor));
        }
    }
    count = is_power_of_two(size) ? 1 : count;
    std::stable_sort(found.begin(), found.end(), [ideal](int a, int b) {
        return std::max(a / ideal, ideal / a) < std::max(b / ideal, ideal / b);
    });
    found.resize(std::min(found.size(), count));
    return found;
}

/// Bluestein's method takes any length from twice the size up.
choice cheapest_chirp(int size, const search& shapes)
{
    constexpr int lengths_to_try = 12;
    constexpr int largest = 12288; // beyond it, spills make cuFFT as fast
    choice best;
    for (int length = 2 * size - 1, tried = 0; size <= largest && tried < lengths_to_try;
         ++length) {
        if (largest_factor(length, 7) <= 7) {
            const choice next = shapes.cheapest(size, length);
            best = next.cost < best.cost ? next : best;
            ++tried;
        }
    }
    return best;
}

struct passes {
    std::vector<transform> ffts;
    double cost = HUGE_VAL;
};

passes
cheapest_passes(std::size_t size, int count, bool is_first, std::size_t shared_bytes)
{
    const search shapes{ for_columns, shared_bytes, false, is_first ? 2 : 1 };
    passes best;
    const std::size_t fewest =
        count == 1 ? std::max<std::size_t>(size, shortest_pass) : shortest_pass;
    const std::size_t most =
        std::min<std::size_t>(count == 1 ? size : size / shortest_pass, longest_column);
    // The first pass has more to do, so it is the shorter where two cannot be equal.
    const double ideal = 0.99 * std::pow(double(size), 1.0 / count);
    for (const int length :
         divisors_near(size, ideal, fewest, most, count == 2 && is_first ? 8 : 3)) {
        const choice first = shapes.cheapest(length);
        passes all = count == 1
                         ? passes{ {}, 0 }
                         : cheapest_passes(size / length, count - 1, false, shared_bytes);
        all.ffts.insert(all.ffts.begin(), first.fft);
        all.cost += first.cost;
        best = all.cost < best.cost ? all : best;
    }
    return best;
}

/// The cheapest split whose first part is one of `firsts`.
std::optional<split> cheapest_split(std::size_t size,
                                    const std::vector<int>& firsts,
                                    const search& first,
                                    const search& second)
{
    std::optional<split> best;
    double least = HUGE_VAL;
    for (const int length : firsts) {
        const choice a = first.cheapest(length);
        const choice b = second.cheapest(int(size / length));
        if (a.cost + b.cost < least) {
            least = a.cost + b.cost;
            best = { a.fft, b.fft };
        }
    }
    return best;
}

} // namespace

std::optional<transform>
plan(std::size_t size, const demand& wanted, std::size_t shared_bytes)
{
    if (size < 2 || size > std::size_t(most_points(wanted))) {
        return std::nullopt;
    }
    const choice best = has_butterflies(size)
                            ? search{ wanted, shared_bytes, true }.cheapest(int(size))
                            : cheapest_chirp(int(size), { wanted, shared_bytes });
    return best.exists() ? std::optional(best.fft) : std::nullopt;
}

std::vector<transform> plan_passes(std::size_t size, std::size_t shared_bytes)
{
    if (!has_butterflies(size)) {
        return {};
    }
    const passes two = cheapest_passes(size, 2, true, shared_bytes);
    const passes three = cheapest_passes(size, 3, true, shared_bytes);
    return two.cost <= three.cost ? two.ffts : three.ffts;
}

std::optional<transform> plan_one_pass(std::size_t size, std::size_t shared_bytes)
{
    const passes one = cheapest_passes(size, 1, true, shared_bytes);
    return one.ffts.empty() ? std::nullopt : std::optional(one.ffts[0]);
}

std::optional<split>
plan_columns_and_rows(std::size_t size, const demand& rows, std::size_t shared_bytes)
{
    constexpr double best_column =
        256; // longer ones crowd the chip, and shorter ones leave long rows
    const double ideal = std::min(best_column, double(size) / shortest_row);
    const std::size_t fewest =
        std::max<std::size_t>(divide_up<std::size_t>(size, longest_row), 2);
    const std::size_t most = std::min<std::size_t>(size / shortest_row, longest_column);
    return cheapest_split(size,
                          divisors_near(size, ideal, fewest, most, 8),
                          { for_columns, shared_bytes },
                          { rows, shared_bytes });
}

std::optional<split> plan_tile_and_columns(std::size_t size, std::size_t shared_bytes)
{
    const std::size_t most =
        std::min<std::size_t>(tile_part * 5 / 4, size / shortest_pass);
    const std::size_t fewest = is_power_of_two(size) ? tile_part : tile_part / 3;
    return cheapest_split(size,
                          divisors_near(size, tile_part, fewest, most, 2),
                          { for_tile, shared_bytes, false, 2 },
                          { for_columns, shared_bytes });
}

std::optional<transform> plan_padded(std::size_t size,
                                     std::size_t points,
                                     const demand& rows,
                                     std::size_t shared_bytes)
{
    const std::size_t fewest = std::max<std::size_t>(points, shortest_row);
    choice best;
    for (const int length : divisors_near(
             size, 1, fewest, std::min<std::size_t>(size / 2, longest_row), 4)) {
        const choice next = search{ rows, shared_bytes }.cheapest(length);
        best = next.cost < best.cost ? next : best;
    }
    return best.exists() ? std::optional(best.fft) : std::nullopt;
}

} // namespace gr::gpudsp::planner
