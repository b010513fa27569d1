// SPDX-License-Identifier: GPL-3.0-or-later
#include "histogram/options.h"

#include "common/arguments.h"
#include "stream/rings.h"

#include <limits>

namespace gr::gpudsp::histogram {
namespace {

constexpr std::int64_t most_channels = 1 << 24;
constexpr std::int64_t most_levels = 65536;

layout checked_layout(const persistence_options& given)
{
    const auto channels = int(in_range("channels", given.channels, 1, most_channels));
    const auto columns = int(
        in_range("columns", given.columns.value_or(channels), 1, channels, "channels"));
    const auto levels = int(in_range("levels", given.levels, 1, most_levels));
    check_range(given.min_db, given.max_db);
    stream::require_ring_fits("channels", channels, channels, sizeof(float));
    stream::require_ring_fits("levels",
                              levels,
                              std::size_t(levels) * columns,
                              sizeof(float),
                              ", so give fewer levels or columns");
    return { channels, columns,      levels,       0,
             channels, given.min_db, given.max_db, checked_spectra(given.spectra) };
}

} // namespace

std::size_t checked_spectra(std::int64_t spectra)
{
    return in_range("spectra", spectra, 1, std::numeric_limits<std::int32_t>::max());
}

// Floats hold powers from about -380 to 380 dB.
void check_range(double min_db, double max_db)
{
    if (!(min_db >= -370 && min_db < 370)) {
        refuse("min_db", min_db, "must be from -370 to 370");
    }
    if (!(max_db > min_db && max_db <= 370)) {
        refuse("max_db", max_db, "must be above min_db, and at most 370");
    }
}

settings::settings(const persistence_options& given) : shape(checked_layout(given)) {}

} // namespace gr::gpudsp::histogram
