// SPDX-License-Identifier: GPL-3.0-or-later
// FFTs on a GPU. A plain transform is cuFFT's alone, unless its size is one that cuFFT is
// slow at. Conversion, a window and a shift are inside the planned kernels, and where
// there are none they take a pass before cuFFT.

#include "cuda/large_fft.cuh"
#include "cuda/launch.cuh"
#include "cuda/library_fft.h"
#include "fourier/fused.cuh"
#include "fourier/plan.h"
#include "fourier/prepare.cuh"

#include <algorithm>
#include <complex>
#include <optional>

namespace gr::gpudsp::fourier {
namespace {

using stream::device_array;

/// Points in a launch, so that kernels can index them with an int.
constexpr std::size_t most_points = 1 << 30;

template <typename Real>
class cuda_engine final : public engine
{
    using point = cuda::complex<Real>;

public:
    cuda_engine(const layout& s, std::size_t usual_count, stream::queue& work)
        : d_shape(s),
          d_usual_count(std::min(usual_count, most_points / s.points())),
          d_work(work),
          d_unloaded(plan_kernels(s, cuda::limits_of(work).shared_bytes)),
          d_row_factors(factors(s.rows, {}))
    {
        set_window({});
    }

    void set_window(const std::vector<double>& window) override
    {
        const bool bare = needs_only_transform() && window.empty();
        if (!d_unloaded.empty() && (!bare || d_unloaded[0].fft.is_chirped())) {
            d_window = { d_work, d_shape.cols };
            d_kernels = cuda::fft_kernel::load(d_work, d_unloaded);
            d_unloaded.clear();
        }
        d_plain = bare && (d_kernels.empty() || !d_kernels[0].plan().fft.is_chirped());
        if ((d_plain || d_kernels.empty()) && !d_library) {
            d_library.emplace(
                d_work, d_shape.dimensions(), is_double(d_shape.input), d_usual_count);
        }
        if (d_kernels.empty()) {
            d_work.finish(); // kernels may still be reading the old factors
            d_col_factors = factors(d_shape.cols, window);
        } else {
            std::vector<Real> values(window.begin(), window.end());
            values.resize(d_shape.cols, 1);
            d_window.assign(d_work, values);
        }
    }

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override
    {
        const std::size_t step = most_points / d_shape.points();
        for (std::size_t done = 0; done < count; done += step) {
            transform(in.data + done * d_shape.input_bytes(),
                      std::min(step, count - done),
                      out.port<point>(0) + done * d_shape.points());
        }
        return { count, count };
    }

private:
    bool needs_only_transform() const
    {
        return !d_shape.shift && sample_bytes(d_shape.input) == sizeof(point) &&
               !is_real(d_shape.input);
    }

    /// See axis::factors.
    device_array<point> factors(std::size_t length, const std::vector<double>& window)
    {
        const std::size_t rotation = d_shape.output_rotation(length);
        if (rotation == 0 && window.empty()) {
            return {};
        }
        std::vector<point> table(length);
        for (std::size_t n = 0; n < length; ++n) {
            // Half a turn, for even lengths, is a ramp of exact signs.
            const std::size_t phase = n * rotation % length;
            const std::complex<double> ramp =
                2 * phase % length == 0 ? (phase == 0 ? 1.0 : -1.0)
                                        : std::polar(1.0, 2 * pi * phase / length);
            const std::complex<double> factor = ramp * (window.empty() ? 1 : window[n]);
            table[n] = { Real(factor.real()), Real(factor.imag()) };
        }
        return { d_work, table };
    }

    void transform(const std::byte* in, unsigned vectors, point* out)
    {
        const layout& s = d_shape;
        if (d_plain) {
            d_library->exactly(in, out, vectors, s.forward);
            return;
        }
        if (d_kernels.empty()) {
            launch_preparation(in, vectors, out);
            d_library->exactly(out, out, vectors, s.forward);
            return;
        }
        // Fetching further ahead than half a wave of blocks overflows L2.
        const fused_job<Real> job{ in,
                                   s.input,
                                   unsigned(sample_bytes(s.input)),
                                   vectors,
                                   d_window.data(),
                                   Real(s.forward ? 1 : -1),
                                   int(s.input_rotation(s.cols)),
                                   int(s.output_rotation(s.cols)),
                                   out,
                                   unsigned(d_kernels[0].resident_blocks() / 2) };
        if (d_kernels.size() == 1) {
            d_kernels[0].launch(divide_up<unsigned>(vectors, d_kernels[0].teams()), job);
        } else if constexpr (std::is_same_v<Real, float>) {
            launch_passes(job);
        }
    }

    void launch_passes(const fused_job<float>& job)
    {
        const cuda::large_fft passes(d_kernels, d_shape.cols, job.output_rotation);
        const cuda::first_columns columns = passes.first();
        d_kernels[0].launch(round_up(job.vectors, vectors_in_turn) *
                                columns.tiles.value(),
                            first_pass_job{ job, columns });
        passes.launch_rest(job.out, job.vectors, job.sign);
    }

    void launch_preparation(const std::byte* in, unsigned vectors, point* out)
    {
        const layout& s = d_shape;
        const auto along = [&](std::size_t length, const device_array<point>& table) {
            return axis<Real>{ unsigned(length),
                               unsigned(s.input_rotation(length)),
                               table.data() };
        };
        const unsigned count = vectors * s.points();
        cuda::launch(prepare<Real>,
                     d_work,
                     divide_up(count, prepare_threads * prepare_points),
                     prepare_threads,
                     0,
                     in,
                     s.input,
                     count,
                     along(s.rows, d_row_factors),
                     along(s.cols, d_col_factors),
                     out);
    }

    const layout d_shape;
    const std::size_t d_usual_count;
    stream::queue& d_work;
    bool d_plain = false;

    std::vector<cuda::kernel_plan> d_unloaded; ///< until something needs them
    std::vector<cuda::fft_kernel> d_kernels;
    device_array<Real> d_window;

    std::optional<cuda::library_fft> d_library;
    device_array<point> d_row_factors;
    device_array<point> d_col_factors;
};

} // namespace

std::unique_ptr<engine>
make_cuda_engine(stream::queue& work, const layout& shape, std::size_t usual_count)
{
    if (is_double(shape.input)) {
        return std::make_unique<cuda_engine<double>>(shape, usual_count, work);
    }
    return std::make_unique<cuda_engine<float>>(shape, usual_count, work);
}

} // namespace gr::gpudsp::fourier
