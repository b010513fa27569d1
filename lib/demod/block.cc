// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "demod/options.h"
#include "stream/messages.h"

namespace gr::gpudsp::demod {
namespace {

class demodulator_impl final : public demodulator, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        const port_type audio = stream::samples(
            sample_type::rf32, std::vector(s.streams ? 0 : 1, s.channels));
        return { { stream::samples(sample_type::cf32, { s.channels }) },
                 std::vector(s.streams ? s.channels : 1, audio) };
    }

    demodulator_impl(const options& given,
                     const settings& checked,
                     const stream::ports& sides)
        : gr::block("demodulator", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { "", true }, needs_of(checked.shape)),
          d_shape(checked.shape),
          d_audio_rate(given.samp_rate / double(d_shape.decimation)),
          d_engine(attach(loaded_engine(checked.channels))),
          d_options(given),
          d_delays(checked.delays)
    {
        set_nominal_rate(given.samp_rate == 1 ? 0 : given.samp_rate);
        message_port_register_out(d_squelch);
        when_outputs_arrive([this](std::size_t count) { report(count); });
    }

    double audio_rate() const override { return d_audio_rate; }

    std::vector<double> delays() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_delays;
    }

    std::vector<pmt::pmt_t> closings_at_end() override
    {
        const auto turn = take_turn("give its last closings");
        std::vector<pmt::pmt_t> messages;
        for (const squelch_event& event : d_engine.closings()) {
            messages.push_back(message_of(event));
        }
        return messages;
    }

    void set_mode(const per_channel<demodulator_mode>& mode) override
    {
        change(&options::mode, mode);
    }
    void set_squelch_db(const channel_numbers& squelch_db) override
    {
        change(&options::squelch_db, squelch_db);
    }
    void set_ctcss(const channel_numbers& ctcss) override
    {
        change(&options::ctcss, ctcss);
    }

private:
    /// Each call goes over a frame or more of old samples, so it should bring a few new
    /// ones.
    static stream::slice_needs needs_of(const layout& s)
    {
        return { 1, 2 * s.frame_samples * s.channels * sizeof(phasor) };
    }

    std::unique_ptr<engine> loaded_engine(const program& channels)
    {
        auto made = new_engine(d_shape);
        made->load(channels);
        return made;
    }

    template <typename Value>
    void change(Value options::*member, const Value& value)
    {
        const std::lock_guard lock(d_mutex);
        options next = d_options;
        next.*member = value;
        const auto checked = std::make_shared<const settings>(next);
        d_options = std::move(next);
        d_delays = checked->delays;
        post("channels", [this, checked] { d_engine.load(checked->channels); });
    }

    void forget_stream() override { d_arrived = 0; }

    void report(std::size_t count)
    {
        const std::uint64_t first = std::exchange(d_arrived, d_arrived + count);
        d_engine.take_events(d_arrived, [this, first](const squelch_event& event) {
            const pmt::pmt_t message = message_of(event);
            tag_arrived_output(d_shape.streams ? event.channel : 0,
                               event.index - first,
                               d_squelch,
                               message);
            message_port_pub(d_squelch, message);
        });
    }

    pmt::pmt_t message_of(const squelch_event& event) const
    {
        const auto decibels = [](auto power) {
            return pmt::from_double(10 * std::log10(power));
        };
        return stream::dictionary(
            { { "power_db", decibels(event.power) },
              { "since", pmt::from_uint64(event.since) },
              { "index", pmt::from_uint64(event.index) },
              { "open", pmt::from_bool(event.is_open) },
              { "channel", pmt::from_long(long(event.channel)) } },
            d_shape.floor_channels.empty()
                ? pmt::make_dict()
                : stream::dictionary({ { "floor_db", decibels(event.floor) } }));
    }

    const layout d_shape;
    const double d_audio_rate;
    engine& d_engine;
    const pmt::pmt_t d_squelch = pmt::intern("squelch");
    std::uint64_t d_arrived = 0;

    mutable std::mutex d_mutex; ///< guards the next two
    options d_options;
    std::vector<double> d_delays;
};

} // namespace
} // namespace gr::gpudsp::demod

namespace gr::gpudsp {

demodulator::sptr demodulator::make(const options& given)
{
    return stream::make_block<demod::demodulator_impl, demod::settings>(given);
}

} // namespace gr::gpudsp
