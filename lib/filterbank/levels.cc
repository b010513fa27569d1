// SPDX-License-Identifier: GPL-3.0-or-later
#include "filterbank/levels.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace gr::gpudsp::filterbank {
namespace {

constexpr int updates_kept = 16;
constexpr std::size_t least_share = 8; // one sample in so many must be unflagged

} // namespace

channel_levels::channel_levels(std::size_t channels)
    : d_sums(channels), d_counts(channels), d_levels(channels), d_updates_left(channels)
{}

void channel_levels::add(const float* spectrum, const std::uint8_t* mask)
{
    for (std::size_t channel = 0; channel < d_sums.size(); ++channel) {
        const bool is_good = mask[channel] == 0 && std::isfinite(spectrum[channel]);
        d_sums[channel] += is_good ? spectrum[channel] : 0;
        d_counts[channel] += is_good ? 1 : 0;
    }
    ++d_spectra;
}

void channel_levels::update()
{
    for (std::size_t channel = 0; channel < d_sums.size(); ++channel) {
        if (d_counts[channel] * least_share > d_spectra) {
            d_levels[channel] = float(d_sums[channel] / d_counts[channel]);
            d_updates_left[channel] = updates_kept;
        } else if (d_updates_left[channel] > 0) {
            --d_updates_left[channel];
        }
    }
    std::fill(d_sums.begin(), d_sums.end(), 0);
    std::fill(d_counts.begin(), d_counts.end(), 0);
    d_spectra = 0;
    interpolate();
}

void channel_levels::interpolate()
{
    std::optional<std::size_t> below;
    for (std::size_t above = 0; above < d_levels.size(); ++above) {
        if (d_updates_left[above] == 0) {
            continue;
        }
        const std::size_t first = below ? *below + 1 : 0;
        const float from = d_levels[below.value_or(above)];
        const float step = (d_levels[above] - from) / float(above + 1 - first);
        for (std::size_t channel = first; channel < above; ++channel) {
            d_levels[channel] = from + step * float(channel + 1 - first);
        }
        below = above;
    }
    if (below) {
        const float last = d_levels[*below];
        std::fill(d_levels.begin() + std::ptrdiff_t(*below), d_levels.end(), last);
    }
}

} // namespace gr::gpudsp::filterbank
