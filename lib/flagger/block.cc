// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "flagger/options.h"

#include <gnuradio/io_signature.h>

#include <numeric>

namespace gr::gpudsp {
namespace {

class rfi_flagger_impl final : public rfi_flagger, public stream::block
{
public:
    rfi_flagger_impl(const options& given,
                     const rfi::layout& shape,
                     const rfi::tuning& tune)
        : gr::block(
              "rfi_flagger",
              stream::ports(1, shape.channels * sizeof(float)),
              gr::io_signature::makev(
                  1, 2, { int(shape.channels * sizeof(float)), int(shape.channels) })),
          stream::block(given, given.restart_tag),
          d_engine(
              attach(rfi::make_engine(shape, tune, slice_outputs(), compute_queue()))),
          d_channels(shape.channels),
          d_sensitivity(given.sensitivity)
    {
        // A path that bypasses this block and rejoins it must wait for it in that ring.
        ask_for_input_ring(4 * shape.block);
        message_port_register_out(d_stats);
    }

    double sensitivity() const override { return d_sensitivity; }

    void set_sensitivity(double sensitivity) override
    {
        rfi::checked_sensitivity(sensitivity);
        d_sensitivity = sensitivity;
        post("sensitivity", [this] { d_engine.set_sensitivity(float(d_sensitivity)); });
    }

private:
    void forget_stream() override
    {
        d_engine.forget_reports();
        d_arrived = 0;
    }

    void outputs_arrived(std::size_t count) override
    {
        d_arrived += count;
        d_engine.take_reports(d_arrived,
                              [this](const rfi::block_report& found) { publish(found); });
    }

    void publish(const rfi::block_report& found)
    {
        if (found.negative > 0.1F && !d_warned) {
            d_warned = true;
            d_logger->warn("much of its input is negative, and so flagged: it looks like "
                           "dB, and must be linear power (db=False)");
        }
        if (pmt::is_null(message_subscribers(d_stats))) {
            return;
        }
        const double sum =
            std::accumulate(found.flagged, found.flagged + d_channels, 0.0);
        pmt::pmt_t stats = pmt::make_dict();
        const auto add = [&stats](const char* key, const pmt::pmt_t& value) {
            stats = pmt::dict_add(stats, pmt::intern(key), value);
        };
        add("offset", pmt::from_uint64(found.first));
        add("spectra", pmt::from_uint64(found.spectra));
        add("fraction", pmt::from_double(sum / double(d_channels)));
        add("channels", pmt::init_f32vector(d_channels, found.flagged));
        message_port_pub(d_stats, stats);
    }

    rfi::engine& d_engine;
    const std::size_t d_channels;
    const pmt::pmt_t d_stats = pmt::intern("stats");
    std::atomic<double> d_sensitivity;
    std::uint64_t d_arrived = 0;
    bool d_warned = false;
};

} // namespace

rfi_flagger::sptr rfi_flagger::make(const options& given)
{
    const rfi::layout shape = rfi::checked_layout(given);
    return gnuradio::make_block_sptr<rfi_flagger_impl>(
        given, shape, rfi::checked_tuning(given));
}

} // namespace gr::gpudsp
