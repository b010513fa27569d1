// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/reducer.h"
#include "cuda/cells.cuh"

#include <algorithm>

namespace gr::gpudsp::analyzer {
namespace {

constexpr unsigned most_check_threads = 1024;
constexpr unsigned check_thread_bins = 16; // unless there are too many for that

__device__ finding joined(const finding& a, const finding& b)
{
    return { fmaxf(a.excess, b.excess),
             { min(a.over.first, b.over.first), max(a.over.end, b.over.end) },
             a.band_sum + b.band_sum };
}

/// A thread block owns a segment, and a thread some of its bins, evenly spaced.
__global__ __launch_bounds__(most_check_threads) void check_segments(
    const float* __restrict__ power, unsigned bins, question asked, finding* each)
{
    power += std::size_t(blockIdx.x) * bins;
    finding own{ 0, { bins, 0 }, 0 };
#pragma unroll 8
    for (unsigned bin = asked.limited.first + threadIdx.x; bin < asked.limited.end;
         bin += blockDim.x) {
        const float excess = power[bin] * __ldg(asked.inverse_limits + bin);
        own.excess = fmaxf(own.excess, excess);
        own.over = excess > 1 ? bin_range{ min(own.over.first, bin), bin + 1 } : own.over;
    }
#pragma unroll 8
    for (unsigned bin = asked.band.first + threadIdx.x; bin < asked.band.end;
         bin += blockDim.x) {
        own.band_sum += power[bin];
    }

    for (unsigned step = 1; step < 32; step *= 2) {
        own = joined(own,
                     { __shfl_xor_sync(~0U, own.excess, step),
                       { __shfl_xor_sync(~0U, own.over.first, step),
                         __shfl_xor_sync(~0U, own.over.end, step) },
                       __shfl_xor_sync(~0U, own.band_sum, step) });
    }
    __shared__ finding of_warps[most_check_threads / 32];
    if (threadIdx.x % 32 == 0) {
        of_warps[threadIdx.x / 32] = own;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) {
            own = joined(own, of_warps[warp]);
        }
        each[blockIdx.x] = own;
    }
}

/// A thread owns one bin of one group.
struct average_groups {
    tile in;
    unsigned bins;
    grouping groups;

    __device__ void operator()(int /*line*/, int cell) const
    {
        const unsigned group = cell / bins;
        const unsigned bin = cell % bins;
        const std::size_t end = std::size_t(group + 1) * groups.length - groups.done;
        const unsigned stop = lesser<std::size_t>(end, in.segments);
        double sum = group == 0 && groups.done > 0 ? groups.carried[bin] : 0;
#pragma unroll 4
        for (unsigned n = group == 0 ? 0 : end - groups.length; n < stop; ++n) {
            sum += __ldg(in.power + std::size_t(n) * bins + bin);
        }
        if (end == stop) {
            groups.means[cell] = float(sum / groups.length);
        } else {
            groups.open[bin] = sum;
        }
    }
};

struct alignas(16) row_share {
    double sum = 0;
    float highest = 0;
    float lowest = INFINITY;
};

/// A row's segments are dealt to lines, so that few bins still fill the card. A thread
/// owns one bin of one line.
struct add_to_shares {
    tile in;
    unsigned bins;
    unsigned lines;
    row_share* shares;

    __device__ void operator()(int line, int bin) const
    {
        row_share own = shares[line * bins + bin];
#pragma unroll 4
        for (unsigned segment = line; segment < in.segments; segment += lines) {
            const float power = __ldg(in.power + std::size_t(segment) * bins + bin);
            own = { own.sum + power,
                    fmaxf(own.highest, power),
                    fminf(own.lowest, power) };
        }
        shares[line * bins + bin] = own;
    }
};

/// A thread owns one bin.
struct take_shares {
    unsigned bins;
    unsigned lines;
    row_share* shares;
    double scale;
    float* out;

    __device__ void operator()(int /*line*/, int bin) const
    {
        row_share all;
        for (unsigned line = 0; line < lines; ++line) {
            const row_share one = shares[line * bins + bin];
            shares[line * bins + bin] = {};
            all = { all.sum + one.sum,
                    fmaxf(all.highest, one.highest),
                    fminf(all.lowest, one.lowest) };
        }
        out[bin] = float(all.sum * scale);
        out[bins + bin] = all.highest;
        out[2 * bins + bin] = all.lowest;
    }
};

class cuda_reducer final : public reducer
{
public:
    cuda_reducer(stream::queue& work, unsigned bins)
        : d_run{ work },
          d_bins(bins),
          d_lines(std::clamp<unsigned>(cuda::limits_of(work).threads / 2 / bins, 1, 512)),
          d_shares(work, std::vector<row_share>(std::size_t(d_lines) * bins))
    {}

private:
    void check(tile in, const question& asked, finding* each) override
    {
        cuda::launch(check_segments,
                     d_run.work,
                     in.segments,
                     std::min(round_up(divide_up(d_bins, check_thread_bins), 32U),
                              most_check_threads),
                     0,
                     in.power,
                     d_bins,
                     asked,
                     each);
    }

    void average(tile in, const grouping& groups) override
    {
        d_run(average_groups{ in, d_bins, groups }, 1, groups.touched(in) * d_bins);
    }

    void add_to_row(tile in) override
    {
        const unsigned lines = std::min(d_lines, in.segments);
        d_run(add_to_shares{ in, d_bins, lines, d_shares.data() }, lines, d_bins);
        d_lines_used = std::max(d_lines_used, lines);
    }

    void end_row(double scale, float* out) override
    {
        d_run(
            take_shares{ d_bins, d_lines_used, d_shares.data(), scale, out }, 1, d_bins);
        d_lines_used = 0;
    }

    const cuda::cell_runner d_run;
    const unsigned d_bins;
    const unsigned d_lines;
    unsigned d_lines_used = 0;
    const stream::device_array<row_share> d_shares;
};

} // namespace

std::unique_ptr<reducer> make_cuda_engine(stream::queue& work, const tile_shape& shape)
{
    return std::make_unique<cuda_reducer>(work, shape.bins);
}

} // namespace gr::gpudsp::analyzer
