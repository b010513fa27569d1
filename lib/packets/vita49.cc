// SPDX-License-Identifier: GPL-3.0-or-later
// VITA 49.0, 49.2 and DIFI. Which fields a packet has, and so where each lies, follows
// from its header's flags and from its context indicators.

#include "packets/packet.h"

#include <array>

namespace gr::gpudsp::packets {
namespace {

/// From 1970 to GPS's epoch, less the 18 leap seconds since.
constexpr std::int64_t gps_offset = 315'964'800 - 18;
constexpr double highest_rate = 1e12;

/// Takes big-endian words in turn. Past the end they are zeros, and it is overrun.
class word_reader
{
public:
    explicit word_reader(byte_view bytes) : d_rest(bytes) {}

    std::uint64_t take(std::size_t words)
    {
        if (4 * words > d_rest.size) {
            d_is_overrun = true;
            return 0;
        }
        const std::uint64_t value = d_rest.big_endian(0, 4 * words);
        d_rest = d_rest.from(4 * words);
        return value;
    }

    byte_view rest() const { return d_rest; }
    bool is_overrun() const { return d_is_overrun; }

private:
    byte_view d_rest;
    bool d_is_overrun = false;
};

timestamp read_time(std::uint64_t header, word_reader& words)
{
    const std::uint64_t whole = bits_of(header, 23, 22);
    const std::uint64_t part = bits_of(header, 21, 20);
    timestamp time;
    time.seconds =
        std::int64_t(words.take(whole != 0 ? 1 : 0)) + (whole == 2 ? gps_offset : 0);
    time.fraction = words.take(part != 0 ? 2 : 0);
    if (part == 2) {
        time.kind = timestamp::unit::picoseconds;
    } else if (part != 0) {
        time.kind =
            part == 1 && whole != 0 ? timestamp::unit::samples : timestamp::unit::ticks;
    }
    return time;
}

std::optional<payload_format> read_format(std::uint64_t word)
{
    const bool is_link_efficient = bits_of(word, 31, 31) != 0;
    const bool is_real = bits_of(word, 30, 29) == 0;
    const std::uint64_t item_kind = bits_of(word, 28, 24);
    // An item lies at the top of its field, so one in a wider field is read as that.
    const int bits = int(std::max(bits_of(word, 11, 6), bits_of(word, 5, 0))) + 1;
    const bool is_polar_or_tagged =
        bits_of(word, 30, 30) != 0 || bits_of(word, 22, 16) != 0;
    if (is_polar_or_tagged) {
        return std::nullopt;
    }
    if (item_kind == 0x0e && bits == 32) {
        return payload_format{ is_real ? sample_type::rf32 : sample_type::cf32,
                               32,
                               true };
    }
    if (item_kind != 0 || bits < 4 || bits > 16 ||
        (!is_link_efficient && 32 % bits != 0)) {
        return std::nullopt;
    }
    return payload_format{ bits <= 8 ? (is_real ? sample_type::ri8 : sample_type::ci8)
                                     : (is_real ? sample_type::ri16 : sample_type::ci16),
                           bits,
                           true };
}

bool read_context(word_reader& words, packet& context)
{
    // The words of each field, from indicator bit 30 down to the payload format's.
    constexpr std::array<int, 16> sizes = {
        1, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 1, 1, 2, 1, 2
    };
    constexpr int rf_reference = 27;
    constexpr int rf_offset = 26;
    constexpr int sample_rate = 21;
    constexpr int data_format = 15;
    const std::uint64_t indicators = words.take(1);
    for (const int further : { 1, 2, 3 }) {
        words.take(bits_of(indicators, further, further));
    }
    // With other attributes than its present value, a field has several.
    if (bits_of(indicators, 7, 7) != 0 && words.take(1) != 1U << 31) {
        return !words.is_overrun();
    }
    for (int bit = 30; bit >= data_format; --bit) {
        if (bits_of(indicators, bit, bit) == 0) {
            continue;
        }
        const std::uint64_t field = words.take(sizes[30 - bit]);
        const double hertz = double(std::int64_t(field)) * 0x1p-20;
        if (bit == rf_reference) {
            context.tuned.freq = hertz;
        } else if (bit == rf_offset && context.tuned.freq) {
            *context.tuned.freq += hertz;
        } else if (bit == sample_rate && hertz >= 1 && hertz <= highest_rate) {
            context.tuned.rate = hertz;
        } else if (bit == data_format) {
            context.format = read_format(field >> 32);
            context.has_unknown_format = !context.format;
        }
    }
    return !words.is_overrun();
}

} // namespace

std::optional<packet> decode_vita49(const datagram& received)
{
    const byte_view& bytes = received.bytes;
    const std::uint64_t header = bytes.size < 4 ? 0 : bytes.big_endian(0, 4);
    const std::uint64_t type = bits_of(header, 31, 28);
    const std::size_t size = 4 * bits_of(header, 15, 0);
    if (size == 0 || size != bytes.size || (type > 1 && type != 4 && type != 5)) {
        return std::nullopt;
    }
    word_reader words(bytes.from(4));
    packet found;
    found.is_data = type <= 1;
    found.counter = bits_of(header, 19, 16);
    found.counter_bits = 4;
    found.stream = std::uint32_t(words.take(type != 0 ? 1 : 0));
    found.pad_bits = bits_of(words.take(2 * bits_of(header, 27, 27)), 63, 59);
    found.time = read_time(header, words);
    if (words.is_overrun()) {
        return std::nullopt;
    }
    if (!found.is_data) { // type 5 is DIFI 1.1's version, which says nothing that we need
        return type == 5 || read_context(words, found) ? std::optional(found)
                                                       : std::nullopt;
    }
    const std::size_t trailer = 4 * bits_of(header, 26, 26);
    const bool is_spectrum = bits_of(header, 24, 24) != 0;
    if (is_spectrum || words.rest().size < trailer) {
        return std::nullopt;
    }
    found.payload = words.rest().first(words.rest().size - trailer);
    return found;
}

} // namespace gr::gpudsp::packets
