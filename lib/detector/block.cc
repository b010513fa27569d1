// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/inbox.h"
#include "detector/block.h"
#include "detector/options.h"
#include "detector/tally.h"
#include "detector/tracker.h"
#include "stream/messages.h"

namespace gr::gpudsp::detector {
namespace {

constexpr std::size_t most_kept_signals = 1 << 20;
constexpr std::size_t most_kept_channels = 1 << 23;

pmt::pmt_t message_of(const detected_signal& found)
{
    return stream::dictionary({ { "id", pmt::from_uint64(found.id) },
                                { "start", pmt::from_uint64(found.start) },
                                { "length", pmt::from_uint64(found.length) },
                                { "low", pmt::from_double(found.low) },
                                { "high", pmt::from_double(found.high) },
                                { "power", pmt::from_double(found.power) },
                                { "snr_db", pmt::from_double(found.snr_db) },
                                { "steady", pmt::from_bool(found.steady) },
                                { "ongoing", pmt::from_bool(found.ongoing) } });
}

pmt::pmt_t message_of(const channel_use& use)
{
    return stream::dictionary(
        { { "start", pmt::from_uint64(use.start) },
          { "length", pmt::from_uint64(use.length) },
          { "occupancy", pmt::init_f64vector(use.occupancy.size(), use.occupancy) },
          { "excess", pmt::init_f64vector(use.excess.size(), use.excess) } });
}

class signal_detector_impl final : public signal_detector,
                                   public for_scans,
                                   public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        return { { stream::floats(checked.shape.channels) }, {} };
    }

    signal_detector_impl(const options& given,
                         const settings& checked,
                         const stream::ports& sides)
        : gr::block("signal_detector", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { given.restart_tag }),
          d_engine(attach(new_engine(checked.shape, slice_inputs()))),
          d_tracker(int(given.channels), [this](const sighting& seen) { report(seen); }),
          d_tally(given.channels,
                  checked.period,
                  [this](channel_use use) { report(std::move(use)); }),
          d_mask{ waterfall_grid(int(given.channels)), {} },
          d_lowest_edge(given.first_freq - given.spacing / 2),
          d_spacing(given.spacing),
          d_sensitivity(given.sensitivity),
          d_signals(most_kept_signals),
          d_uses(most_kept_channels / given.channels)
    {
        use_sensitivity();
        ask_for_input_ring(4);
        flush_before_stop();
        message_port_register_out(d_signals_port);
        message_port_register_out(d_occupancy_port);
        when_outputs_arrive([this](std::size_t tiles) {
            d_engine.take_reports(tiles, [this](const tile_report& tile) { take(tile); });
        });
    }

    std::vector<detected_signal> take_signals() override { return d_signals.take(); }
    std::vector<channel_use> take_occupancy() override { return d_uses.take(); }
    double sensitivity() const override { return d_sensitivity; }

    void set_sensitivity(double sensitivity) override
    {
        checked_sensitivity(sensitivity);
        d_sensitivity = sensitivity;
        post("sensitivity", [this] { use_sensitivity(); });
    }

    void begin_scan() override
    {
        const auto turn = take_turn("begin a scan");
        d_mask.cells.resize(d_mask.grid.cells());
        d_engine.await_last_row(true);
    }

    void end_scan(double share) override
    {
        const auto turn = take_turn("end a scan");
        d_engine.await_last_row(false);
        d_engine.set_last_weight(float(within("share", share, 1e-12, 1)));
        continue_with_arrays();
    }

    const waterfall& mask() const override { return d_mask; }

private:
    void use_sensitivity()
    {
        d_engine.set_sensitivity(float(d_sensitivity));
        d_tracker.set_sensitivity(float(d_sensitivity));
    }

    void forget_stream() override
    {
        d_engine.forget_reports();
        d_tracker.clear();
        d_tally.clear();
        d_origin = 0;
    }

    void take(const tile_report& tile)
    {
        if (!d_mask.cells.empty()) {
            add_to_mask(tile, d_mask);
        }
        d_tracker.add(tile);
        d_tally.add(tile);
        d_origin += tile.is_last ? tile.stop : 0;
    }

    void report(const sighting& seen)
    {
        const outline& shape = seen.shape;
        deliver(detected_signal{ seen.id,
                                 d_origin + shape.start,
                                 std::uint64_t(shape.length()),
                                 d_lowest_edge + shape.low * d_spacing,
                                 d_lowest_edge + shape.high * d_spacing,
                                 shape.excess * d_spacing,
                                 10 * std::log10(shape.snr),
                                 seen.is_steady,
                                 seen.is_ongoing },
                d_signals_port,
                d_signals);
    }

    void report(channel_use use)
    {
        use.start += d_origin;
        deliver(std::move(use), d_occupancy_port, d_uses);
    }

    template <typename Result>
    void deliver(Result result, const pmt::pmt_t& port, inbox<Result>& kept)
    {
        if (pmt::is_null(message_subscribers(port))) {
            kept.add(std::move(result));
        } else {
            message_port_pub(port, message_of(result));
        }
    }

    engine& d_engine;
    tracker d_tracker;
    occupancy_tally d_tally;
    waterfall d_mask;
    const double d_lowest_edge;
    const double d_spacing;
    std::atomic<double> d_sensitivity;
    std::uint64_t d_origin = 0; ///< the spectra before the last restart

    const pmt::pmt_t d_signals_port = pmt::intern("signals");
    const pmt::pmt_t d_occupancy_port = pmt::intern("occupancy");
    inbox<detected_signal> d_signals;
    inbox<channel_use> d_uses;
};

} // namespace
} // namespace gr::gpudsp::detector

namespace gr::gpudsp {

signal_detector::sptr signal_detector::make(const options& given)
{
    return stream::make_block<detector::signal_detector_impl, detector::settings>(given);
}

} // namespace gr::gpudsp
