// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "channelizer/engine.h"
#include "common/arguments.h"
#include "common/fast_sizes.h"
#include "stream/rings.h"

#include <gr-gpudsp/channelizer.h>

#include <numeric>

namespace gr::gpudsp {
namespace {

constexpr std::int64_t largest_batch = 4096;
constexpr std::size_t most_ports = 65536;

pfb::layout checked_layout(const channelizer_options& given)
{
    pfb::layout shape;
    shape.input = given.input;
    shape.channels = in_range("channels", given.channels, 2, pfb::most_channels);
    shape.decimation = in_range("decimation",
                                given.decimation.value_or(given.channels),
                                1,
                                given.channels,
                                "channels");
    shape.batch = in_range("batch", given.batch, 1, largest_batch);
    shape.width = given.channel_map ? given.channel_map->size() : shape.channels;
    shape.streams = given.output == channelizer_output::streams;
    if (shape.width == 0) {
        refuse("channel_map", "[]", "must list at least one channel");
    }
    if (shape.output_ports() > most_ports) {
        refuse("output",
               "'streams'",
               "gives batch times channel_map's length, " +
                   std::to_string(shape.output_ports()) + " ports, and the limit is " +
                   std::to_string(most_ports) + "; use 'vector'");
    }
    if (!shape.streams) {
        stream::require_ring_fits("the length of channel_map",
                                  static_cast<std::int64_t>(shape.width),
                                  shape.width,
                                  shape.point_bytes());
    }
    return shape;
}

std::vector<int> checked_map(const std::vector<std::int64_t>& given,
                             const pfb::layout& shape)
{
    if (given.size() != shape.width) {
        refuse("channel_map",
               describe(given),
               "must keep its length of " + std::to_string(shape.width));
    }
    const auto channels = static_cast<std::int64_t>(shape.channels);
    std::vector<int> map;
    for (const std::int64_t entry : given) {
        const std::string name = "channel_map[" + std::to_string(map.size()) + "]";
        in_range(name, entry, -channels, channels - 1);
        map.push_back(static_cast<int>((entry + channels) % channels));
    }
    return map;
}

using shared_filter = std::shared_ptr<const pfb::prototype>;

shared_filter checked_filter(const filter_taps& taps, const pfb::layout& shape)
{
    return std::make_shared<pfb::prototype>(taps, is_double(shape.input));
}

/// The options, checked before anything is allocated.
struct channelizer_settings {
    pfb::layout shape;
    std::vector<int> map;
    shared_filter filter;

    explicit channelizer_settings(const channelizer_options& given)
        : shape(checked_layout(given)), map(shape.width)
    {
        std::iota(map.begin(), map.end(), 0);
        if (given.channel_map) {
            map = checked_map(*given.channel_map, shape);
        }
        filter = checked_filter(
            given.taps ? *given.taps : channelizer_taps(given.channels), shape);
    }
};

class channelizer_impl final : public channelizer, public stream::block
{
public:
    channelizer_impl(const options& given, channelizer_settings checked)
        : gr::block(
              "channelizer",
              stream::ports(checked.shape.batch, sample_bytes(given.input)),
              stream::ports(checked.shape.output_ports(), checked.shape.output_bytes())),
          stream::block(given),
          d_settings(std::move(checked)),
          d_engine(attach(make_engine())),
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

    static pmt::pmt_t rx_freq() { return pmt::intern("rx_freq"); }

    const pfb::layout& shape() const { return d_settings.shape; }

    std::unique_ptr<pfb::engine> make_engine()
    {
        auto made = pfb::make_engine(shape(), compute_queue());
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
        const std::optional<double> number = stream::tag_number(moved.tag);
        const bool is_centre = number && pmt::eq(moved.tag.key, rx_freq());
        if (shape().streams) {
            tuning& input = d_tunings[port / shape().width];
            input = { is_centre ? number : input.centre, moved.rate };
            if (is_centre && centre_of(port)) {
                return centre_of(port);
            }
        }
        if (number && pmt::eq(moved.tag.key, pmt::intern("rx_rate"))) {
            return pmt::from_double(*number / double(decimation()));
        }
        return moved.tag.value;
    }

    mutable std::mutex d_mutex;
    channelizer_settings d_settings;
    pfb::engine& d_engine;
    std::vector<tuning> d_tunings; ///< for the block's own thread
};

} // namespace

channelizer::sptr channelizer::make(const options& given)
{
    stream::check(given);
    return gnuradio::make_block_sptr<channelizer_impl>(given,
                                                       channelizer_settings(given));
}

} // namespace gr::gpudsp
