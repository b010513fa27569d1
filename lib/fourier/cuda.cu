// SPDX-License-Identifier: GPL-3.0-or-later
// FFTs on a GPU. A plain transform is cuFFT's alone. With conversion, a window or a
// shift, a size with an on-chip FFT takes one fused pass, and any other a pass and cuFFT.

#include "cuda/library_fft.h"
#include "fourier/engine.h"
#include "fourier/fused.cuh"
#include "fourier/prepare.cuh"

#include <algorithm>
#include <complex>
#include <functional>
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
        : d_shape(s), d_work(work)
    {
        if (s.rows == 1 && find_fused_kernel()) {
            d_window = { work, s.cols };
        }
        if (!d_fused || needs_only_transform()) {
            d_library.emplace(work,
                              s.dimensions(),
                              is_double(s.input),
                              std::min(usual_count, most_points / s.points()));
        }
        d_row_factors = factors(s.rows, {});
        set_window({});
    }

    void set_window(const std::vector<double>& window) override
    {
        d_plain = needs_only_transform() && window.empty();
        if (d_fused) {
            std::vector<Real> values(window.begin(), window.end());
            values.resize(d_shape.cols, 1);
            d_window.assign(d_work, values);
        } else {
            d_work.finish(); // kernels may still be reading the old factors
            d_col_factors = factors(d_shape.cols, window);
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

    bool find_fused_kernel()
    {
        if constexpr (std::is_same_v<Real, float>) {
            return fit<16, 4>() || fit<32, 8>() || fit<64, 8>() || fit<128, 16>() ||
                   fit<256, 16>() || fit<512, 16>() || fit<1000, 10>() ||
                   fit<1024, 16>() || fit<2048, 16>() || fit<4096, 16>() ||
                   fit<8192, 32>() || fit<16384, 32>();
        } else {
            return fit<64, 8>() || fit<128, 8>() || fit<256, 8>() || fit<512, 8>() ||
                   fit<1024, 8>() || fit<2048, 8>() || fit<4096, 8>();
        }
    }

    template <int Size, int Points>
    bool fit()
    {
        using fft = cuda::chip_fft<Size, Points, Real>;
        constexpr unsigned threads = fused_threads<fft>;
        constexpr unsigned teams = threads / fft::threads;
        constexpr std::size_t bytes = teams * fft::shared_slots * sizeof(point);
        if (d_shape.cols != Size ||
            cuda::resident_blocks(fused_fft<fft>, d_work, threads, bytes) == 0) {
            return false;
        }
        d_twiddles = { d_work, fft::twiddle_table() };
        d_fused = [this](const fused_job<Real>& job) {
            const unsigned blocks = divide_up(job.vectors, unsigned(teams));
            cuda::launch(fused_fft<fft>, d_work, blocks, threads, bytes, job);
        };
        return true;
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
        } else if (d_fused) {
            d_fused({ in,
                      s.input,
                      vectors,
                      d_window.data(),
                      Real(s.forward ? 1 : -1),
                      unsigned(s.input_rotation(s.cols)),
                      unsigned(s.output_rotation(s.cols)),
                      d_twiddles.data(),
                      out });
        } else {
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
            d_library->exactly(out, out, vectors, s.forward);
        }
    }

    const layout d_shape;
    stream::queue& d_work;
    bool d_plain = false;

    std::function<void(const fused_job<Real>&)> d_fused;
    device_array<Real> d_window;
    device_array<point> d_twiddles;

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
