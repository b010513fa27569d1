// SPDX-License-Identifier: GPL-3.0-or-later
// The tuner on a GPU. Where a transform has no planned kernel, cuFFT does it, and the
// work that would be fused with it takes passes of its own, with a thread for each point.

#include "cuda/large_fft.cuh"
#include "cuda/launch.cuh"
#include "cuda/library_fft.h"
#include "ddc/fused.cuh"
#include "ddc/plan.h"

#include <algorithm>
#include <optional>

namespace gr::gpudsp::ddc {
namespace {

using stream::device_array;

/// Of the spectra in one launch. With less, the gaps between the kernels show.
constexpr std::size_t launch_points = 1 << 23;
constexpr unsigned pass_threads = 256;

using one_point = cuda::comb<1, 1>;

__device__ one_point place_at(unsigned index) { return { { int(index) }, { true }, 0 }; }

__global__ void pad_blocks(forward_job job, cuda::divisor size)
{
    const unsigned index = blockIdx.x * pass_threads + threadIdx.x;
    if (index / size < job.run.blocks) {
        point value[1];
        job.load<cuda::any_type>(index / size, place_at(index % size), value);
        job.spectra[index] = value[0];
    }
}

/// `rows` has the bins of each channel of each block.
__global__ void gather_bins(inverse_job job, cuda::divisor bins, point* rows)
{
    const unsigned index = blockIdx.x * pass_threads + threadIdx.x;
    const int block = index / bins / job.channels;
    if (block < job.run.blocks) {
        point value[1];
        job.gather(block,
                   job.run.place_of(block),
                   index / bins % job.channels,
                   place_at(index % bins),
                   value);
        rows[index] = value[0];
    }
}

__global__ void deliver_points(inverse_job job, cuda::divisor bins, const point* rows)
{
    const unsigned index = blockIdx.x * pass_threads + threadIdx.x;
    const int block = index / bins / job.channels;
    if (block < job.run.blocks) {
        const point value[1] = { rows[index] };
        job.deliver(job.run.place_of(block),
                    index / bins % job.channels,
                    place_at(index % bins),
                    value);
    }
}

int blocks_in_launch(const layout& s)
{
    const std::size_t points =
        std::max<std::size_t>(s.cut.size, s.channels() * s.cut.bins);
    return int(std::max<std::size_t>(launch_points / points, 1));
}

class cuda_engine final : public engine
{
public:
    cuda_engine(const layout& s, stream::queue& work)
        : engine(s, blocks_in_launch(s)),
          d_work(work),
          d_spectra(work, std::size_t(most_blocks()) * s.cut.size),
          d_tunings(work, s.channels()),
          d_gains(work, s.channels() * s.cut.bins)
    {
        const gpu_plan plan = plan_kernels(s, cuda::limits_of(work).shared_bytes);
        d_forward = cuda::fft_kernel::load(work, plan.forward);
        d_inverse = cuda::fft_kernel::load(work, plan.inverse);
        if (d_forward.empty()) {
            d_library_forward.emplace(
                work, std::vector{ s.cut.size }, false, most_blocks());
        }
        if (d_inverse.empty()) {
            const std::size_t rows = most_blocks() * s.channels();
            d_rows = { work, rows * s.cut.bins };
            d_library_inverse.emplace(work, std::vector{ s.cut.bins }, false, rows);
        }
    }

private:
    void load_channels(std::size_t first,
                       const std::vector<tuning>& tunings,
                       const std::vector<float>& gains) override
    {
        d_work.write(
            d_tunings.data() + first, tunings.data(), tunings.size() * sizeof(tuning));
        d_work.write(d_gains.data() + first * shape().cut.bins,
                     gains.data(),
                     gains.size() * sizeof(float));
    }

    void compute(const block_run& run) override
    {
        transform_samples(run);
        tune_channels(run);
    }

    void transform_samples(const block_run& run)
    {
        forward_job job{ run, shape().input, d_spectra.data(), {} };
        if (d_library_forward) {
            launch_pass(pad_blocks, run.blocks, job, run.cut.size);
            d_library_forward->exactly(job.spectra, job.spectra, run.blocks);
            return;
        }
        const cuda::large_fft passes(d_forward, run.cut.size);
        job.columns = passes.first();
        d_forward[0].launch(run.blocks * job.columns.tiles.value(), job);
        passes.launch_rest(job.spectra, run.blocks);
    }

    void tune_channels(const block_run& run)
    {
        const int channels = int(shape().channels());
        inverse_job job{ run,
                         d_spectra.data(),
                         run.cut.size,
                         d_tunings.data(),
                         d_gains.data(),
                         channels,
                         {} };
        if (d_library_inverse) {
            const unsigned rows = run.blocks * channels;
            launch_pass(gather_bins, rows, job, run.cut.bins, d_rows.data());
            d_library_inverse->exactly(d_rows.data(), d_rows.data(), rows);
            launch_pass(deliver_points, rows, job, run.cut.bins, d_rows.data());
            return;
        }
        job.tiles = divide_up(channels, d_inverse[0].teams());
        d_inverse[0].launch(run.blocks * job.tiles.value(), job);
    }

    template <typename Kernel, typename Job, typename... More>
    void
    launch_pass(Kernel kernel, unsigned rows, const Job& job, int length, More... more)
    {
        const unsigned blocks = divide_up(rows * length, pass_threads);
        cuda::launch(
            kernel, d_work, blocks, pass_threads, 0, job, cuda::divisor(length), more...);
    }

    stream::queue& d_work;
    device_array<point> d_spectra;
    device_array<tuning> d_tunings;
    device_array<float> d_gains;
    std::vector<cuda::fft_kernel> d_forward;
    std::vector<cuda::fft_kernel> d_inverse;

    std::optional<cuda::library_fft> d_library_forward;
    std::optional<cuda::library_fft> d_library_inverse;
    device_array<point> d_rows;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cuda_engine>(shape, work);
}

} // namespace gr::gpudsp::ddc
