// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "flagger/options.h"
#include "stream/messages.h"

#include <numeric>

namespace gr::gpudsp::flagger {
namespace {

class rfi_flagger_impl final : public rfi_flagger, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const port_type spectra = stream::floats(checked.shape.channels);
        return { { spectra }, { spectra, { 'u', 1, spectra.shape } }, 1 };
    }

    rfi_flagger_impl(const options& given,
                     const settings& checked,
                     const stream::ports& sides)
        : gr::block("rfi_flagger", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { given.restart_tag }),
          d_engine(attach(new_engine(checked.shape, checked.tune, slice_outputs()))),
          d_channels(checked.shape.channels),
          d_zero_is_data(given.zero_is_data),
          d_sensitivity(given.sensitivity)
    {
        // A path that bypasses this block and rejoins it must wait for it in that ring.
        ask_for_input_ring(4 * checked.shape.block);
        message_port_register_out(d_stats);
        when_outputs_arrive([this](std::size_t count) { report(count); });
    }

    double sensitivity() const override { return d_sensitivity; }

    void set_sensitivity(double sensitivity) override
    {
        checked_sensitivity(sensitivity);
        d_sensitivity = sensitivity;
        post("sensitivity", [this] { d_engine.set_sensitivity(float(d_sensitivity)); });
    }

private:
    void forget_stream() override
    {
        d_engine.forget_reports();
        d_arrived = 0;
    }

    void report(std::size_t count)
    {
        d_arrived += count;
        d_engine.take_reports(d_arrived,
                              [this](const block_report& found) { publish(found); });
    }

    void publish(const block_report& found)
    {
        if (found.negative > 0.1F && !d_warned) {
            d_warned = true;
            d_logger->warn("much of its input is negative, and so flagged: it looks like "
                           "dB, and must be linear power (db=False)");
        }
        if (found.zero > 0.01F && !d_zero_is_data && !d_warned) {
            d_warned = true;
            d_logger->warn("much of its input is zero, and so flagged: if 0 is a level, "
                           "as in spectra of a few bits, give zero_is_data=True");
        }
        if (pmt::is_null(message_subscribers(d_stats))) {
            return;
        }
        const double sum =
            std::accumulate(found.flagged, found.flagged + d_channels, 0.0);
        const pmt::pmt_t stats = stream::dictionary(
            { { "offset", pmt::from_uint64(found.first) },
              { "spectra", pmt::from_uint64(found.spectra) },
              { "fraction", pmt::from_double(sum / double(d_channels)) },
              { "channels", pmt::init_f32vector(d_channels, found.flagged) } });
        message_port_pub(d_stats, stats);
    }

    engine& d_engine;
    const std::size_t d_channels;
    const bool d_zero_is_data;
    const pmt::pmt_t d_stats = pmt::intern("stats");
    std::atomic<double> d_sensitivity;
    std::uint64_t d_arrived = 0;
    bool d_warned = false;
};

} // namespace
} // namespace gr::gpudsp::flagger

namespace gr::gpudsp {

rfi_flagger::sptr rfi_flagger::make(const options& given)
{
    return stream::make_block<flagger::rfi_flagger_impl, flagger::settings>(given);
}

} // namespace gr::gpudsp
