// SPDX-License-Identifier: GPL-3.0-or-later
#include "live/tag_header.h"

#include "stream/tags.h"

#include <pmt/pmt_serial_tags.h>

#include <array>
#include <cstring>
#include <stdexcept>

namespace gr::gpudsp::live {
namespace {

/// Reads a message from its start, and throws std::out_of_range past its end.
struct message_cursor {
    std::string_view rest;

    std::string_view take(std::uint64_t bytes)
    {
        const std::string_view taken = rest.substr(0, bytes);
        rest = rest.substr(bytes);
        return taken;
    }

    /// The header's own numbers are in the sender's byte order.
    std::uint64_t count()
    {
        std::uint64_t value = 0;
        std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
        return value;
    }

    std::uint64_t big_endian(std::size_t bytes)
    {
        std::uint64_t value = 0;
        for (const char byte : take(bytes)) {
            value = value << 8 | std::uint8_t(byte);
        }
        return value;
    }

    /// The bytes of one value, as pmt::serialize() writes it.
    std::string_view serialized()
    {
        constexpr std::array<std::size_t, 12> element_bytes = { 1, 1, 2, 2, 4, 4,
                                                                8, 8, 4, 8, 8, 16 };
        const std::string_view start = rest;
        for (std::uint64_t values = 1; values > 0; --values) {
            switch (big_endian(1)) {
            case PST_TRUE:
            case PST_FALSE:
            case PST_NULL:
                break;
            case PST_SYMBOL:
                take(big_endian(2));
                break;
            case PST_INT32:
                take(4);
                break;
            case PST_DOUBLE:
            case PST_UINT64:
            case PST_INT64:
                take(8);
                break;
            case PST_COMPLEX:
                take(16);
                break;
            case PST_PAIR:
            case PST_DICT:
                values += 2;
                break;
            case PST_VECTOR:
            case PST_TUPLE:
                values += big_endian(4);
                break;
            case PST_UNIFORM_VECTOR: {
                const std::size_t each =
                    element_bytes.at(big_endian(1) & UVI_SUBTYPE_MASK);
                const std::uint64_t elements = big_endian(4);
                take(big_endian(1) + elements * each); // after some padding
                break;
            }
            default:
                throw std::out_of_range("no such type");
            }
        }
        return start.substr(0, start.size() - rest.size());
    }
};

} // namespace

std::optional<tag_header> tag_header::read(std::string_view message)
{
    constexpr std::string_view magic_and_version = "\xf0\x5f\x01";
    constexpr std::size_t longest_number = 9;
    static const std::string rx_freq = pmt::serialize_str(pmt::intern("rx_freq"));
    if (message.substr(0, magic_and_version.size()) != magic_and_version) {
        return std::nullopt;
    }
    try {
        message_cursor from{ message.substr(magic_and_version.size()) };
        tag_header header;
        const std::uint64_t first = from.count();
        for (std::uint64_t tags = from.count(); tags > 0; --tags) {
            const std::uint64_t sample = from.count() - first;
            const std::string_view key = from.serialized();
            const std::string_view value = from.serialized();
            from.serialized(); // its source
            if (key == rx_freq && value.size() <= longest_number &&
                value[0] != PST_SYMBOL) {
                gr::tag_t tag;
                tag.value = pmt::deserialize_str(std::string(value));
                if (const auto hz = stream::tag_number(tag.value)) {
                    header.tunings.push_back({ sample, *hz });
                }
            }
        }
        header.bytes = message.size() - from.rest.size();
        return header;
    } catch (const std::logic_error&) { // pmt's exceptions are of this kind too
        return std::nullopt;
    }
}

} // namespace gr::gpudsp::live
