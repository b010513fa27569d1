// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/engine.h"
#include "cuda/launch.cuh"

namespace gr::gpudsp::clipping {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned thread_samples = 16; // enough loads under way to fill the memory bus

/// A thread block owns a stretch of samples, and a thread every 256th of those. Each warp
/// adds what it found, which is usually nothing.
template <typename Sample>
__global__ __launch_bounds__(threads) void count_near_limit(
    const Sample* __restrict__ samples, unsigned count, counts* open)
{
    const unsigned first = blockIdx.x * threads * thread_samples + threadIdx.x;
    counts own;
#pragma unroll
    for (unsigned n = 0; n < thread_samples; ++n) {
        if (const unsigned at = first + n * threads; at < count) {
            own.count(Sample(samples[at]));
        }
    }
    if (first == 0) {
        atomicAdd(&open->samples, count);
    }
    for (unsigned step = 1; step < 32; step *= 2) {
        own.at_limit += __shfl_xor_sync(~0U, own.at_limit, step);
        own.below += __shfl_xor_sync(~0U, own.below, step);
    }
    if (threadIdx.x % 32 == 0 && own.at_limit + own.below > 0) {
        atomicAdd(&open->at_limit, own.at_limit);
        atomicAdd(&open->below, own.below);
    }
}

class cuda_engine final : public engine
{
public:
    cuda_engine(const layout& shape, stream::queue& work)
        : engine(shape), d_work(work), d_open(work, 1)
    {}

private:
    void clear() override { d_work.fill_with_zeros(d_open.data(), sizeof(counts)); }

    void add(const std::byte* samples, std::size_t count) override
    {
        with_sample_type(d_input, [&](auto* null) {
            cuda::launch(count_near_limit<pointee<decltype(null)>>,
                         d_work,
                         divide_up<std::size_t>(count, threads * thread_samples),
                         threads,
                         0,
                         reinterpret_cast<decltype(null)>(samples),
                         unsigned(count),
                         d_open.data());
        });
    }

    void read_out(counts* out) override
    {
        d_work.copy(out, d_open.data(), sizeof(counts), stream::direction::within_device);
    }

    stream::queue& d_work;
    stream::device_array<counts> d_open;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cuda_engine>(shape, work);
}

} // namespace gr::gpudsp::clipping
