// SPDX-License-Identifier: GPL-3.0-or-later
// The PSD on the CPU: one segment at a time, with VOLK and FFTW.

#include "common/cpu_fft.h"
#include "common/samples.h"
#include "psd/engine.h"

#include <volk/volk.h>

#include <algorithm>
#include <limits>

namespace gr::gpudsp::psd {
namespace {

// Powers are summed in float for this many segments, and those sums in double.
constexpr std::size_t float_run = 64;

class cpu_engine final : public engine
{
public:
    explicit cpu_engine(const layout& s)
        : engine(s),
          d_parts(is_real(s.input) ? 1 : 2),
          d_bins(static_cast<unsigned>(s.bins())),
          d_fft({ static_cast<int>(s.nfft) },
                d_parts == 1 ? cpu_fft<float>::kind::real_forward
                             : cpu_fft<float>::kind::forward),
          d_window(s.nperseg * d_parts),
          d_power(d_bins),
          d_run(d_bins),
          d_sum(d_bins),
          d_squares(s.wants(psd_detector::kurtosis) ? d_bins : 0),
          d_max(s.wants_extremes() ? d_bins : 0),
          d_min(d_max.size())
    {}

private:
    void load_window(const std::vector<float>& values) override
    {
        for (std::size_t i = 0; i < d_window.size(); ++i) {
            d_window[i] = values[i / d_parts];
        }
    }

    std::size_t add_segments(const std::byte* in,
                             std::size_t segments,
                             std::size_t done,
                             const readout& out) override
    {
        if (done == 0) {
            clear();
        }
        const std::size_t taken = std::min(segments, out.averages - done);
        for (std::size_t s = 0; s < taken; ++s) {
            transform(in + s * shape().hop * sample_bytes(shape().input));
            accumulate();
            if (++done % float_run == 0 || done == out.averages) {
                end_run();
            }
        }
        if (done == out.averages) {
            read_out(out);
        }
        return taken;
    }

    void clear()
    {
        std::fill(d_run.begin(), d_run.end(), 0);
        std::fill(d_sum.begin(), d_sum.end(), 0);
        std::fill(d_squares.begin(), d_squares.end(), 0);
        std::fill(d_max.begin(), d_max.end(), 0);
        std::fill(d_min.begin(), d_min.end(), std::numeric_limits<float>::infinity());
    }

    void transform(const std::byte* segment)
    {
        const layout& s = shape();
        const auto* samples = reinterpret_cast<const float*>(segment);
        if (s.detrend || (s.input != sample_type::cf32 && s.input != sample_type::rf32)) {
            convert(s.input, segment, s.nperseg, d_parts, d_fft.in());
            samples = d_fft.in();
        }
        if (s.detrend) {
            remove_mean(d_fft.in());
        }
        volk_32f_x2_multiply_32f(d_fft.in(), samples, d_window.data(), d_window.size());
        d_fft.run();
    }

    void remove_mean(float* samples) const
    {
        for (int part = 0; part < d_parts; ++part) {
            double mean = 0;
            for (std::size_t i = part; i < d_window.size(); i += d_parts) {
                mean += samples[i];
            }
            mean /= static_cast<double>(shape().nperseg);
            for (std::size_t i = part; i < d_window.size(); i += d_parts) {
                samples[i] = static_cast<float>(samples[i] - mean);
            }
        }
    }

    void accumulate()
    {
        if (d_squares.empty()) {
            volk_32fc_magnitude_squared_32f(d_power.data(), d_fft.out(), d_bins);
            volk_32f_x2_add_32f(d_run.data(), d_run.data(), d_power.data(), d_bins);
        } else {
            // A fourth power leaves float's range at quite ordinary signal levels.
            for (unsigned bin = 0; bin < d_bins; ++bin) {
                const std::complex<double> value = d_fft.out()[bin];
                const double power =
                    value.real() * value.real() + value.imag() * value.imag();
                d_power[bin] = static_cast<float>(power);
                d_sum[bin] += power;
                d_squares[bin] += power * power;
            }
        }
        if (!d_max.empty()) {
            volk_32f_x2_max_32f(d_max.data(), d_max.data(), d_power.data(), d_bins);
            volk_32f_x2_min_32f(d_min.data(), d_min.data(), d_power.data(), d_bins);
        }
    }

    void end_run()
    {
        for (unsigned bin = 0; bin < d_bins; ++bin) {
            d_sum[bin] += d_run[bin];
            d_run[bin] = 0;
        }
    }

    void read_out(const readout out) const
    {
        for (unsigned bin = 0; bin < d_bins; ++bin) {
            const std::size_t at = out.position(0, bin);
            out.put_mean(at, bin, d_sum[bin]);
            if (!d_max.empty()) {
                out.put_extremes(at, bin, d_sum[bin], d_max[bin], d_min[bin]);
            }
            if (!d_squares.empty()) {
                out.put_kurtosis(at, d_sum[bin], d_squares[bin]);
            }
        }
    }

    const int d_parts;
    const unsigned d_bins;
    cpu_fft<float> d_fft;
    volk::vector<float> d_window; ///< each value twice for complex samples
    volk::vector<float> d_power;
    volk::vector<float> d_run;
    std::vector<double> d_sum;
    std::vector<double> d_squares;
    volk::vector<float> d_max;
    volk::vector<float> d_min;
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& /*work*/, const layout& shape)
{
    return std::make_unique<cpu_engine>(shape);
}

} // namespace gr::gpudsp::psd
