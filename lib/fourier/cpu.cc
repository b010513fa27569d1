// SPDX-License-Identifier: GPL-3.0-or-later
// FFTs on the CPU. Conversion, window and shift are part of the copies into and out of
// FFTW's aligned arrays.

#include "common/cpu_fft.h"
#include "fourier/engine.h"

#include <volk/volk.h>

#include <algorithm>

namespace gr::gpudsp::fourier {
namespace {

/// Short vectors are transformed together, this many points at a time: enough to spread
/// the cost of a call, and few enough to stay in L1.
constexpr std::size_t batch_points = 1024;

void multiply(float* values, const float* factors, std::size_t count)
{
    volk_32f_x2_multiply_32f(values, values, factors, count);
}

void multiply(double* values, const double* factors, std::size_t count)
{
    volk_64f_x2_multiply_64f(values, values, factors, count);
}

template <typename Real>
class cpu_engine final : public engine
{
    using point = std::complex<Real>;
    using kind = typename cpu_fft<Real>::kind;

public:
    explicit cpu_engine(const layout& s)
        : d_shape(s),
          d_batch(std::max<std::size_t>(batch_points / s.points(), 1)),
          d_fft(s.dimensions(), s.forward ? kind::forward : kind::reverse, int(d_batch))
    {}

    void set_window(const std::vector<double>& window) override
    {
        d_window.clear();
        for (std::size_t n = 0; n < window.size(); ++n) {
            const std::size_t sample =
                (n + d_shape.input_rotation(window.size())) % window.size();
            d_window.insert(d_window.end(), 2, Real(window[sample]));
        }
    }

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override
    {
        const std::size_t points = d_shape.points();
        for (std::size_t first = 0; first < count; first += d_batch) {
            const std::size_t vectors = std::min(d_batch, count - first);
            for (std::size_t v = 0; v < vectors; ++v) {
                load(in.data + (first + v) * d_shape.input_bytes(),
                     d_fft.in() + 2 * v * points);
            }
            d_fft.run();
            for (std::size_t v = 0; v < vectors; ++v) {
                store(d_fft.out() + v * points,
                      out.port<point>(0) + (first + v) * points);
            }
        }
        return { count, count };
    }

private:
    void load(const std::byte* samples, Real* to) const
    {
        const layout& s = d_shape;
        const std::size_t bytes = sample_bytes(s.input);
        const std::size_t rotation = s.input_rotation(s.cols);
        for (std::size_t row = 0; row < s.rows; ++row, to += 2 * s.cols) {
            const std::byte* from =
                samples + (row + s.input_rotation(s.rows)) % s.rows * s.cols * bytes;
            convert(s.input, from + rotation * bytes, s.cols - rotation, 2, to);
            convert(s.input, from, rotation, 2, to + 2 * (s.cols - rotation));
            if (!d_window.empty()) {
                multiply(to, d_window.data(), d_window.size());
            }
        }
    }

    void store(const point* bins, point* to) const
    {
        const layout& s = d_shape;
        for (std::size_t row = 0; row < s.rows; ++row, bins += s.cols) {
            std::rotate_copy(bins,
                             bins + s.cols - s.output_rotation(s.cols),
                             bins + s.cols,
                             to + (row + s.output_rotation(s.rows)) % s.rows * s.cols);
        }
    }

    const layout d_shape;
    const std::size_t d_batch;
    cpu_fft<Real> d_fft;
    volk::vector<Real> d_window; ///< in the transform's order, and each factor twice
};

} // namespace

std::unique_ptr<engine>
make_cpu_engine(stream::queue& /*work*/, const layout& shape, std::size_t /*usual_count*/)
{
    if (is_double(shape.input)) {
        return std::make_unique<cpu_engine<double>>(shape);
    }
    return std::make_unique<cpu_engine<float>>(shape);
}

} // namespace gr::gpudsp::fourier
