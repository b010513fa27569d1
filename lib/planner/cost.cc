// SPDX-License-Identifier: GPL-3.0-or-later
#include "planner/cost.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::gpudsp::planner {
namespace {

constexpr int schedulers = 4; // of a multiprocessor, each with its own registers

/// The instructions in dft.cuh's transform.
constexpr int instructions_of(int radix)
{
    int prime = 2;
    while (radix % prime != 0) {
        ++prime;
    }
    int power = prime;
    while (radix % (power * prime) == 0) {
        power *= prime;
    }
    if (prime == radix) {
        return radix == 2 ? 4 : radix / 2 * (radix / 2 * 4 + 10);
    }
    const int height = power < radix ? power : radix > 4 && prime == 2 ? 4 : prime;
    const int width = radix / height;
    const int twiddles = power < radix || radix == 4 ? 0 : 3 * (height - 1) * (width - 1);
    return instructions_of(height) * width + instructions_of(width) * height + twiddles;
}

constexpr auto instructions = [] {
    std::array<int, fft_shape::largest_radix + 1> table{};
    for (int radix = 2; radix <= fft_shape::largest_radix; ++radix) {
        table.at(radix) = instructions_of(radix);
    }
    return table;
}();

int warps_of(const fft_shape& shape)
{
    return divide_up(shape.block_threads(), warp_threads);
}

/// The share of accesses that span the end of a run of this length, and so take twice.
double conflicts_in(int run) { return std::min(1.0, double(banks) / run); }

double bank_conflicts(const fft_shape& shape, int stage)
{
    const bool last = stage + 1 == shape.stages();
    if (shape.kind == layout::in_place) {
        const int run = shape.radices[0];
        return stage == 0 || run % banks == 0 ? 0 : conflicts_in(run) * (last ? 1 : 2);
    }
    if (last || shape.kind == layout::columns) {
        return 0;
    }
    const int done = shape.done(stage);
    const int length = shape.done(stage + 1);
    const int spacing = shape.spacing(stage);
    const bool aligned =
        length % banks == 0 && (shape.threads % banks == 0 || shape.threads < banks);
    return (stage > 0 && (spacing - done) % banks != 0 ? conflicts_in(done) : 0) +
           (spacing != length && !aligned ? conflicts_in(length) : 0);
}

/// In instructions for each point, idle threads' included.
double work_of(const fft_shape& shape, const demand& wanted)
{
    constexpr double twiddle = 6;
    constexpr double move = 5;
    constexpr double conflict = 5;
    const double barrier = wanted.kind == use::sums ? 14 : 20;
    const int size = shape.size();
    double work = 0;
    for (int stage = 0; stage < shape.stages(); ++stage) {
        const int radix = shape.radices[stage];
        double warps = double(shape.rounds(stage) * warps_of(shape)) / shape.teams;
        if (shape.kind == layout::in_place) { // idle warps only wait
            warps = (warps + divide_up(size / radix, warp_threads)) / 2;
        }
        const double each =
            instructions.at(radix) + radix * (move + (stage > 0 ? twiddle : 0));
        work += warps * warp_threads * each / size + barrier +
                conflict * bank_conflicts(shape, stage);
    }
    // A small team reads device memory in short pieces, and a lone thread in single
    // points.
    if (shape.kind == layout::rows && shape.threads > 1) {
        work += 120.0 / shape.threads;
    } else if (shape.kind == layout::rows &&
               (wanted.kind != use::tile || shape.stages() > 1)) {
        work += 4.0 * size;
    }
    return work;
}

bool fills_chip(const transform& fft) { return fft.size > 16384; }

struct register_use {
    int points;
    int all;
};

register_use registers_of(const transform& fft, const demand& wanted)
{
    const fft_shape& shape = fft.shape;
    const bool in_place = shape.kind == layout::in_place;
    const int last = shape.stages() - 1;
    int points = 0;
    int addresses = 0;
    for (int stage = 0; stage <= last; ++stage) {
        points = std::max(points, in_place ? shape.radices[stage] : shape.points(stage));
        addresses += in_place && stage < last ? 0 : 2 * shape.rounds(stage);
    }
    const int words = fft.point_bytes / 4;
    const int held = points * words;
    if (fft.is_chirped()) { // the response is under way beside the points
        const int bins = shape.points(0) / 2 + 1;
        return { held, held * 3 / 2 + bins * wanted.kept + addresses + 8 * words };
    }
    if (wanted.kind == use::sums) {
        return { held, held + shape.points(last) * wanted.kept + addresses + 32 };
    }
    if (wanted.kind != use::vectors) {
        return { held, held + 13 * words };
    }
    // So is the window, unless the vector fills the chip and is loaded in one round. Each
    // round has addresses of its own for samples, window and output.
    const int first = in_place ? shape.radices[0] : shape.points(0);
    const bool in_turn = fills_chip(fft) && first == shape.radices[0];
    const int loading = in_turn ? 0 : first * words * 3 / 2 + 9 * words;
    const int pointers = 6 * (shape.rounds(0) - 1) + 2 * (shape.rounds(last) - 1);
    return { held,
             std::max(held + (in_place ? 7 * words : 13 * words + pointers), loading) };
}

/// How much longer it takes because warps wait, for memory or for each other.
double stalls_of(const transform& fft, const demand& wanted, std::size_t shared_bytes)
{
    const fft_shape& shape = fft.shape;
    const double warps = warps_of(shape) * shape.blocks;
    const bool in_place = shape.kind == layout::in_place;
    const double serial_loads =
        in_place ? (wanted.kind == use::sums ? 0.06 : 0.3) * (shape.rounds(0) - 1) : 0;
    // Shared memory and the L1 cache are one store, and loads land in the cache.
    const double crowded =
        7 * shape.blocks * fft.trade_bytes() > 6 * shared_bytes ? 0.25 : 0;
    switch (wanted.kind) {
    case use::sums:
        return 1 + 2 / warps + 0.48 / shape.blocks + serial_loads + crowded;
    case use::vectors:
        return 1 + 5 / warps + 0.75 / shape.blocks + serial_loads + crowded +
               (in_place && !fills_chip(fft) ? 0.3 : 0);
    case use::columns:
        return (1 + 2 / warps + 0.07 / shape.blocks + crowded / 4) *
               (1 + 1.3 / shape.teams);
    default: // a tile has many rows, and each trade of a round stops them all
        return std::pow(double(fft.pitch()) / shape.size(), 2) * (1 + 0.3 / shape.teams);
    }
}

} // namespace

int registers_allowed(const fft_shape& shape)
{
    constexpr int of_a_scheduler = 16384;
    constexpr int step = 8;
    const int warps = divide_up(warps_of(shape) * shape.blocks, schedulers);
    return std::min(255, of_a_scheduler / warps / warp_threads / step * step);
}

double cost_of(const transform& fft, const demand& wanted, std::size_t shared_bytes)
{
    constexpr double for_each_spill = 0.02;
    constexpr double pass_over_memory =
        600; // a pass is mostly that, whatever it computes
    const register_use needed = registers_of(fft, wanted);
    const int allowed = registers_allowed(fft.shape);
    if (needed.points + 8 > allowed) {
        return HUGE_VAL;
    }
    const double work = work_of(fft.shape, wanted) *
                        (1 + for_each_spill * std::max(needed.all - allowed, 0)) *
                        (fft.is_chirped() ? 2.0 * fft.shape.size() / fft.size : 1);
    const double spills = 1 + for_each_spill / 2 * std::max(needed.all - allowed, 0);
    return (wanted.kind == use::columns ? pass_over_memory * spills + work : work) *
           stalls_of(fft, wanted, shared_bytes);
}

} // namespace gr::gpudsp::planner
