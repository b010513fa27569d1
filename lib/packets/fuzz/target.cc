// SPDX-License-Identifier: GPL-3.0-or-later
// For libFuzzer; see scripts/fuzz. An input is two bytes of settings, and then datagrams
// or a capture's frames, each behind its length.

#include "common/samples.h"
#include "packets/frames.h"
#include "packets/payload.h"
#include "packets/stream_reader.h"

#include <array>
#include <cmath>
#include <cstdlib>

using namespace gr::gpudsp;
using namespace gr::gpudsp::packets;

namespace {

struct checker final : stream_reader::listener {
    void gap(std::size_t /*index*/, std::uint64_t /*samples*/) override {}
    void tags(std::size_t /*index*/, const announcement& values) override
    {
        if (!(values.time.second >= -1e-6 && values.time.second <= 1) ||
            !(values.tuned.rate.value_or(1) >= 1) ||
            !std::isfinite(values.tuned.freq.value_or(0))) {
            std::abort();
        }
    }
};

stream_settings settings_for(std::uint8_t choice)
{
    const std::array formats = { "ci16", "ci8",  "ci12", "ci4",
                                 "ci7",  "ci13", "rf64", "cf32_le" };
    const std::array<decoder, 4> decoders = {
        decode_vita49,
        [](const datagram& each) { return decode_chdr(each, 8); },
        [](const datagram& each) { return decode_chdr(each, 32); },
        [](const datagram& each) {
            return decode_raw(each, 2, packet_counter{ 1, 1 });
        },
    };
    stream_settings settings;
    settings.decode = decoders[bits_of(choice, 1, 0)];
    settings.is_padded = bits_of(choice, 1, 0) == 0;
    settings.format = format_named(formats[bits_of(choice, 4, 2)], true);
    settings.given.rate = bits_of(choice, 5, 5) != 0 ? std::optional(1e3) : std::nullopt;
    settings.tick_rate = bits_of(choice, 6, 6) != 0 ? std::optional(4e3) : std::nullopt;
    return settings;
}

/// A gap may be a second of zeros, most of which would only take time.
void drain(stream_reader& reader, sample_type type)
{
    constexpr std::size_t room = 37;
    std::vector<std::byte> out(room * sample_bytes(type));
    checker told;
    for (stretch& each : reader.order().ready) {
        each.zeros = std::min<std::uint64_t>(each.zeros, 2 * room);
    }
    while (reader.has_samples()) {
        reader.read(out.data(), room, told);
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    if (size < 2) {
        return 0;
    }
    const stream_settings settings = settings_for(data[0]);
    const bool is_capture = data[1] >= 251;
    stream_reader reader(settings);
    frame_parser frames(link_layer(is_capture ? data[1] - 251 : 0));
    double now = 1.7e9;
    for (byte_view rest{ data + 2, size - 2 }; rest.size > 0; now += 0.1) {
        const std::size_t length = std::min<std::size_t>(rest.data[0], rest.size - 1);
        // Its own allocation, so that a read past its end shows.
        const std::vector<std::uint8_t> own(rest.data + 1, rest.data + 1 + length);
        const byte_view bytes{ own.data(), own.size() };
        rest = rest.from(1 + length);
        if (length == 0) {
            reader.order().release(false);
        } else if (const auto found =
                       is_capture ? frames.parse(bytes) : datagram{ bytes, now }) {
            reader.take(*found);
        }
        drain(reader, settings.format.type);
    }
    reader.order().release(true);
    drain(reader, settings.format.type);
    return 0;
}
