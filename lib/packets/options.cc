// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/options.h"

#include "common/arguments.h"
#include "packets/payload.h"
#include "packets/udp.h"
#include "stream/rings.h"

#include <chrono>
#include <map>

namespace gr::gpudsp::packets {
namespace {

constexpr double most_hertz = 1e12;
constexpr double usual_wait = 5;

std::optional<double>
checked_hertz(const char* name, std::optional<double> value, double least)
{
    if (value && !(*value >= least && *value <= most_hertz)) {
        refuse(name, *value, "must be from " + exactly(least) + " to 1e12");
    }
    return value;
}

decoder checked_decoder(const packet_source_options& given)
{
    const bool is_raw = given.packets == packet_format::raw;
    if (!is_raw && (given.header_bytes != 0 || given.counter)) {
        refuse(given.counter ? "counter" : "header_bytes",
               given.counter ? given.counter->offset : given.header_bytes,
               "is for raw packets");
    }
    const std::size_t width = in_range("bus_width", given.bus_width, 64, 512);
    if (!is_power_of_two(width) ||
        (width != 64 && given.packets != packet_format::chdr)) {
        refuse(
            "bus_width", width, "is for chdr packets, and must be 64, 128, 256 or 512");
    }
    const std::size_t header = in_range("header_bytes", given.header_bytes, 0, 65535);
    if (const auto& counter = given.counter;
        counter && (counter->bytes < 1 || counter->bytes > 8 || counter->offset < 0 ||
                    counter->offset > given.header_bytes - counter->bytes)) {
        refuse("counter",
               "(" + std::to_string(counter->offset) + ", " +
                   std::to_string(counter->bytes) + ")",
               "must have from 1 to 8 bytes, within the header of " +
                   std::to_string(header));
    }
    if (is_raw) {
        return [header, counter = given.counter](const datagram& each) {
            return decode_raw(each, header, counter);
        };
    }
    if (given.packets == packet_format::chdr) {
        return [width](const datagram& each) { return decode_chdr(each, width / 8); };
    }
    return decode_vita49;
}

stream_settings checked_settings(const packet_source_options& given)
{
    const bool is_live = is_udp(given.address);
    const bool is_vita = given.packets == packet_format::vita49;
    stream_settings settings;
    settings.decode = checked_decoder(given);
    settings.is_padded = is_vita;
    settings.given = { checked_hertz("rate", given.rate, 1),
                       checked_hertz("freq", given.freq, -most_hertz) };
    settings.tick_rate = checked_hertz("tick_rate", given.tick_rate, 1);
    if (!given.format && given.packets == packet_format::raw) {
        refuse("format",
               "None",
               "raw packets do not say their type; give it, as ci16 or cf32");
    }
    settings.format = format_named(given.format.value_or("ci16"), is_vita);
    settings.format_is_given = given.format || !is_vita;
    if (given.stream_id) {
        settings.stream =
            in_range("stream_id", *given.stream_id, 0, is_vita ? UINT32_MAX : 65535);
        if (is_live && given.packets == packet_format::raw) {
            refuse("stream_id",
                   *given.stream_id,
                   "raw packets have none; give each stream a port");
        }
    }
    settings.keeps_stream = given.stream_id || !is_live;
    if (!(given.wait.value_or(0) >= 0 && given.wait.value_or(0) <= 3600)) {
        refuse("wait", *given.wait, "must be from 0 to 3600 seconds");
    }
    if (is_live && (given.loop || given.realtime)) {
        refuse(given.loop ? "loop" : "realtime", "True", "is for a capture");
    }
    if (!is_live && !given.interface.empty()) {
        refuse("interface", "'" + given.interface + "'", "is for a multicast group");
    }
    if (given.output.value_or(sample_type::cf32) != sample_type::cf32) {
        throw std::invalid_argument("output must be cf32");
    }
    in_range("buffer_bytes", given.buffer_bytes.value_or(0), 0, stream::max_ring_bytes);
    return settings;
}

/// Looks through the first datagrams for a stream, and for what its context packets say.
class stream_search
{
public:
    struct sighting {
        std::size_t data_packets = 0;
        tuning tuned;
        std::optional<payload_format> format;
        bool has_unknown_format = false;
    };

    /// A stream is taken for the one that was meant once it has so many data packets.
    stream_search(std::optional<std::uint32_t> wanted, std::size_t enough)
        : d_chosen(wanted), d_enough(enough)
    {}

    void take(const packet& found)
    {
        constexpr std::size_t most_streams = 4096;
        if (d_seen.size() == most_streams && d_seen.count(found.stream) == 0 &&
            found.stream != d_chosen) {
            return;
        }
        sighting& seen = d_seen[found.stream];
        seen.data_packets += found.is_data ? 1 : 0;
        seen.tuned = seen.tuned.or_else(found.tuned);
        seen.format = seen.format ? seen.format : found.format;
        seen.has_unknown_format = seen.has_unknown_format || found.has_unknown_format;
        d_latest = found.stream;
        if (!d_chosen && seen.data_packets >= d_enough) {
            d_chosen = found.stream;
        }
    }

    bool has_chosen() const { return d_chosen.has_value(); }
    std::optional<std::uint32_t> latest() const { return d_chosen ? d_chosen : d_latest; }

    std::optional<std::uint32_t> busiest() const
    {
        const auto most = std::max_element(
            d_seen.begin(), d_seen.end(), [](const auto& a, const auto& b) {
                return a.second.data_packets < b.second.data_packets;
            });
        return d_chosen || most == d_seen.end() ? d_chosen : most->first;
    }

    sighting of(std::optional<std::uint32_t> stream) const
    {
        return stream && d_seen.count(*stream) > 0 ? d_seen.at(*stream) : sighting{};
    }

private:
    std::optional<std::uint32_t> d_chosen;
    std::optional<std::uint32_t> d_latest;
    std::size_t d_enough;
    std::map<std::uint32_t, sighting> d_seen;
};

bool is_described(const stream_settings& settings, const stream_search::sighting& seen)
{
    return settings.format_is_given ? seen.tuned.rate.has_value()
                                    : seen.format.has_value();
}

void adopt(const packet_source_options& given,
           const stream_search::sighting& seen,
           const std::string& absence,
           stream_settings& settings)
{
    settings.found = seen.tuned;
    if (settings.format_is_given) {
        return;
    }
    if (!seen.format) {
        refuse("format",
               "None",
               (seen.has_unknown_format
                    ? "the samples of " + given.address +
                          " are not signed integers of 4 to 16 bits, or floats"
                    : absence) +
                   "; give the type, as ci16 or ci8");
    }
    settings.format = *seen.format;
}

void wait_for_context(const packet_source_options& given,
                      feed& socket,
                      stream_settings& settings)
{
    using clock = std::chrono::steady_clock;
    const double seconds = given.wait.value_or(given.format ? 0 : usual_wait);
    const auto deadline = clock::now() + std::chrono::duration<double>(seconds);
    stream_search search(settings.stream, 2);
    while (clock::now() < deadline &&
           !is_described(settings, search.of(search.latest()))) {
        const std::optional<datagram> next = socket.next(true);
        if (const std::optional<packet> found =
                next ? settings.decode(*next) : std::nullopt) {
            search.take(*found);
        }
    }
    const stream_search::sighting seen = search.of(search.latest());
    adopt(given,
          seen,
          (seen.data_packets > 0 ? "data but no context packet came to "
                                 : "no VITA 49 packet came to ") +
              given.address + " within " + exactly(seconds) + " s",
          settings);
    settings.stream = is_described(settings, seen) ? search.latest() : settings.stream;
}

// Any UDP traffic passes for raw packets, so such a stream must be busier.
void search_capture(const packet_source_options& given,
                    feed& capture,
                    stream_settings& settings)
{
    constexpr std::size_t most_if_described = 100'000;
    const bool is_vita = given.packets == packet_format::vita49;
    const bool needs_context = !settings.format_is_given || !given.rate;
    stream_search search(settings.stream, given.packets == packet_format::raw ? 32 : 2);
    const auto is_done = [&] {
        const stream_search::sighting seen = search.of(search.latest());
        return search.has_chosen() && seen.data_packets > 0 &&
               (!is_vita || is_described(settings, seen) ||
                (!needs_context && seen.data_packets > most_if_described));
    };
    try {
        while (!capture.has_ended() && !is_done()) {
            const std::optional<datagram> next = capture.next(true);
            if (const std::optional<packet> found =
                    next ? settings.decode(*next) : std::nullopt) {
                search.take(*found);
            }
        }
    } catch (const std::runtime_error&) { // it comes again, behind the samples before it
    }
    settings.stream = search.busiest();
    const stream_search::sighting seen = search.of(settings.stream);
    if (seen.data_packets == 0) {
        refuse("address",
               "'" + given.address + "'",
               capture.incomplete() > 0
                   ? "its packets are cut short; capture them whole, as with tcpdump -s 0"
                   : std::string("holds no data packets of this format") +
                         (given.stream_id ? " and stream" : "") +
                         "; the formats are vita49, chdr and raw");
    }
    adopt(given, seen, given.address + " holds no context packet", settings);
}

} // namespace

opened_stream::opened_stream(const packet_source_options& given)
    : settings(checked_settings(given))
{
    if (!is_udp(given.address)) {
        datagrams = open_capture(given.address);
        search_capture(given, *datagrams, settings);
    } else {
        datagrams = open_socket(given.address, given.interface);
        if (given.packets == packet_format::vita49) {
            wait_for_context(given, *datagrams, settings);
        }
    }
    if (given.realtime && !settings.given.or_else(settings.found).rate) {
        refuse("realtime", "True", "needs the rate");
    }
    datagrams->rewind();
}

} // namespace gr::gpudsp::packets
