// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/tag_router.h"

namespace gr::gpudsp::stream {

tag_router::tag_router(const tag_rules& rules, std::size_t inputs, std::size_t outputs)
    : d_rules(rules),
      d_restart_key(rules.restart_key.empty() ? pmt::PMT_NIL
                                              : pmt::intern(rules.restart_key)),
      d_outputs(outputs),
      d_queues(inputs)
{}

void tag_router::add(std::size_t port, std::vector<gr::tag_t>& tags)
{
    d_queues[port].add(tags);
    for (const gr::tag_t& tag : tags) {
        if (pmt::eq(tag.key, d_restart_key)) {
            d_restarts[tag.offset] = tag.value;
        }
    }
}

void tag_router::drop_from(std::uint64_t position)
{
    d_restarts.clear();
    for (tag_queue& tags : d_queues) {
        tags.drop_from(position);
    }
}

void tag_router::clear()
{
    d_restarts.clear();
    d_queues.assign(d_queues.size(), {});
}

bool tag_router::thin(std::uint64_t position, rational_rate rate)
{
    const std::uint64_t end = std::min(d_origin + rate.input_at(d_placed + 1), position);
    bool dropped = false;
    for (tag_queue& tags : d_queues) {
        dropped = tags.thin(end) || dropped;
    }
    return dropped;
}

std::optional<std::uint64_t> tag_router::next_restart() const
{
    return d_restarts.empty() ? std::nullopt : std::optional(d_restarts.begin()->first);
}

void tag_router::realign(std::uint64_t position)
{
    d_origin = position;
    d_placed = 0;
}

void tag_router::place(std::size_t outputs, rational_rate rate, const writer& write)
{
    static const pmt::pmt_t rx_rate = pmt::intern("rx_rate");
    const std::uint64_t end = d_origin + rate.input_at(d_placed + outputs);
    const std::size_t share = d_outputs / (d_rules.separate_inputs ? d_queues.size() : 1);
    for (std::size_t input = 0; outputs > 0 && input < d_queues.size(); ++input) {
        const std::size_t first = d_rules.separate_inputs ? input * share : 0;
        while (auto next = d_queues[input].take_before(end)) {
            gr::tag_t& tag = next->tag;
            // A tag whose own output was dropped goes on the next one.
            const auto at = static_cast<std::int64_t>(tag.offset - d_origin);
            const std::uint64_t output =
                std::max(at < 0 ? 0 : rate.output_at(at), d_placed);
            shift_time(tag,
                       rate.distance(at, output),
                       next->rate > 0 ? next->rate : d_nominal_rate);
            if (d_rules.scales_rate && pmt::eq(tag.key, rx_rate) &&
                tag_number(tag.value)) {
                tag.value = pmt::from_double(rate.output_rate(*tag_number(tag.value)));
            }
            for (std::size_t port = first; port < first + share; ++port) {
                write(port, output - d_placed, *next);
            }
        }
    }
    d_placed += outputs;
    d_origin += d_placed / rate.interpolation * rate.decimation;
    d_placed %= rate.interpolation;
}

} // namespace gr::gpudsp::stream
