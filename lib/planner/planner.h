// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "planner/demand.h"
#include "planner/transform.h"

#include <optional>

// Chooses how a size is transformed. `shared_bytes` is the most that the card gives a
// thread block. Each function returns nothing where cuFFT must serve.
namespace gr::gpudsp::planner {

/// One transform on chip.
std::optional<transform>
plan(std::size_t size, const demand& wanted, std::size_t shared_bytes);

/// Two or three passes over the columns of a vector. The first has several stages.
std::vector<transform> plan_passes(std::size_t size, std::size_t shared_bytes);

/// One such pass alone, with several stages.
std::optional<transform> plan_one_pass(std::size_t size, std::size_t shared_bytes);

/// Two transforms whose sizes multiply to a large one.
struct split {
    transform first;
    transform second;
};

/// Columns, and then rows that are used as `rows` says.
std::optional<split>
plan_columns_and_rows(std::size_t size, const demand& rows, std::size_t shared_bytes);

/// Short transforms of a tile, and then a pass over columns.
std::optional<split> plan_tile_and_columns(std::size_t size, std::size_t shared_bytes);

/// A transform of at least `points` points, whose size divides `size`.
std::optional<transform> plan_padded(std::size_t size,
                                     std::size_t points,
                                     const demand& rows,
                                     std::size_t shared_bytes);

/// The sizes of the parts that powers of two are split into, all of which are built in.
constexpr int shortest_row = 256;
constexpr int longest_row = 4096;
constexpr int shortest_pass = 32;
constexpr int longest_column = 4096;
constexpr int tile_part = 64;

} // namespace gr::gpudsp::planner
