// SPDX-License-Identifier: GPL-3.0-or-later
#include "filterbank/header.h"

namespace gr::gpudsp::filterbank {
namespace {

constexpr double mjd_of_1970 = 40587;
constexpr double day_seconds = 86400;
constexpr double megahertz = 1e6;

template <typename Number>
std::string encoded(Number value)
{
    return { reinterpret_cast<const char*>(&value), sizeof(value) };
}

std::string word(const std::string& text)
{
    return encoded(std::int32_t(text.size())) + text;
}

} // namespace

std::string header_of(const filterbank_sink_options& given, double centre, double start)
{
    const auto count = [](const char* key, std::int64_t value) {
        return word(key) + encoded(std::int32_t(value));
    };
    const auto real = [](const char* key, double value) {
        return word(key) + encoded(value);
    };
    const double across =
        reverses(given) ? double(given.channels - 1) * given.spacing : 0;
    std::string header = word("HEADER_START");
    header += word("source_name") + word(given.source_name);
    header += count("telescope_id", given.telescope_id);
    header += count("machine_id", 0);
    header += real("src_raj", given.src_raj);
    header += real("src_dej", given.src_dej);
    header += count("data_type", 1);
    header += real("fch1", (centre + given.first_freq + across) / megahertz);
    header +=
        real("foff", (reverses(given) ? -given.spacing : given.spacing) / megahertz);
    header += count("nchans", given.channels);
    header += count("nbits", given.bits);
    header += real("tstart", mjd_of_1970 + start / day_seconds);
    header += real("tsamp", given.interval);
    header += count("nifs", given.ifs);
    return header + word("HEADER_END");
}

} // namespace gr::gpudsp::filterbank
