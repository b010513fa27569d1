// SPDX-License-Identifier: GPL-3.0-or-later
// The flagger on a GPU: each shared stage is a kernel over all tiles of a batch.

#include "cuda/divisor.cuh"
#include "cuda/launch.cuh"
#include "cuda/sequence.h"
#include "flagger/engine.h"
#include "flagger/search.h"
#include "flagger/sweeps.cuh"

#include <cuda/std/functional>

namespace gr::gpudsp::flagger {
namespace {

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

struct runner {
    const batch& job;
    cuda::sequence& kernels;
    int cells_at_once; ///< to keep the card busy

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

    template <int Window = 1>
    void sweeps(int window) const
    {
        if constexpr (Window + 1 < most_windows) {
            if (window > Window) {
                return sweeps<Window + 1>(window);
            }
        }
        const int stretch = stretch_of(job, cells_at_once);
        cells(sweep_channel_windows<Window>{ stretch },
              job.tiles,
              divide_up(job.most_rows, stretch),
              job.channels);
        const unsigned blocks = divide_up<unsigned>(
            job.tile_pixels(), warp_starts(Window) * stage_threads / word_bits);
        kernels.add(sweep_row_windows<Window>,
                    job.tiles * blocks,
                    stage_threads,
                    job,
                    cuda::divisor(blocks),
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
        const write_spectra stage{ first, count, spectra, mask };
        const unsigned cells = unsigned(stage.lines()) * job.channels;
        cuda::launch(run_stage<strip<1>, write_spectra>,
                     work(),
                     divide_up(cells, stage_threads),
                     stage_threads,
                     0,
                     job,
                     stage,
                     cells,
                     cuda::divisor(stage.lines()),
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
