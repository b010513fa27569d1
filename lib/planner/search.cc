// SPDX-License-Identifier: GPL-3.0-or-later
#include "planner/search.h"

#include "planner/cost.h"
#include "planner/powers_of_two.h"

#include <algorithm>

namespace gr::gpudsp::planner {
namespace {

/// The most that every card takes, both in a block and on a multiprocessor.
constexpr int most_threads = 1024;
constexpr int most_rounds = 4;

/// Adds each way to fill a shape's stages from `stage` up to `stages` with radices.
void add_factorings(
    std::vector<fft_shape>& all, fft_shape shape, int stage, int stages, int left)
{
    for (int radix = 2; radix <= std::min(left, fft_shape::largest_radix); ++radix) {
        shape.radices[stage] = radix;
        if (stage + 1 == stages && radix == left) {
            all.push_back(shape);
        } else if (stage + 1 < stages && left % radix == 0) {
            add_factorings(all, shape, stage + 1, stages, left / radix);
        }
    }
}

/// Those that leave no thread idle in some stage, in order.
std::vector<int> team_sizes(const fft_shape& shape)
{
    std::vector<int> sizes;
    for (int stage = 0; stage < shape.stages(); ++stage) {
        for (int rounds = 1; rounds <= most_rounds; ++rounds) {
            sizes.push_back(divide_up(shape.butterflies(stage), rounds));
        }
    }
    std::sort(sizes.begin(), sizes.end());
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    return sizes;
}

class shape_search
{
public:
    shape_search(const search& asked, int size) : d_asked(asked), d_size(size) {}

    const choice& best() const { return d_best; }

    void try_shape(const fft_shape& shape)
    {
        const transform fft{ d_size, d_asked.wanted.point_bytes, shape };
        if (shape.block_threads() > most_threads ||
            fft.shared_bytes() > d_asked.shared_bytes) {
            return;
        }
        if (const double cost = cost_of(fft, d_asked.wanted, d_asked.shared_bytes);
            cost < d_best.cost) {
            d_best = { fft, cost };
        }
    }

    void try_teams(fft_shape shape)
    {
        const use kind = d_asked.wanted.kind;
        shape.kind = kind == use::columns ? layout::columns : layout::rows;
        for (const int threads : team_sizes(shape)) {
            shape.threads = threads;
            if (kind == use::columns) {
                const int usual = tile_columns(shape.size(), threads);
                try_blocks(shape, usual);
                try_blocks(shape, std::max(usual / 2, 4));
            } else if (kind == use::tile) {
                // The channelizer's own blocks: 256 threads with 128 registers.
                shape.teams = std::max(256 / threads, 1);
                shape.blocks =
                    std::max(512 / round_up(shape.block_threads(), warp_threads), 1);
                try_shape(shape);
            } else {
                for (int block = 96, teams = 0; block <= 192; block += warp_threads) {
                    if (teams < std::max(block / threads, 1)) {
                        teams = std::max(block / threads, 1);
                        try_blocks(shape, teams);
                    }
                }
            }
        }
    }

    void try_in_place(fft_shape shape)
    {
        shape.kind = layout::in_place;
        std::vector<int> sizes = team_sizes(shape);
        sizes.insert(sizes.end(), { 256, 384, 512 });
        for (const int threads : sizes) {
            shape.threads = threads;
            // Each thread must have a first butterfly, as it also prefetches there.
            if (threads >= 128 && threads <= shape.butterflies(0)) {
                try_blocks(shape, 1);
            }
        }
    }

private:
    /// For each share of the registers, the most blocks that leave it.
    void try_blocks(fft_shape shape, int teams)
    {
        shape.teams = teams;
        const std::size_t bytes =
            transform{ d_size, d_asked.wanted.point_bytes, shape }.shared_bytes();
        const int threads = round_up(shape.block_threads(), warp_threads);
        int registers = 0;
        for (shape.blocks =
                 std::min<int>(most_threads / threads, int(d_asked.shared_bytes / bytes));
             shape.blocks > 0;
             --shape.blocks) {
            if (registers_allowed(shape) > registers) {
                registers = registers_allowed(shape);
                try_shape(shape);
            }
        }
    }

    const search& d_asked;
    int d_size;
    choice d_best;
};

} // namespace

choice search::cheapest(int size, int length) const
{
    constexpr int smallest_in_place = 3000;
    constexpr std::size_t few_factorings = 300;
    shape_search shapes(*this, size);
    if (length >
        most_points(
            { wanted.kind, wanted.point_bytes, size == length ? wanted.kept : 0 })) {
        return {};
    }
    if (is_power_of_two(size)) {
        const fft_shape shape = power_of_two_shape(size, wanted);
        if (shape.stages() >= fewest_stages) {
            shapes.try_shape(shape);
        }
        return shapes.best();
    }
    const bool in_place =
        thorough && wanted.kind != use::tile && length >= smallest_in_place;
    for (int stages = fewest_stages; stages <= fft_shape::most_stages; ++stages) {
        const bool is_spare = shapes.best().exists();
        std::vector<fft_shape> factorings;
        add_factorings(factorings, {}, 0, stages, length);
        // One stage more than the fewest can pay for a size that leaves little choice.
        if (is_spare && factorings.size() > few_factorings) {
            break;
        }
        for (const fft_shape& shape : factorings) {
            shapes.try_teams(shape);
            if (in_place) {
                shapes.try_in_place(shape);
            }
        }
        if (is_spare || (shapes.best().exists() && !thorough)) {
            break;
        }
    }
    return shapes.best();
}

} // namespace gr::gpudsp::planner
