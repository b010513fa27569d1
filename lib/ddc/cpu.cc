// SPDX-License-Identifier: GPL-3.0-or-later
// The tuner on the CPU: a block at a time, and its channels in groups that fill a cache
// line of each output vector.

#include "common/cpu_fft.h"
#include "ddc/engine.h"

#include <algorithm>

namespace gr::gpudsp::ddc {
namespace {

constexpr std::size_t group_channels = 8;

GPUDSP_ALSO_FOR("fma")
void weigh_bins(phasor* __restrict out,
                const phasor* bins,
                const phasor* ramp,
                const float* gains,
                int count)
{
    for (int i = 0; i < count; ++i) {
        const phasor turned = bins[i] * ramp[i];
        out[i].re = turned.re * gains[i];
        out[i].im = turned.im * gains[i];
    }
}

GPUDSP_ALSO_FOR("avx2")
void mix(phasor* __restrict out,
         const phasor* points,
         int count,
         std::uint64_t phase,
         std::uint64_t step)
{
    constexpr int stretch = 512; // over which the phases' upper halves are exact enough
    for (int first = 0; first < count; first += stretch, phase -= stretch * step) {
        const int end = std::min(first + stretch, count);
        const auto start = unsigned(phase >> 32);
        const auto fall = unsigned(step >> 32);
        for (int i = first; i < end; ++i) {
            const phasor mixed = points[i] * at_phase(start - (i - first) * fall);
            out[i].re = mixed.re;
            out[i].im = mixed.im;
        }
    }
}

class cpu_engine final : public engine
{
    using fft = cpu_fft<float>;

public:
    explicit cpu_engine(const layout& s)
        : engine(s, 1),
          d_group(std::min(s.channels(), group_channels)),
          d_forward({ s.cut.size },
                    is_real(s.input) ? fft::kind::real_forward : fft::kind::forward),
          d_inverse({ s.cut.bins }, fft::kind::reverse, int(d_group)),
          d_mirrored(is_real(s.input) ? s.cut.size : 0),
          d_ramp(s.cut.bins),
          d_mixed(d_group * s.block_rows()),
          d_tunings(s.channels()),
          d_gains(s.channels() * s.cut.bins)
    {}

private:
    void load_channels(std::size_t first,
                       const std::vector<tuning>& tunings,
                       const std::vector<float>& gains) override
    {
        std::copy(tunings.begin(), tunings.end(), &d_tunings[first]);
        std::copy(gains.begin(), gains.end(), &d_gains[first * shape().cut.bins]);
    }

    void compute(const block_run& run) override
    {
        const phasor* spectrum = transform_samples(run);
        const block_place place = run.place_of(0);
        const float turns = place.advance / float(run.cut.bins);
        for (int bin = 0; bin < run.cut.bins; ++bin) {
            d_ramp[bin] = place.ramp(bin, turns);
        }
        for (std::size_t first = 0; first < shape().channels(); first += d_group) {
            const std::size_t count = std::min(d_group, shape().channels() - first);
            for (std::size_t i = 0; i < count; ++i) {
                gather(spectrum, first + i, i);
            }
            d_inverse.run();
            deliver(run, place, first, count);
        }
    }

    const phasor* transform_samples(const block_run& run)
    {
        const sample_type type = shape().input;
        const std::size_t parts = parts_of(type);
        const int size = run.cut.size;
        const int first = run.first_sample(0);
        const int end = run.end_sample(0);
        float* in = d_forward.in();
        std::fill(in, in + parts * first, 0.0F);
        convert(type,
                static_cast<const std::byte*>(run.samples) +
                    (run.origin + first) * sample_bytes(type),
                end - first,
                int(parts),
                in + parts * first);
        std::fill(in + parts * end, in + parts * run.cut.span(), 0.0F);
        d_forward.run();
        const auto* bins = reinterpret_cast<const phasor*>(d_forward.out());
        if (parts == 2) {
            return bins;
        }
        std::copy_n(bins, size / 2 + 1, d_mirrored.begin());
        for (int bin = size / 2 + 1; bin < size; ++bin) {
            d_mirrored[bin] = { bins[size - bin].re, -bins[size - bin].im };
        }
        return d_mirrored.data();
    }

    /// A channel's bins wrap around the band's edge, and do so often if it interpolates.
    void gather(const phasor* spectrum, std::size_t channel, std::size_t slot)
    {
        const geometry& cut = shape().cut;
        phasor* out = reinterpret_cast<phasor*>(d_inverse.in()) + slot * cut.bins;
        const float* gains = &d_gains[channel * cut.bins];
        int bin = int(d_tunings[channel].lowest_bin);
        for (int done = 0; done < cut.bins; bin = 0) {
            const int count = std::min(cut.bins - done, cut.size - bin);
            weigh_bins(out + done, spectrum + bin, &d_ramp[done], gains + done, count);
            done += count;
        }
    }

    void deliver(const block_run& run,
                 const block_place& place,
                 std::size_t first,
                 std::size_t count)
    {
        phasor* out = static_cast<phasor*>(run.out) + first * run.channel_step;
        const auto* points = reinterpret_cast<const phasor*>(d_inverse.out());
        const bool is_in_rows = run.row_step > 1;
        const std::size_t rows = place.rows;
        for (std::size_t i = 0; i < count; ++i) {
            const tuning& channel = d_tunings[first + i];
            mix(is_in_rows ? &d_mixed[i * rows] : out + i * run.channel_step,
                points + i * run.cut.bins + place.skipped,
                place.rows,
                place.phase_of(channel) - place.skipped * channel.output_step,
                channel.output_step);
        }
        for (std::size_t row = 0; is_in_rows && row < rows; ++row) {
            for (std::size_t i = 0; i < count; ++i) {
                out[row * run.row_step + i] = d_mixed[i * rows + row];
            }
        }
    }

    const std::size_t d_group;
    fft d_forward;
    fft d_inverse;
    std::vector<phasor> d_mirrored; ///< the whole spectrum of real samples
    std::vector<phasor> d_ramp;
    std::vector<phasor> d_mixed;
    std::vector<tuning> d_tunings;
    std::vector<float> d_gains;
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& /*work*/, const layout& shape)
{
    return std::make_unique<cpu_engine>(shape);
}

} // namespace gr::gpudsp::ddc
