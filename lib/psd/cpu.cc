// SPDX-License-Identifier: GPL-3.0-or-later
// The PSD on the CPU: one segment at a time, with VOLK and FFTW.

#include "common/cpu_fft.h"
#include "common/samples.h"
#include "psd/engine.h"
#include "psd/trend.h"

#include <volk/volk.h>

#include <algorithm>
#include <array>
#include <limits>

namespace gr::gpudsp::psd {
namespace {

// Powers are summed in float for this many segments, and those sums in double.
constexpr std::size_t float_run = 64;

/// Writes a segment, less its trend and times the window. Its `length` samples have
/// `parts` numbers each. The sums have lanes of their own, so that they are vectorised.
template <typename Real>
[[gnu::always_inline]] inline void detrend_with(const Real* in,
                                                unsigned length,
                                                unsigned parts,
                                                bool slopes,
                                                const float* window,
                                                float* out)
{
    constexpr unsigned lanes = 16;
    const unsigned count = length * parts;
    const double step = double(lanes) / parts;
    std::array<double, lanes> first_times;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        first_times[lane] = trend::time_of(lane / parts, length);
    }
    const auto each_number = [&](const auto& action) __attribute__((always_inline))
    {
        std::size_t first = 0;
        double later = 0;
        for (; first + lanes <= count; first += lanes, later += step) {
            GPUDSP_VECTOR_LOOP
            for (unsigned lane = 0; lane < lanes; ++lane) {
                action(first + lane, lane, first_times[lane] + later);
            }
        }
        for (unsigned lane = 0; first + lane < count; ++lane) {
            action(first + lane, lane, first_times[lane] + later);
        }
    };

    std::array<double, lanes> sums{};
    std::array<double, lanes> moments{};
    each_number([&](std::size_t at, unsigned lane, double time) {
        sums[lane] += in[at];
        moments[lane] += in[at] * time;
    });
    for (unsigned lane = parts; lane < lanes; ++lane) {
        sums[lane % parts] += sums[lane];
        moments[lane % parts] += moments[lane];
    }
    const std::array<trend, 2> lines = {
        trend::fit(sums[0], moments[0], length, slopes),
        trend::fit(sums[parts - 1], moments[parts - 1], length, slopes)
    };
    std::array<double, lanes> means;
    std::array<double, lanes> rises;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        means[lane] = lines[lane % 2].mean;
        rises[lane] = lines[lane % 2].slope;
    }
    each_number([&](std::size_t at, unsigned lane, double time) {
        out[at] = float(in[at] - trend{ means[lane], rises[lane] }.at(time)) * window[at];
    });
}

GPUDSP_ALSO_FOR("fma")
void detrend(const float* __restrict in,
             unsigned length,
             unsigned parts,
             bool slopes,
             const float* __restrict window,
             float* __restrict out)
{
    detrend_with(in, length, parts, slopes, window, out);
}

GPUDSP_ALSO_FOR("fma")
void detrend(const double* __restrict in,
             unsigned length,
             unsigned parts,
             bool slopes,
             const float* __restrict window,
             float* __restrict out)
{
    detrend_with(in, length, parts, slopes, window, out);
}

class cpu_engine final : public engine
{
public:
    explicit cpu_engine(const layout& s)
        : engine(s),
          d_parts(s.is_one_sided() ? 1 : 2),
          d_bins(static_cast<unsigned>(s.bins())),
          d_fft({ static_cast<int>(s.nfft) },
                d_parts == 1 ? cpu_fft<float>::kind::real_forward
                             : cpu_fft<float>::kind::forward),
          d_window(s.nperseg * d_parts),
          d_floats(is_detrended() && !is_double(s.input) ? d_window.size() : 0),
          d_doubles(is_detrended() && is_double(s.input) ? d_window.size() : 0),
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

    std::size_t
    add_segments(const segment_range& in, std::size_t done, const readout& out) override
    {
        if (done == 0) {
            clear();
        }
        const std::size_t taken = std::min(in.count, out.averages - done);
        for (std::size_t s = 0; s < taken; ++s) {
            transform(in.samples + s * shape().hop * sample_bytes(shape().input));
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

    bool is_detrended() const { return shape().detrend != psd_detrend::none; }

    /// A segment as numbers of that type, converted into `spare` unless it has them.
    template <typename Real>
    const Real* numbers_of(const std::byte* segment, Real* spare) const
    {
        const layout& s = shape();
        const bool are_stored = with_sample_type(s.input, [this](auto* null) {
            using sample = pointee<decltype(null)>;
            return std::is_same_v<typename sample::number, Real> &&
                   sample::parts == d_parts;
        });
        if (are_stored) {
            return reinterpret_cast<const Real*>(segment);
        }
        convert(s.input, segment, s.nperseg, d_parts, spare);
        return spare;
    }

    void transform(const std::byte* segment)
    {
        const auto detrend_through = [&](auto& spare) {
            detrend(numbers_of(segment, spare.data()),
                    shape().nperseg,
                    d_parts,
                    shape().detrend == psd_detrend::linear,
                    d_window.data(),
                    d_fft.in());
        };
        if (!is_detrended()) {
            volk_32f_x2_multiply_32f(d_fft.in(),
                                     numbers_of(segment, d_fft.in()),
                                     d_window.data(),
                                     d_window.size());
        } else if (is_double(shape().input)) {
            detrend_through(d_doubles);
        } else {
            detrend_through(d_floats);
        }
        d_fft.run();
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

    /// As put_mean() for linear power, in loops that are vectorised.
    void read_out_mean(const readout& out) const
    {
        const auto scaled = [scale = out.mean_scale * (out.fold ? 2 : 1)](double sum) {
            return float(sum * scale);
        };
        const auto wraps = d_sum.begin() + std::min(d_bins, out.nfft - out.rotation);
        std::transform(d_sum.begin(), wraps, out.mean + out.rotation, scaled);
        std::transform(wraps, d_sum.end(), out.mean, scaled);
        for (const unsigned bin : { 0U, d_bins - 1 }) { // those that may not be doubled
            out.put_mean(out.position(0, bin), bin, d_sum[bin]);
        }
    }

    void read_out(const readout out) const
    {
        if (out.mean != nullptr && !out.db && shape().detectors.size() == 1) {
            read_out_mean(out);
            return;
        }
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
    volk::vector<float> d_floats; ///< these two take a segment before it is detrended
    volk::vector<double> d_doubles;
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
