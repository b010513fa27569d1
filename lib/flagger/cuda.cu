// SPDX-License-Identifier: GPL-3.0-or-later
// The flagger on a GPU: each shared stage is a kernel over all tiles of a batch.

#include "cuda/divisor.cuh"
#include "cuda/launch.cuh"
#include "cuda/sequence.h"
#include "flagger/engine.h"
#include "flagger/search.h"

#include <cub/block/block_scan.cuh>
#include <cuda/std/functional>

namespace gr::gpudsp::flagger {
namespace {

constexpr unsigned stage_threads = 128;

/// A thread owns one cell, and its neighbours the next of the line.
template <typename Cell, typename Stage>
__global__
__launch_bounds__(stage_threads) void run_stage(const __grid_constant__ batch job,
                                                Stage stage,
                                                unsigned cells,
                                                cuda::divisor lines,
                                                cuda::divisor width)
{
    const unsigned cell = blockIdx.x * stage_threads + threadIdx.x;
    if (cell < cells) {
        const unsigned line = cell / width;
        stage(tile(job, line / lines), line % lines, Cell{ int(cell % width) });
    }
}

constexpr int column_shares = 8;

/// A `column` of one channel. A thread block owns a word's worth, and each of its warps a
/// share of their rows. The shares are the same in any batch, and so is their rounding.
struct shared_column : strip<1> {
    __device__ static int lane() { return threadIdx.x % word_bits; }
    __device__ static int warp() { return threadIdx.x / word_bits; }

    __device__ range share(int total) const
    {
        return { total * warp() / column_shares, total * (warp() + 1) / column_shares };
    }

    template <typename Value, typename Combine = ::cuda::std::plus<>>
    __device__ Value join(Value own, Combine combine = {}) const
    {
        __shared__ Value values[column_shares][word_bits];
        __syncthreads();
        values[warp()][lane()] = own;
        __syncthreads();
        Value all = values[0][lane()];
        for (int other = 1; other < column_shares; ++other) {
            all = combine(all, values[other][lane()]);
        }
        return all;
    }
};

/// Threads past the last channel repeat it, as all must reach the barriers.
template <typename Stage>
__global__ __launch_bounds__(column_shares* word_bits) void run_columns(
    const __grid_constant__ batch job, Stage stage, cuda::divisor words)
{
    const int channel = int(blockIdx.x % words) * word_bits + shared_column::lane();
    stage(tile(job, blockIdx.x / words),
          shared_column{ { lesser(channel, job.channels - 1) } });
}

constexpr int sweep_threads = 256;
constexpr int thread_pixels = 8;
constexpr int sweep_pixels = sweep_threads * thread_pixels;

/// The windows that one thread block of sweep_row_windows tries.
__host__ __device__ int sweep_starts(int window)
{
    return sweep_pixels - round_up(1 << window, thread_pixels);
}

/// A thread block owns a stretch of a tile, taken as one long row, and a thread a few
/// pixels of that. A window's sum is the difference of two prefix sums.
__global__
__launch_bounds__(sweep_threads) void sweep_row_windows(const __grid_constant__ batch job,
                                                        int window,
                                                        cuda::divisor stretches,
                                                        cuda::divisor pitch)
{
    using block_scan = cub::BlockScan<int, sweep_threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ block_scan::TempStorage scan_memory;
    __shared__ int prefixes[thread_pixels][sweep_threads];

    const tile t(job, blockIdx.x / stretches);
    const sweep along(t, window, 1);
    const int offset = threadIdx.x * thread_pixels;
    const int first = blockIdx.x % stretches * sweep_starts(window) + offset;
    const bool inside = first < t.rows * job.pitch;

    pixel_run<thread_pixels> own = {};
    if (inside) {
        own = read_pixels<thread_pixels>(t.pixels(0) + first);
    }
    int before[thread_pixels];
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
        before[i] = along.worth(own.values[i]);
    }
    block_scan(scan_memory).ExclusiveSum(before, before);
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
        prefixes[i][threadIdx.x] = before[i];
    }
    __syncthreads();
    if (!inside || offset >= sweep_starts(window)) {
        return;
    }

    std::uint32_t over = 0;
    std::uint32_t under = 0;
#pragma unroll
    for (int i = 0; i < thread_pixels; ++i) {
        const unsigned end = i + along.width();
        const int after =
            prefixes[end % thread_pixels][threadIdx.x + end / thread_pixels];
        over |= along.is_over(after - before[i]) ? 1U << i : 0;
        under |= along.is_under(after - before[i]) ? 1U << i : 0;
    }
    const int within_row =
        job.channels - along.width() + 1 - int(unsigned(first) % pitch);
    const std::uint32_t whole = (1U << bounded(within_row, 0, thread_pixels)) - 1;
    int done = 0;
    along.flag_windows(t.pixels(0), 1, first, over & whole, under & whole, done);
}

struct runner {
    const batch& job;
    cuda::sequence& kernels;
    int cells_at_once;

    template <typename Stage, typename Cell = int>
    void cells(const Stage& stage, unsigned tiles, unsigned lines, unsigned width) const
    {
        const unsigned count = tiles * lines * width;
        kernels.add(run_stage<Cell, Stage>,
                    divide_up(count, stage_threads),
                    stage_threads,
                    job,
                    stage,
                    count,
                    cuda::divisor(lines),
                    cuda::divisor(width));
    }

    template <typename Stage>
    void strips(const Stage& stage, int tiles, int lines, int width) const
    {
        cells<Stage, strip<1>>(stage, tiles, lines, width);
    }

    template <typename Stage>
    void lanes(const Stage& stage, int tiles, int lines, int width) const
    {
        cells<Stage, flagger::lanes<float>>(stage, tiles, lines, width);
    }

    template <typename Stage>
    void columns(const Stage& stage) const
    {
        const unsigned words = job.pitch / word_bits;
        kernels.add(run_columns<Stage>,
                    job.tiles * words,
                    column_shares * word_bits,
                    job,
                    stage,
                    cuda::divisor(words));
    }

    void sweep_rows(int window) const
    {
        const unsigned stretches =
            divide_up<unsigned>(job.tile_pixels(), sweep_starts(window));
        kernels.add(sweep_row_windows,
                    job.tiles * stretches,
                    sweep_threads,
                    job,
                    window,
                    cuda::divisor(stretches),
                    cuda::divisor(job.pitch));
    }
};

class cuda_engine final : public engine
{
public:
    cuda_engine(const layout& s,
                const tuning& tune,
                std::size_t tiles,
                stream::queue& work)
        : engine(s, tune, tiles, work), d_stages(work)
    {
        batch any = current_batch();
        any.tiles = 1;
        add_stages(any);
        d_stages.prepare();
    }

private:
    void add_stages(const batch& job)
    {
        search(job, runner{ job, d_stages, int(cuda::limits_of(work()).threads) });
    }

    void search_batch(const batch& job) override
    {
        add_stages(job);
        d_stages.launch();
    }

    void write(const batch& job,
               int first,
               int count,
               float* spectra,
               std::uint8_t* mask) override
    {
        const unsigned pixels = unsigned(count) * job.channels;
        cuda::launch(run_stage<strip<1>, write_spectra>,
                     work(),
                     divide_up(pixels, stage_threads),
                     stage_threads,
                     0,
                     job,
                     write_spectra{ first, spectra, mask },
                     pixels,
                     cuda::divisor(count),
                     cuda::divisor(job.channels));
    }

    cuda::sequence d_stages;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work,
                                         const layout& shape,
                                         const tuning& tune,
                                         std::size_t usual_count)
{
    // Enough channels to fill any card, in stages that give each a thread.
    constexpr std::size_t most_pixels = 1 << 27;
    const std::size_t tile_pixels = (shape.block + 2 * margin_rows) *
                                    round_up<std::size_t>(shape.channels, word_bits);
    const std::size_t tiles =
        std::min(usual_count / shape.block, most_pixels / tile_pixels);
    return std::make_unique<cuda_engine>(
        shape, tune, std::max<std::size_t>(tiles, 1), work);
}

} // namespace gr::gpudsp::flagger
