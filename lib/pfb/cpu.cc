// SPDX-License-Identifier: GPL-3.0-or-later
// The channelizer on the CPU: each row's span is folded to M columns, and FFTW transforms
// a few rows at once.

#include "common/cpu_fft.h"
#include "pfb/engine.h"
#include "pfb/fold.h"

#include <algorithm>

namespace gr::gpudsp::pfb {
namespace {

constexpr std::size_t batch_points = 1024; // the rows of one FFTW call stay in L1

template <typename Real>
class cpu_engine final : public engine
{
    using point = std::complex<Real>;

public:
    explicit cpu_engine(const layout& s)
        : engine(s),
          d_rows(round_up<std::size_t>(divide_up(batch_points, s.channels),
                                       fold_shape::most_rows)),
          d_fft({ int(s.channels) }, cpu_fft<Real>::kind::forward, int(d_rows))
    {}

private:
    /// Oldest sample's tap first, and each twice: for a sample's two parts.
    static volk::vector<Real> laid_out(const std::vector<double>& taps)
    {
        volk::vector<Real> doubled(2 * taps.size());
        for (std::size_t i = 0; i < doubled.size(); ++i) {
            doubled[i] = static_cast<Real>(taps[taps.size() - 1 - i / 2]);
        }
        return doubled;
    }

    void load_taps(const prototype& filter) override
    {
        d_real_taps = laid_out(filter.real);
        d_imaginary_taps = laid_out(filter.imaginary);
        const fold_shape largest = fold_of(length(), d_rows);
        d_sums.resize(largest.rows * largest.pitch() / 2);
        d_turned.resize(filter.is_complex() ? d_sums.size() : 0);
        if (needs_conversion()) {
            d_converted.resize(2 * (length() + d_rows * shape().decimation));
        }
    }

    bool needs_conversion() const
    {
        return shape().input != sample_type::cf32 && shape().input != sample_type::cf64;
    }

    std::size_t compute(const row_range& range) override
    {
        const layout& s = shape();
        const std::size_t rows = std::min(range.rows, d_rows);
        const std::size_t span = std::min(range.newest + 1, length());
        for (std::size_t port = 0; port < s.batch; ++port) {
            const std::byte* stored =
                range.in.port(port) + (range.newest + 1 - span) * sample_bytes(s.input);
            const auto* samples = reinterpret_cast<const Real*>(stored);
            if (needs_conversion()) {
                const std::size_t count = span + (rows - 1) * s.decimation;
                convert(s.input, stored, count, 2, d_converted.data());
                samples = d_converted.data();
            }
            filter_rows(samples, span, range.column, rows);
            d_fft.run();
            deliver(range.out, port, rows);
        }
        return rows;
    }

    /// Fills the FFT's input. The first row's last sample is the `count`th.
    void
    filter_rows(const Real* samples, std::size_t count, unsigned column, std::size_t rows)
    {
        auto* out = reinterpret_cast<point*>(d_fft.in());
        const auto channels = static_cast<unsigned>(shape().channels);
        const auto step = static_cast<unsigned>(shape().decimation);
        while (rows > 0) {
            const auto span = static_cast<unsigned>(std::min(count, length()));
            const fold_shape together = fold_of(span, span == length() ? rows : 1);
            const std::size_t pitch = together.pitch() / 2;
            fold_into(d_sums, together, samples + 2 * (count - span), d_real_taps);
            if (!d_imaginary_taps.empty()) {
                fold_into(
                    d_turned, together, samples + 2 * (count - span), d_imaginary_taps);
                for (std::size_t i = 0; i < together.rows * pitch; ++i) {
                    d_sums[i] += point(-d_turned[i].imag(), d_turned[i].real());
                }
            }
            // A row's sums begin with the oldest sample's, and `column` is the newest's.
            for (std::size_t row = 0; row < together.rows; ++row, out += channels) {
                const point* sums = &d_sums[row * pitch];
                const unsigned zero = (span + channels - 1 - column) % channels;
                std::rotate_copy(sums, sums + zero, sums + channels, out);
                column += column + step < channels ? step : step - channels;
            }
            count += std::size_t(together.rows) * step;
            rows -= together.rows;
        }
    }

    fold_shape fold_of(std::size_t span, std::size_t rows) const
    {
        return { unsigned(2 * span),
                 unsigned(2 * shape().channels),
                 rows >= fold_shape::most_rows ? fold_shape::most_rows : 1,
                 unsigned(2 * shape().decimation) };
    }

    static void fold_into(volk::vector<point>& sums,
                          const fold_shape& together,
                          const Real* samples,
                          const volk::vector<Real>& taps)
    {
        const Real* oldest = taps.data() + taps.size() - together.count;
        fold(together, reinterpret_cast<Real*>(sums.data()), samples, oldest);
    }

    void deliver(stream::port_array out, std::size_t port, std::size_t rows) const
    {
        const layout& s = shape();
        if (has_whole_rows()) {
            std::copy_n(d_fft.out(), rows * s.channels, out.port<point>(port));
            return;
        }
        const std::size_t row_step = s.streams ? 1 : s.width;
        for (std::size_t i = 0; i < s.width; ++i) {
            point* to = s.streams ? out.port<point>(port * s.width + i)
                                  : out.port<point>(port) + i;
            const point* from = d_fft.out() + map()[i];
            for (std::size_t row = 0; row < rows; ++row) {
                to[row * row_step] = from[row * s.channels];
            }
        }
    }

    std::size_t d_rows;
    cpu_fft<Real> d_fft;
    volk::vector<Real> d_real_taps;
    volk::vector<Real> d_imaginary_taps;
    volk::vector<Real> d_converted;
    volk::vector<point> d_sums;
    volk::vector<point> d_turned; ///< the sums of the imaginary taps
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& /*work*/, const layout& shape)
{
    if (is_double(shape.input)) {
        return std::make_unique<cpu_engine<double>>(shape);
    }
    return std::make_unique<cpu_engine<float>>(shape);
}

} // namespace gr::gpudsp::pfb
