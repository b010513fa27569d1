// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the spectrometer's fused kernel, and holds those that are built in.

#include "cuda/built_in.cuh"
#include "fx/fused.cuh"
#include "fx/plan.h"

namespace gr::gpudsp::fx {
namespace {

/// Below this a group's reads would be too short, and the card would want more runs than
/// a launch can merge.
constexpr int smallest_fused = 16;
/// Over a set's inputs. With more, the best tiling depends on the card.
constexpr int most_built_in_points = 8192;
/// With 128 registers each, these fill a multiprocessor.
constexpr int resident_threads = 512;
constexpr int fewest_threads = 128;
constexpr int points_of_a_thread = 16;
/// For a thread. Those of eight inputs, whose 72 planes have 8 of zeros, take half of its
/// registers.
constexpr int most_totals = 72;
constexpr int most_frames = 4;
/// A thread filters so many frames at once, over all of its block's inputs.
constexpr int most_sums = 8;
constexpr int widest_cluster = 8;

struct card {
    std::size_t shared_bytes;
    bool clusters;
};

/// The built-in kernels are tiled for this one.
constexpr card large_card{ 163 * kibibyte, false };

/// What a tiling needs to know of its kernel.
struct kernel_shape {
    int size;
    int pitch;
    int team;
    int inputs;
    int planes;

    constexpr std::size_t shared_bytes(const tiling& tile) const
    {
        return std::size_t(tile.rows(inputs)) * pitch * sizeof(point);
    }
    constexpr bool totals_fit(const tiling& tile) const
    {
        return tile.bins(size) * planes <= most_totals;
    }
};

/// Takes enough threads to transform a step's rows at once, and to hold the totals.
constexpr tiling with_threads(const kernel_shape& kernel, int frames, int cluster)
{
    tiling tile{ smallest_fused, 1, frames, cluster, 1 };
    const int points = tile.rows(kernel.inputs) * kernel.size;
    while (tile.lanes < resident_threads &&
           (tile.lanes < lesser(kernel.size, planner::warp_threads) ||
            tile.lanes < kernel.team ||
            (tile.lanes * points_of_a_thread < points && tile.lanes < kernel.size) ||
            !kernel.totals_fit(tile) || (cluster > 1 && tile.lanes < fewest_threads))) {
        tile.lanes *= 2;
    }
    tile.groups = greater(fewest_threads / tile.lanes, 1);
    tile.blocks = resident_threads / tile.threads();
    return tile;
}

constexpr bool fits(const tiling& tile, const kernel_shape& kernel, const card& on)
{
    const bool is_lean = tile.frames == 1; // it need not leave room for other blocks
    return kernel.team <= tile.threads() && kernel.totals_fit(tile) &&
           (is_lean || tile.own(kernel.inputs) * tile.frames <= most_sums) &&
           (is_lean ? 1 : tile.blocks) * kernel.shared_bytes(tile) <= on.shared_bytes;
}

/// More frames load each sample less often. A second one measured worth a wider cluster,
/// and further ones not. The result has no lanes if nothing fits.
constexpr tiling tiling_for(const kernel_shape& kernel, const card& on)
{
    const int widest = on.clusters ? lesser(2 * kernel.inputs - 1, widest_cluster) : 1;
    for (int fewest = 2; fewest > 0; --fewest) {
        for (int cluster = 1; cluster <= widest; cluster *= 2) {
            for (int frames = most_frames; frames >= fewest; frames /= 2) {
                if (const tiling tile = with_threads(kernel, frames, cluster);
                    fits(tile, kernel, on)) {
                    return tile;
                }
            }
        }
    }
    return {};
}

template <typename Products>
std::string name_of()
{
    if constexpr (std::is_same_v<Products, power_products>) {
        return "fx::power_products";
    } else if constexpr (std::is_same_v<Products, stokes_products>) {
        return "fx::stokes_products";
    } else {
        return "fx::cross_products<" + std::to_string(Products::inputs) + ">";
    }
}

template <typename Fft, typename Products>
auto built_in_kernel()
{
    constexpr tiling tile = tiling_for(
        { Fft::size, Fft::pitch, Fft::threads, Products::inputs, Products::planes },
        large_card);
    return fused_spectra<Fft,
                         Products,
                         cuda::any_type,
                         tile.lanes,
                         tile.groups,
                         tile.frames,
                         tile.cluster,
                         tile.blocks>;
}

template <typename Products>
gpu_plan plan_for(const layout& s, const planner::transform& fft, const card& on)
{
    const kernel_shape kernel{
        fft.size, fft.pitch(), fft.shape.threads, Products::inputs, Products::planes
    };
    const void* built_in = nullptr;
    tiling tile = tiling_for(kernel, large_card);
    if constexpr (std::is_same_v<Products, power_products> ||
                  std::is_same_v<Products, stokes_products>) {
        if (tile.lanes > 0 && kernel.shared_bytes(tile) <= on.shared_bytes) {
            built_in = cuda::built_in<planner::for_tile,
                                      smallest_fused,
                                      most_built_in_points / Products::inputs>(
                fft.size, [](auto* null) {
                    return built_in_kernel<pointee<decltype(null)>, Products>();
                });
        }
    }
    if (built_in == nullptr) {
        tile = tiling_for(kernel, on);
    }
    if (tile.lanes == 0) {
        return {};
    }
    std::vector arguments{ fft.name(), name_of<Products>(), cuda::argument_for(s.input) };
    for (const int number :
         { tile.lanes, tile.groups, tile.frames, tile.cluster, tile.blocks }) {
        arguments.push_back(std::to_string(number));
    }
    return { { { { "fx/fused.cuh", cuda::instance("fx::fused_spectra", arguments) },
                 built_in,
                 fft,
                 tile.threads(),
                 kernel.shared_bytes(tile),
                 unsigned(tile.cluster) } },
             tile };
}

} // namespace

gpu_plan plan_kernels(const layout& shape, std::size_t shared_bytes, bool clusters)
{
    const auto fft = planner::plan(shape.nfft, planner::for_tile, shared_bytes);
    if (shape.nfft < smallest_fused || !fft) {
        return {};
    }
    return with_products(shape, [&](auto products) {
        return plan_for<decltype(products)>(shape, *fft, { shared_bytes, clusters });
    });
}

} // namespace gr::gpudsp::fx
