// SPDX-License-Identifier: GPL-3.0-or-later
// Chooses the channelizer's kernels, and holds those that are built in.

#include "cuda/built_in.cuh"
#include "pfb/fused.cuh"
#include "pfb/plan.h"
#include "planner/planner.h"

#include <algorithm>
#include <numeric>

namespace gr::gpudsp::pfb {
namespace {

using planner::use;

constexpr const char* header = "pfb/fused.cuh";

/// More rows in a group load each sample less often, but need more shared memory.
constexpr int tall_group = 12;
constexpr int low_group = 6;
/// Eight neighbouring columns make two whole sectors of memory.
constexpr int tile_columns = 8;
/// The powers of two that the built-in kernel has a chip_fft for. Below them, tile_fft is
/// as fast as the memory.
constexpr int smallest_chip_fft = 64;
constexpr int largest_chip_fft = 8192;
/// A launch of a smaller bank could have more groups than a grid has rows.
constexpr int smallest_in_passes = 2048;
/// With more, the rows of a launch would not fill a group for each.
constexpr std::size_t most_phases_in_passes = 16;

template <typename Real, typename Tap>
class planning
{
    static constexpr int tallest_group =
        sizeof(Tap) == sizeof(float) ? tall_group : low_group;

public:
    planning(const layout& s, std::size_t shared_bytes, bool clusters)
        : d_shape(s), d_shared_bytes(shared_bytes), d_clusters(clusters)
    {}

    std::vector<gpu_plan> plans(std::size_t taps) const
    {
        const int channels = d_shape.channels;
        const cuda::tile_fft any_size(channels);
        std::vector<gpu_plan> found;
        const auto add = [&found](const std::optional<gpu_plan>& plan) {
            if (plan) {
                found.push_back(*plan);
            }
        };
        // The built-in kernel has its own transforms only for floats.
        if (!is_power_of_two(channels) ||
            (channels >= smallest_chip_fft && std::is_same_v<Real, float>)) {
            if (const auto fft = planner::plan(channels,
                                               { use::tile, sizeof(cuda::complex<Real>) },
                                               d_shared_bytes)) {
                add(fused(*fft, fft->pitch(), false));
            }
        }
        const std::size_t phases =
            channels / std::gcd(d_shape.channels, d_shape.decimation);
        const bool slides = phases == 1 || (phases <= most_phases_in_passes &&
                                            phases * d_shape.decimation < taps);
        if constexpr (std::is_same_v<Real, float>) {
            if (found.empty() && channels >= smallest_in_passes && slides) {
                add(two_passes());
            }
        }
        if (any_size.is_possible()) { // it has no shape, and one stage stands in for it
            add(fused({ channels,
                        sizeof(cuda::complex<Real>),
                        { 1, 1, 1, planner::layout::rows, { channels } } },
                      any_size.pitch(),
                      true));
        }
        return found;
    }

private:
    static std::string name_of_real()
    {
        return std::is_same_v<Real, float> ? "float" : "double";
    }
    static std::string name_of_tap()
    {
        return std::is_same_v<Real, Tap>
                   ? name_of_real()
                   : cuda::instance("cuda::complex", { name_of_real() });
    }

    template <int Rows, int Size = smallest_chip_fft, typename... Ffts>
    static const void* built_in()
    {
        if constexpr (std::is_same_v<Real, float> && Size <= largest_chip_fft) {
            return built_in<Rows,
                            2 * Size,
                            Ffts...,
                            cuda::planned_fft<planner::for_tile, Size>>();
        } else {
            return reinterpret_cast<const void*>(
                fused_channelizer<Real, Tap, Rows, cuda::any_type, Ffts...>);
        }
    }

    /// The rows of a group and the thread blocks that share them, if any way fits. Small
    /// tiles measured fastest: while one loads, another on the multiprocessor transforms.
    std::pair<unsigned, unsigned> sharing(std::size_t row_bytes, unsigned groups) const
    {
        const unsigned widest = d_clusters && groups == 1 ? tallest_group / 3 : 1;
        for (unsigned cluster = 1; cluster <= widest; cluster *= 2) {
            if (has_room_for_two(tallest_group / cluster * row_bytes)) {
                return { tallest_group, cluster };
            }
        }
        return { tallest_group / widest * row_bytes <= d_shared_bytes ? tallest_group
                                                                      : low_group,
                 widest };
    }

    /// The card keeps a kibibyte of each block's shared memory for itself.
    bool has_room_for_two(std::size_t bytes) const
    {
        return 2 * bytes + kibibyte <= d_shared_bytes;
    }

    std::optional<gpu_plan>
    fused(const planner::transform& fft, unsigned pitch, bool uses_tile_fft) const
    {
        constexpr unsigned fewest_threads = 64;
        const unsigned channels = fft.size;
        const unsigned groups = std::max(2 * fewest_threads / channels, 1U);
        const std::size_t row_bytes = groups * pitch * fft.point_bytes;
        const auto [rows, cluster] = sharing(row_bytes, groups);
        const std::size_t bytes = rows / cluster * row_bytes;
        const unsigned team = fft.shape.threads;
        if (bytes > d_shared_bytes || rows % cluster != 0 || team > most_fused_threads) {
            return std::nullopt;
        }
        unsigned threads = most_fused_threads;
        if (has_room_for_two(bytes)) {
            threads = std::clamp(round_up(unsigned(fft.shape.size()) / 4, fewest_threads),
                                 fewest_threads,
                                 most_fused_threads / 2);
        }
        threads = std::max(threads, round_up(team, 32U));

        const bool is_built_in =
            uses_tile_fft || (is_power_of_two(channels) && channels <= largest_chip_fft);
        const std::vector arguments{ name_of_real(),
                                     name_of_tap(),
                                     std::to_string(rows),
                                     cuda::argument_for(d_shape.input),
                                     fft.name() };
        const cuda::kernel_plan kernel{
            { header, cuda::instance("pfb::fused_channelizer", arguments) },
            !is_built_in        ? nullptr
            : rows == low_group ? built_in<low_group>()
                                : built_in<tallest_group>(),
            fft,
            int(threads),
            bytes,
            cluster
        };
        return gpu_plan{ { kernel }, rows, groups, pitch, 0, uses_tile_fft };
    }

    std::optional<gpu_plan> two_passes() const
    {
        const auto parts =
            planner::plan_tile_and_columns(d_shape.channels, d_shared_bytes);
        if (!parts) {
            return std::nullopt;
        }
        const planner::transform& fft = parts->first;
        const unsigned rows = tallest_group;
        const unsigned columns = tile_columns;
        const cuda::kernel_plan first{
            { header,
              cuda::instance("pfb::filter_columns",
                             { fft.name(),
                               name_of_tap(),
                               std::to_string(rows),
                               std::to_string(columns),
                               cuda::argument_for(d_shape.input) }) },
            cuda::built_in<planner::for_tile, planner::tile_part, planner::tile_part>(
                fft.size,
                [](auto* null) {
                    return filter_columns<pointee<decltype(null)>,
                                          Tap,
                                          tallest_group,
                                          tile_columns,
                                          cuda::any_type>;
                }),
            fft,
            int(most_fused_threads / 2),
            std::size_t(rows) * columns * fft.pitch() * fft.point_bytes
        };
        if (first.shared_bytes > d_shared_bytes) {
            return std::nullopt;
        }
        return gpu_plan{
            { first, cuda::plan_column_pass(parts->second) }, rows, 0, 0, columns
        };
    }

    const layout& d_shape;
    std::size_t d_shared_bytes;
    bool d_clusters;
};

template <typename Real>
std::vector<gpu_plan> plans_for(const layout& s,
                                std::size_t taps,
                                bool complex_taps,
                                std::size_t shared_bytes,
                                bool clusters)
{
    return complex_taps ? planning<Real, cuda::complex<Real>>(s, shared_bytes, clusters)
                              .plans(taps)
                        : planning<Real, Real>(s, shared_bytes, clusters).plans(taps);
}

} // namespace

std::vector<gpu_plan> plan_kernels(const layout& shape,
                                   std::size_t taps,
                                   bool complex_taps,
                                   std::size_t shared_bytes,
                                   bool clusters)
{
    if (taps > longest_sum * shape.channels) {
        return {};
    }
    return is_double(shape.input)
               ? plans_for<double>(shape, taps, complex_taps, shared_bytes, clusters)
               : plans_for<float>(shape, taps, complex_taps, shared_bytes, clusters);
}

} // namespace gr::gpudsp::pfb
