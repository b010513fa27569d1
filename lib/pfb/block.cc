// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/fast_sizes.h"
#include "pfb/options.h"

namespace gr::gpudsp::pfb {
namespace {

class channelizer_impl final : public channelizer, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        const port_type output{ 'c',
                                s.point_bytes(),
                                std::vector(s.streams ? 0 : 1, s.width) };
        return { std::vector(s.batch, stream::samples(s.input)),
                 std::vector(s.output_ports(), output) };
    }

    channelizer_impl(const options& given, settings checked, const stream::ports& sides)
        : gr::block("channelizer", sides.inputs(), sides.outputs()),
          stream::block(given, sides, tag_rules()),
          d_settings(std::move(checked)),
          d_engine(attach(loaded_engine())),
          d_tunings(shape().batch)
    {
        warn_of_slow_sizes(*d_logger, { { "channels", shape().channels } });
    }

    std::int64_t channels() const override { return std::int64_t(shape().channels); }
    std::int64_t decimation() const override { return std::int64_t(shape().decimation); }

    filter_taps taps() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_settings.filter->taps();
    }

    std::vector<std::int64_t> channel_map() const override
    {
        const std::lock_guard lock(d_mutex);
        return { d_settings.map.begin(), d_settings.map.end() };
    }

    std::vector<double> frequencies(double samp_rate) const override
    {
        std::vector<double> offsets;
        for (const std::int64_t channel : channel_map()) {
            offsets.push_back(offset_of(channel, samp_rate));
        }
        return offsets;
    }

    void set_taps(const filter_taps& taps) override
    {
        const shared_filter filter = checked_filter(taps, shape());
        const std::lock_guard lock(d_mutex);
        d_settings.filter = filter;
        post("taps", [this, filter] { d_engine.set_taps(*filter); });
    }

    void set_channel_map(const std::vector<std::int64_t>& channel_map) override
    {
        const std::vector<int> map = checked_map(channel_map, shape());
        const std::lock_guard lock(d_mutex);
        d_settings.map = map;
        post("map", [this, map] { use_map(map); });
    }

private:
    /// What an input's tags last said.
    struct tuning {
        std::optional<double> centre;
        double rate = 0;
    };

    static stream::tag_rules tag_rules()
    {
        stream::tag_rules rules;
        rules.scales_rate = true;
        rules.separate_inputs = true;
        return rules;
    }

    static pmt::pmt_t rx_freq() { return pmt::intern("rx_freq"); }

    const layout& shape() const { return d_settings.shape; }

    std::unique_ptr<engine> loaded_engine()
    {
        auto made = new_engine(shape());
        made->set_taps(*d_settings.filter);
        made->set_map(d_settings.map);
        return made;
    }

    double offset_of(std::int64_t channel, double rate) const
    {
        const std::int64_t steps =
            2 * channel < channels() ? channel : channel - channels();
        return double(steps) * rate / double(channels());
    }

    /// The centre of a stream port's channel, as a tag's value; null if it is unknown.
    pmt::pmt_t centre_of(std::size_t port) const
    {
        const tuning& input = d_tunings[port / shape().width];
        if (!input.centre || input.rate == 0) {
            return nullptr;
        }
        const int channel = d_engine.map()[port % shape().width];
        return pmt::from_double(*input.centre + offset_of(channel, input.rate));
    }

    void use_map(const std::vector<int>& map)
    {
        const std::vector<int> before = d_engine.map();
        d_engine.set_map(map);
        for (std::size_t port = 0; shape().streams && port < shape().output_ports();
             ++port) {
            const std::size_t entry = port % shape().width;
            if (map[entry] != before[entry] && centre_of(port)) {
                tag_next_output(port, rx_freq(), centre_of(port));
            }
        }
    }

    void forget_stream() override { d_tunings.assign(shape().batch, {}); }

    pmt::pmt_t tag_value(const stream::tag_queue::entry& moved, std::size_t port) override
    {
        const std::optional<double> number = stream::tag_number(moved.tag.value);
        const bool is_centre = number && pmt::eq(moved.tag.key, rx_freq());
        if (shape().streams) {
            tuning& input = d_tunings[port / shape().width];
            input = { is_centre ? number : input.centre, moved.rate };
            if (is_centre && centre_of(port)) {
                return centre_of(port);
            }
        }
        return moved.tag.value;
    }

    mutable std::mutex d_mutex;
    settings d_settings;
    engine& d_engine;
    std::vector<tuning> d_tunings; ///< for the block's own thread
};

} // namespace
} // namespace gr::gpudsp::pfb

namespace gr::gpudsp {

channelizer::sptr channelizer::make(const options& given)
{
    return stream::make_block<pfb::channelizer_impl, pfb::settings>(given);
}

} // namespace gr::gpudsp
