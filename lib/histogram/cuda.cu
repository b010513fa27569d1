// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/launch.cuh"
#include "histogram/engine.h"

namespace gr::gpudsp::histogram {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned thread_rows = 8;

/// A team of `lanes` neighbouring threads owns one column of a few spectra. It has more
/// than one thread where the column pools many channels, so that loads still coalesce.
__global__ __launch_bounds__(threads) void count_levels(grid cells,
                                                        const float* __restrict__ power,
                                                        unsigned rows,
                                                        unsigned before,
                                                        unsigned each,
                                                        unsigned lanes,
                                                        std::uint32_t* counts)
{
    const std::size_t team = (std::size_t(blockIdx.x) * threads + threadIdx.x) / lanes;
    const int column = team % cells.columns;
    const unsigned first = team / cells.columns * thread_rows;
    const int lane = threadIdx.x % lanes;
    const int end = cells.end(column);
    float most[thread_rows];
    for (float& value : most) {
        value = -1;
    }
    for (int channel = cells.begin(column) + lane; channel < end; channel += lanes) {
#pragma unroll
        for (unsigned r = 0; r < thread_rows; ++r) {
            most[r] = fmaxf(
                most[r],
                power[std::size_t(min(first + r, rows - 1)) * cells.channels + channel]);
        }
    }
#pragma unroll
    for (unsigned r = 0; r < thread_rows; ++r) {
        for (unsigned step = 1; step < lanes; step *= 2) {
            most[r] = fmaxf(most[r], __shfl_xor_sync(~0U, most[r], step));
        }
        if (lane == 0 && first + r < rows && most[r] >= 0) {
            const std::size_t line =
                std::size_t((before + first + r) / each) * cells.levels +
                cells.level_of(most[r]);
            atomicAdd(counts + line * cells.columns + column, 1U);
        }
    }
}

/// A thread owns one cell.
__global__ void make_fractions(std::uint32_t* counts,
                               std::size_t size,
                               const std::uint32_t* carried,
                               std::size_t carried_size,
                               float spectra)
{
    const std::size_t cell = std::size_t(blockIdx.x) * threads + threadIdx.x;
    if (cell < size) {
        const std::uint32_t count =
            counts[cell] + (cell < carried_size ? carried[cell] : 0);
        counts[cell] = __float_as_uint(float(count) / spectra);
    }
}

class cuda_engine final : public engine
{
public:
    cuda_engine(const layout& shape, stream::queue& work) : engine(shape, work) {}

private:
    void clear(std::uint32_t* counts, std::size_t size) override
    {
        work().fill_with_zeros(counts, size * sizeof(*counts));
    }

    void add(const grid& cells,
             const float* power,
             std::size_t rows,
             std::size_t before,
             std::size_t each,
             std::uint32_t* counts) override
    {
        unsigned lanes = 1;
        while (lanes < 32 && 8 * lanes <= unsigned(cells.span / cells.columns)) {
            lanes *= 2;
        }
        const std::size_t teams =
            divide_up<std::size_t>(rows, thread_rows) * cells.columns;
        cuda::launch(count_levels,
                     work(),
                     divide_up<std::size_t>(teams * lanes, threads),
                     threads,
                     0,
                     cells,
                     power,
                     unsigned(rows),
                     unsigned(before),
                     unsigned(each),
                     lanes,
                     counts);
    }

    void finish(std::uint32_t* counts,
                std::size_t size,
                const std::uint32_t* carried,
                std::size_t carried_size,
                std::size_t spectra) override
    {
        cuda::launch(make_fractions,
                     work(),
                     divide_up<std::size_t>(size, threads),
                     threads,
                     0,
                     counts,
                     size,
                     carried,
                     carried_size,
                     float(spectra));
    }
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cuda_engine>(shape, work);
}

} // namespace gr::gpudsp::histogram
