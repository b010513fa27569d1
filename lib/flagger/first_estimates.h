// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/batch.h"
#include "flagger/statistics.h"

// The first look at a tile. Nothing is flagged yet, so it trusts only medians and minima.
namespace gr::gpudsp::flagger {

constexpr int samples = group * group;

GPUDSP_INLINE float usable_power(const tile& t, int row, int channel)
{
    const float power = t.power(row)[channel];
    return is_valid(power) && t.job.is_protected[channel] == 0 ? power : unknown;
}

GPUDSP_INLINE float log_sigma(float sigma) { return sigma * (1 + 0.28F * sigma * sigma); }

/// One of `samples` medians of the ratios of scattered pixels to those a little later.
struct sample_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int at) const
    {
        const auto scattered = [](unsigned n, unsigned factor, int range) {
            return int(std::uint64_t(n * factor) * unsigned(range) >> 32);
        };
        const int lag = lesser(3, t.rows - 1);
        const int aside = lag == 0 ? 3 : 0; // a lone spectrum has only its neighbours
        int negative = 0;
        t.scratch()[at] = median([&](int i) {
            const int row = scattered(at * group + i, 3242174889U, t.rows - lag);
            const int channel =
                scattered(at * group + i, 2447445414U, t.job.channels - aside);
            const float now = usable_power(t, row, channel);
            const float later = usable_power(t, row + lag, channel + aside);
            negative += t.power(row)[channel] < 0 ? 1 : 0;
            return now > later ? now / later : later / now;
        });
        t.scratch()[samples + at] = float(negative) / (samples * group);
    }
};

/// Leaves the median of one group of those, and its negative part, in the group's first.
struct gather_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int at) const
    {
        float* ratios = t.scratch() + std::size_t(at) * group;
        float negative = 0;
        ratios[0] = median([&](int i) {
            negative += ratios[samples + i];
            return ratios[i];
        });
        ratios[samples] = negative;
    }
};

struct guess_noise {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int /*at*/) const
    {
        float negative = 0;
        const float step = std::log(median([&](int i) {
            const float* ratios = t.scratch() + std::size_t(i) * group;
            negative += ratios[samples];
            return ratios[0];
        }));
        // For gamma noise the step is ln 3 at sigma 1, and 0.954 sigma for small ones.
        const float sigma = step / (0.954F + 0.12F * step * step);
        t.state() = {};
        t.state().sigma = is_known(sigma) ? greater(sigma, least_sigma) : 1;
        t.report()[t.job.channels] = negative;
    }
};

/// Each channel's mean level in the quietest of the tile's parts of 32 to 63 rows.
/// Exponents are summed and mantissas multiplied, so a part takes one logarithm.
struct find_quiet_levels {
    template <typename Column>
    GPUDSP_INLINE void operator()(const tile& t, Column s) const
    {
        const int parts = greater(t.rows / 32, 1);
        const auto start = [&](int part) {
            return int(std::int64_t(part) * t.rows / parts);
        };
        const range own = s.share(parts);
        float quiet[Column::most];
        double total[Column::most] = {};
        int total_count[Column::most] = {};
        for (float& level : quiet) {
            level = INFINITY;
        }
        for (int part = own.begin, row = start(part); part < own.end; ++part) {
            const int length = start(part + 1) - row;
            float product[Column::most];
            int exponents[Column::most] = {};
            int count[Column::most] = {};
            for (float& mantissas : product) {
                mantissas = 1;
            }
            GPUDSP_UNROLL(8)
            for (int i = 0; i < length; ++i, ++row) {
                const float* power = t.power(row) + s.first;
                for (int l = 0; l < s.width(); ++l) {
                    const bool valid = is_valid(power[l]);
                    const int bits = either(valid, same_bits<int>(power[l]), 0x3f800000);
                    product[l] *= same_bits<float>((bits & 0x7fffff) | 0x3f800000);
                    exponents[l] += (bits >> 23) - 127;
                    count[l] += int(valid);
                }
            }
            for (int l = 0; l < s.width(); ++l) {
                const double sum =
                    exponents[l] * 0.6931471805599453 + std::log(product[l]);
                total[l] += sum;
                total_count[l] += count[l];
                if (2 * count[l] >= length) {
                    quiet[l] = lesser(float(sum / count[l]), quiet[l]);
                }
            }
        }
        // The least of several means scatters less than one does.
        const float noise = log_sigma(t.state().sigma) /
                            std::sqrt(float(lesser(t.rows, 32))) * (parts > 3 ? 0.7F : 1);
        for (int l = 0; l < s.width(); ++l) {
            const float least =
                s.join(quiet[l], [](float a, float b) { return lesser(a, b); });
            const double sum = s.join(total[l]);
            const int count = s.join(total_count[l]);
            t(field::level)[s.first + l] = least < INFINITY ? least : float(sum / count);
            t(field::noise)[s.first + l] = noise;
        }
    }
};

/// The median over the bandpass of a few pixels, in one of `group` parts of a row.
struct sample_row {
    GPUDSP_INLINE void operator()(const tile& t, int row, int part) const
    {
        if (row < t.rows) {
            t.row_scratch(row)[part] = median([&](int i) {
                const int channel = (part * group + i) * t.job.channels / samples;
                return usable_power(t, row, channel) * t(field::scale)[channel];
            });
        }
    }
};

struct guess_row_level {
    GPUDSP_INLINE void operator()(const tile& t, int /*line*/, int row) const
    {
        if (row < t.rows) {
            const float sigma = t.state().sigma;
            const float middle = median([&](int i) { return t.row_scratch(row)[i]; });
            t(field::level, 1)[row] = std::log(middle / (1 + quantile(sigma, 0)));
            t(field::noise, 1)[row] = 1.5F * log_sigma(sigma) /
                                      std::sqrt(float(lesser(t.job.channels, samples)));
        }
    }
};

} // namespace gr::gpudsp::flagger
