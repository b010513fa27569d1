// SPDX-License-Identifier: GPL-3.0-or-later
#include "source/frames.h"

#include "common/arguments.h"
#include "common/samples.h"

#include <cstring>
#include <map>
#include <regex>

namespace gr::gpudsp::source {

frame_format::frame_format(const recording_source_options& given)
    : d_channels(in_range("channels", given.channels, 1, 65535)),
      d_channel(in_range("channel", given.channel, 0, given.channels - 1))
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
    for (std::size_t n = 0; n < count; ++n, sample += bytes()) {
        if (d_stored == d_output) {
            std::memcpy(out + n * stored, sample, stored);
            continue;
        }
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
