// SPDX-License-Identifier: GPL-3.0-or-later
// The spectrometer on the CPU: the channelizer's fold filters a few frames at once, and
// FFTW transforms each.

#include "common/cpu_fft.h"
#include "common/samples.h"
#include "fx/engine.h"
#include "fx/products.h"
#include "pfb/fold.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gr::gpudsp::fx {
namespace {

// Products are summed in float for this many frames, and those sums in double.
constexpr std::size_t float_run = 64;
// About so many samples are converted at once, and then stay in the cache.
constexpr std::size_t converted_samples = 1 << 16;

constexpr std::size_t cache_line = 64;
constexpr unsigned most_rows = pfb::fold_shape::most_rows;

/// Whether frames of so many numbers are folded together: each must stay aligned, and all
/// in the cache.
bool folds_together(std::size_t width)
{
    return width * sizeof(float) % cache_line == 0 && width <= converted_samples;
}

struct bin_value {
    float re;
    float im;
};

bin_value bin_of(const float* spectrum, std::size_t bin)
{
    return { spectrum[2 * bin], spectrum[2 * bin + 1] };
}

// These add one frame to planes of `bins` totals.

GPUDSP_ALSO_FOR("fma")
void add_power(float* __restrict plane, const float* x, std::size_t bins)
{
    for (std::size_t bin = 0; bin < bins; ++bin) {
        plane[bin] = add_real_product(plane[bin], bin_of(x, bin), bin_of(x, bin));
    }
}

GPUDSP_ALSO_FOR("fma")
void add_cross(float* __restrict re,
               float* __restrict im,
               const float* x,
               const float* y,
               std::size_t bins)
{
    for (std::size_t bin = 0; bin < bins; ++bin) {
        re[bin] = add_real_product(re[bin], bin_of(x, bin), bin_of(y, bin));
        im[bin] = add_imaginary_product(im[bin], bin_of(x, bin), bin_of(y, bin));
    }
}

GPUDSP_ALSO_FOR("fma")
void add_stokes(float* __restrict planes,
                const float* x,
                const float* y,
                std::size_t bins)
{
#pragma GCC ivdep
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const std::array feeds = { bin_of(x, bin), bin_of(y, bin) };
        std::array<float, stokes_products::planes> terms{};
        stokes_products::add(terms.data(), feeds.data());
        GPUDSP_FULLY_UNROLL
        for (std::size_t plane = 0; plane < terms.size(); ++plane) {
            planes[plane * bins + bin] += terms[plane];
        }
    }
}

class cpu_engine final : public engine
{
public:
    cpu_engine(const layout& s, const psd::window& filter, double samp_rate)
        : engine(s, filter, samp_rate),
          // A fold's lengths are even, so an odd size is always transformed as complex.
          d_parts(is_real(s.input) && s.nfft % 2 == 0 ? 1 : 2),
          d_width(s.nfft * d_parts),
          d_bins(s.bins()),
          d_most_frames(std::max(converted_samples / s.nfft, s.taps)),
          d_taps(filter.values.size() * d_parts),
          d_run(s.planes() * d_bins),
          d_sum(d_run.size())
    {
        for (std::size_t i = 0; i < d_taps.size(); ++i) {
            d_taps[i] = filter.values[i / d_parts];
        }
        const bool converts =
            s.input != (d_parts == 1 ? sample_type::rf32 : sample_type::cf32);
        using kind = cpu_fft<float>::kind;
        for (std::size_t input = 0; input < s.inputs; ++input) {
            d_inputs.push_back(
                { { { int(s.nfft) }, d_parts == 1 ? kind::real_forward : kind::forward },
                  volk::vector<float>(converts ? span_of(d_most_frames) * d_parts : 0),
                  volk::vector<float>(folds_together(d_width) ? most_rows * d_width
                                                              : 0) });
        }
    }

private:
    struct input_state {
        cpu_fft<float> fft;
        volk::vector<float> converted;
        volk::vector<float> folded;     ///< empty if frames are folded one by one
        const float* numbers = nullptr; ///< of the next frame to fold

        float* rows() { return folded.empty() ? fft.in() : folded.data(); }

        const float* spectrum() const
        {
            return reinterpret_cast<const float*>(fft.out());
        }
    };

    std::size_t span_of(std::size_t frames) const
    {
        return (frames + shape().taps - 1) * shape().nfft;
    }

    std::size_t add_frames(const psd::segment_range& in,
                           std::size_t done,
                           const readout& out) override
    {
        if (done == 0) {
            std::fill(d_run.begin(), d_run.end(), 0);
            std::fill(d_sum.begin(), d_sum.end(), 0);
        }
        const std::size_t frames = std::min(in.count, d_most_frames);
        find_numbers(in, frames);
        for (std::size_t left = frames, output = 0; left > 0;) {
            const unsigned rows = fold(left);
            for (unsigned row = 0; row < rows; ++row, --left) {
                transform(row);
                accumulate();
                if (++done == averages()) {
                    read_out(out, output++);
                    done = 0;
                } else if (done % float_run == 0) {
                    end_run();
                }
            }
        }
        return frames;
    }

    void find_numbers(const psd::segment_range& in, std::size_t frames)
    {
        const std::byte* stored = in.samples;
        for (input_state& input : d_inputs) {
            input.numbers = reinterpret_cast<const float*>(stored);
            if (!input.converted.empty()) {
                convert(shape().input,
                        stored,
                        span_of(frames),
                        int(d_parts),
                        input.converted.data());
                input.numbers = input.converted.data();
            }
            stored += in.port_stride;
        }
    }

    /// Returns how many of the next `frames` it has filtered.
    unsigned fold(std::size_t frames)
    {
        const unsigned rows =
            frames >= most_rows && !d_inputs[0].folded.empty() ? most_rows : 1;
        const pfb::fold_shape together{
            unsigned(d_taps.size()), unsigned(d_width), rows, unsigned(d_width)
        };
        for (input_state& input : d_inputs) {
            pfb::fold(together, input.rows(), input.numbers, d_taps.data());
            input.numbers += rows * d_width;
        }
        return rows;
    }

    void transform(unsigned row)
    {
        for (input_state& input : d_inputs) {
            input.fft.run_on(input.rows() + row * d_width);
        }
    }

    void accumulate()
    {
        float* plane = d_run.data();
        if (shape().products == spectrometer_products::stokes) {
            add_stokes(plane, d_inputs[0].spectrum(), d_inputs[1].spectrum(), d_bins);
            return;
        }
        const std::size_t port_size = d_run.size() / shape().ports();
        for (auto x = d_inputs.begin(); x != d_inputs.end(); ++x) {
            add_power(plane, x->spectrum(), d_bins);
            plane += port_size;
            for (auto y = x + 1; shape().is_complex() && y != d_inputs.end(); ++y) {
                add_cross(plane, plane + d_bins, x->spectrum(), y->spectrum(), d_bins);
                plane += port_size;
            }
        }
    }

    void end_run()
    {
        for (std::size_t cell = 0; cell < d_run.size(); ++cell) {
            d_sum[cell] += std::exchange(d_run[cell], 0);
        }
    }

    void read_out(const readout out, std::size_t output)
    {
        end_run();
        double* sum = d_sum.data();
        for (unsigned plane = 0, planes = shape().planes(); plane < planes; ++plane) {
            for (unsigned bin = 0; bin < d_bins; ++bin) {
                out.put(output, plane, bin, std::exchange(*sum++, 0));
            }
        }
    }

    const std::size_t d_parts; ///< the numbers in a sample, as it is transformed
    const std::size_t d_width; ///< those in a folded frame
    const std::size_t d_bins;
    const std::size_t d_most_frames;
    volk::vector<float> d_taps; ///< each once for each part
    std::vector<input_state> d_inputs;
    volk::vector<float> d_run;
    std::vector<double> d_sum;
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& /*work*/,
                                        const layout& shape,
                                        const psd::window& filter,
                                        double samp_rate)
{
    return std::make_unique<cpu_engine>(shape, filter, samp_rate);
}

} // namespace gr::gpudsp::fx
