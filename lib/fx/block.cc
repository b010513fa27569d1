// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/fast_sizes.h"
#include "fx/options.h"

namespace gr::gpudsp::fx {
namespace {

class spectrometer_impl final : public spectrometer, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        const sample_type output = s.is_complex() ? sample_type::cf32 : sample_type::rf32;
        return { std::vector(s.inputs, stream::samples(s.input)),
                 std::vector(s.ports(), stream::samples(output, { s.bins() })) };
    }

    spectrometer_impl(const options& given,
                      const settings& checked,
                      const stream::ports& sides)
        : gr::block("spectrometer", sides.inputs(), sides.outputs()),
          stream::block(given, sides, tag_rules(given)),
          d_frames(checked.shape.frames()),
          d_samp_rate(checked.samp_rate),
          d_bandwidth(checked.filter.bandwidth())
    {
        attach(new_engine(checked.shape, checked.filter, d_samp_rate))
            .set_averages(checked.averages);
        // The default of 1 stands for normalised frequency, and says nothing of time.
        set_nominal_rate(d_samp_rate == 1 ? 0 : d_samp_rate);
        warn_of_slow_sizes(*d_logger, { { "nfft", d_frames.nfft } });
    }

    std::vector<double> frequencies() const override
    {
        return d_frames.frequencies(d_samp_rate);
    }

    double rbw() const override { return d_samp_rate * d_bandwidth; }

private:
    static stream::tag_rules tag_rules(const options& given)
    {
        stream::tag_rules rules{ given.restart_tag };
        rules.separate_inputs = given.products == spectrometer_products::power;
        return rules;
    }

    const psd::layout d_frames;
    const double d_samp_rate;
    const double d_bandwidth;
};

} // namespace
} // namespace gr::gpudsp::fx

namespace gr::gpudsp {

spectrometer::sptr spectrometer::make(const options& given)
{
    return stream::make_block<fx::spectrometer_impl, fx::settings>(given);
}

} // namespace gr::gpudsp
