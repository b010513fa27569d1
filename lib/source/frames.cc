// SPDX-License-Identifier: GPL-3.0-or-later
#include "source/frames.h"

#include "common/arguments.h"
#include "common/samples.h"

#include <cstring>
#include <limits>
#include <map>
#include <regex>

namespace gr::gpudsp::source {
namespace {

template <std::size_t Bytes>
void pick_channel(const std::byte* __restrict__ first,
                  std::size_t channels,
                  std::size_t count,
                  std::byte* __restrict__ out)
{
    const auto copy_every = [=](auto step) {
        for (std::size_t n = 0; n < count; ++n) {
            std::memcpy(out + n * Bytes, first + n * step * Bytes, Bytes);
        }
    };
    if (channels == 2) { // a step that the compiler knows is vectorised
        copy_every(std::integral_constant<std::size_t, 2>());
    } else {
        copy_every(channels);
    }
}

/// The lowest signed integer has no opposite, and becomes the highest.
template <typename Number>
Number opposite(Number value)
{
    constexpr Number highest = std::numeric_limits<Number>::max();
    if constexpr (std::is_floating_point_v<Number>) {
        return -value;
    } else if constexpr (std::is_unsigned_v<Number>) {
        return highest - value;
    } else {
        return Number(-std::max(value, Number(-highest)));
    }
}

/// Of numbers that count from `first`. All are stored, so that the loop is vectorised.
template <typename Number>
void negate_odd(Number* numbers, std::size_t count, std::int64_t first)
{
    std::array<Number, 256> is_odd{};
    for (std::size_t n = 1 - first % 2; n < is_odd.size(); n += 2) {
        is_odd[n] = 1;
    }
    for (std::size_t done = 0; done < count; done += is_odd.size()) {
        const std::size_t width = std::min(is_odd.size(), count - done);
        for (std::size_t n = 0; n < width; ++n) {
            const Number kept = numbers[done + n];
            const Number negated = opposite(kept);
            numbers[done + n] = is_odd[n] != 0 ? negated : kept;
        }
    }
}

} // namespace

frame_format::frame_format(const recording_source_options& given)
    : d_channels(in_range("channels", given.channels, 1, 65535)),
      d_channel(in_range("channel", given.channel, 0, given.channels - 1)),
      d_inverted(given.inverted)
{
    std::smatch name;
    if (given.datatype.size() > 8 ||
        !std::regex_match(given.datatype,
                          name,
                          std::regex("(([cr])(f32|f64|[iu](?:8|16|24|32)))(_le|_be)?"))) {
        refuse("datatype",
               "'" + given.datatype + "'",
               "must be one of SigMF's, such as cu8 or ri16_le");
    }
    d_parts = name[2] == "c" ? 2 : 1;
    d_kind = name.str(3)[0];
    d_part_bytes = std::stoul(name.str(3).substr(1)) / 8;
    d_big_endian = name[4] == "_be" && d_part_bytes > 1;

    const auto named = named_sample_types();
    const std::map<std::string, sample_type> native(named.begin(), named.end());
    if (given.used_bits) {
        const auto bits = std::int64_t(8 * d_part_bytes);
        in_range("used_bits", *given.used_bits, d_kind == 'i' ? 1 : bits, bits);
        d_gain = std::ldexp(1, int(bits - *given.used_bits));
    }
    if (!d_big_endian && d_gain == 1 && native.count(name[1]) > 0) {
        d_stored = native.at(name[1]);
    }
    d_output = given.output.value_or(
        d_stored.value_or(native.at(name.str(2) + (d_part_bytes == 8 ? "f64" : "f32"))));
    if (given.output && d_output != sample_type::cf32 &&
        (d_output != sample_type::rf32 || d_parts == 2)) {
        throw std::invalid_argument("output must be cf32, or rf32 for real samples");
    }
}

void frame_format::to_output(const std::byte* frames,
                             std::size_t count,
                             std::byte* out) const
{
    const std::size_t out_parts = parts_of(d_output);
    if (d_stored && d_stored != d_output && d_channels == 1) {
        convert(*d_stored, frames, count, int(out_parts), reinterpret_cast<float*>(out));
        return;
    }
    const std::size_t stored = d_parts * d_part_bytes;
    const std::byte* sample = frames + d_channel * stored;
    if (d_stored == d_output) {
        with_sample_type(d_output, [&](auto* type) {
            pick_channel<sizeof(*type)>(sample, d_channels, count, out);
        });
        return;
    }
    for (std::size_t n = 0; n < count; ++n, sample += bytes()) {
        for (std::size_t part = 0; part < out_parts; ++part) {
            const double number =
                part < d_parts ? d_gain * value(sample + part * d_part_bytes) : 0;
            if (is_double(d_output)) {
                reinterpret_cast<double*>(out)[n * out_parts + part] = number;
            } else {
                reinterpret_cast<float*>(out)[n * out_parts + part] = float(number);
            }
        }
    }
}

// Complex samples are conjugated. Real ones are mixed with a tone at half the rate.
void frame_format::turn_upright(std::byte* items,
                                std::size_t count,
                                std::int64_t first) const
{
    if (!d_inverted) {
        return;
    }
    with_sample_type(d_output, [&](auto* type) {
        using sample = pointee<decltype(type)>;
        auto* numbers = reinterpret_cast<typename sample::number*>(items);
        if (d_parts == 2) {
            negate_odd(numbers, 2 * count, 0);
        } else if constexpr (sample::parts == 1) {
            negate_odd(numbers, count, first);
        } else {
            for (std::size_t n = 1 - first % 2; n < count; n += 2) {
                numbers[2 * n] = opposite(numbers[2 * n]);
            }
        }
    });
}

// At full scale 1, as the blocks read their own integer types.
double frame_format::value(const std::byte* part) const
{
    std::uint64_t bits = 0;
    for (std::size_t n = 0; n < d_part_bytes; ++n) {
        bits = bits << 8 | std::uint64_t(part[d_big_endian ? n : d_part_bytes - 1 - n]);
    }
    if (d_kind == 'f') {
        return d_part_bytes == 8 ? same_bits<double>(bits)
                                 : same_bits<float>(std::uint32_t(bits));
    }
    const auto full_scale = double(std::uint64_t(1) << (8 * d_part_bytes) >> 1);
    const auto number = double(bits);
    if (d_kind == 'u') {
        return (number + 0.5) / full_scale - 1;
    }
    return number / full_scale - (number < full_scale ? 0 : 2);
}

} // namespace gr::gpudsp::source
