// SPDX-License-Identifier: GPL-3.0-or-later
#include "filterbank/cleaner.h"

#include <algorithm>
#include <cmath>

namespace gr::gpudsp::filterbank {
namespace {

constexpr std::size_t level_spectra = 256; // a level is the mean of about so many

} // namespace

void file_layout::read(const std::byte* stored,
                       std::size_t spectra,
                       std::size_t which_if,
                       const float* gains,
                       const float* offsets,
                       float* out) const
{
    for (std::size_t row = 0; row < spectra; ++row, out += channels) {
        samples.unpack(stored, (row * ifs + which_if) * channels, channels, out);
        for (std::size_t channel = 0; channel < channels; ++channel) {
            out[channel] = out[channel] * gains[channel] + offsets[channel];
        }
    }
}

cleaner::cleaner(const file_layout& layout,
                 std::int64_t spectra,
                 std::size_t shown_if,
                 std::optional<float> fill)
    : d_layout(layout),
      d_shown_if(shown_if),
      d_fill(fill),
      d_levels(layout.ifs, channel_levels(layout.channels)),
      d_spectrum(layout.channels),
      d_cleaned(layout.channels),
      d_before(int(layout.channels), spectra),
      d_after(d_before),
      d_flagged(d_before)
{}

void cleaner::clean(std::byte* stored,
                    std::size_t spectra,
                    const std::vector<const std::uint8_t*>& masks,
                    std::uint8_t* mask)
{
    const std::size_t pixels = spectra * d_layout.channels;
    std::fill_n(mask, pixels, 0);
    for (const std::uint8_t* each : masks) {
        std::transform(mask, mask + pixels, each, mask, std::bit_or<>());
    }
    const std::size_t runs = std::max<std::size_t>(spectra / level_spectra, 1);
    for (std::size_t run = 0; run < runs && spectra > 0; ++run) {
        const std::size_t first = spectra * run / runs;
        for (std::size_t which_if = 0; which_if < d_layout.ifs; ++which_if) {
            clean_if(stored + first * d_layout.spectrum_bytes(),
                     spectra * (run + 1) / runs - first,
                     which_if,
                     mask + first * d_layout.channels);
        }
    }
}

void cleaner::clean_if(std::byte* stored,
                       std::size_t spectra,
                       std::size_t which_if,
                       const std::uint8_t* mask)
{
    const auto& [samples, channels, ifs] = d_layout;
    channel_levels& levels = d_levels[which_if];
    for (std::size_t row = 0; row < spectra; ++row) {
        samples.unpack(
            stored, (row * ifs + which_if) * channels, channels, d_spectrum.data());
        levels.add(d_spectrum.data(), mask + row * channels);
    }
    levels.update();
    for (std::size_t row = 0; row < spectra; ++row, mask += channels) {
        const std::size_t first = (row * ifs + which_if) * channels;
        samples.unpack(stored, first, channels, d_spectrum.data());
        d_cleaned = d_spectrum;
        for (std::size_t channel = 0; channel < channels; ++channel) {
            if (mask[channel] == 0) {
                continue;
            }
            const float value = replacement(levels[channel]);
            samples.store(stored, first + channel, value);
            // A NaN would blank the pictures.
            d_cleaned[channel] = std::isnan(value) ? levels[channel] : value;
            if (!std::isfinite(d_spectrum[channel])) {
                d_spectrum[channel] = levels[channel];
            }
        }
        if (which_if == d_shown_if) {
            d_before.add(d_spectrum.data());
            d_after.add(d_cleaned.data());
            d_flagged.add(mask);
        }
    }
}

// An integer is rounded up or down at random, so that the mean is the level. Carrying
// the error on instead would make a pattern, which a search would take for a pulsar.
float cleaner::replacement(float level)
{
    if (d_fill || d_layout.samples.is_float()) {
        return d_fill.value_or(level);
    }
    return float(std::floor(level + std::ldexp(double(d_random()), -32)));
}

} // namespace gr::gpudsp::filterbank
