// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "filterbank/levels.h"
#include "filterbank/overview.h"
#include "filterbank/packing.h"

#include <optional>
#include <random>

namespace gr::gpudsp::filterbank {

/// A file's samples, which run [spectrum][IF][channel].
struct file_layout {
    packing samples;
    std::size_t channels;
    std::size_t ifs;

    std::size_t spectrum_bytes() const { return samples.bytes(ifs * channels); }

    /// One IF of `spectra`, each channel times its gain and plus its offset.
    void read(const std::byte* stored,
              std::size_t spectra,
              std::size_t which_if,
              const float* gains,
              const float* offsets,
              float* out) const;
};

/// Replaces the flagged samples of a file where they lie, and touches no other bit.
class cleaner
{
public:
    /// With no `fill`, a flagged sample gets its channel's level.
    cleaner(const file_layout& layout,
            std::int64_t spectra,
            std::size_t shown_if,
            std::optional<float> fill);

    /// Takes the next spectra. `mask` becomes the union of `masks`, and holds for all
    /// IFs.
    void clean(std::byte* stored,
               std::size_t spectra,
               const std::vector<const std::uint8_t*>& masks,
               std::uint8_t* mask);

    const file_layout& layout() const { return d_layout; }
    const overview& before() const { return d_before; }
    const overview& after() const { return d_after; }
    const overview& flagged() const { return d_flagged; }

private:
    void clean_if(std::byte* stored,
                  std::size_t spectra,
                  std::size_t which_if,
                  const std::uint8_t* mask);
    float replacement(float level);

    const file_layout d_layout;
    const std::size_t d_shown_if;
    const std::optional<float> d_fill;
    std::vector<channel_levels> d_levels;
    std::vector<float> d_spectrum;
    std::vector<float> d_cleaned;
    std::mt19937 d_random;
    overview d_before;
    overview d_after;
    overview d_flagged;
};

} // namespace gr::gpudsp::filterbank
