// SPDX-License-Identifier: GPL-3.0-or-later
// The flagger on the CPU: the shared stages in loops that the compiler vectorises.

#include "flagger/engine.h"
#include "flagger/search.h"

#include <algorithm>
#include <array>

namespace gr::gpudsp::flagger {
namespace {

/// Wide enough to read whole runs of memory, and narrow enough that sums stay in L1.
constexpr int strip_width = 256;

constexpr int widest_small_sum = 32;

using four_floats [[gnu::vector_size(16)]] = float;

constexpr int stretch = 1024; ///< of a row's windows, tried together

/// Sums of neighbouring pixels' worth, whose number doubles step by step.
template <typename Sum>
struct partial_sums {
    std::array<Sum, stretch + (1 << (most_windows - 1))> sums;

    template <typename Part>
    void add_pairs(const partial_sums<Part>& parts, int width, int count)
    {
        for (int i = 0; i < count; ++i) {
            sums[i] = Sum(parts.sums[i] + parts.sums[i + width]);
        }
    }

    void flag(const sweep& along, pixel* row, int first, int count, int& done) const
    {
        Sum most = sums[0];
        Sum least = sums[0];
        for (int i = 0; i < count; ++i) {
            most = std::max(most, sums[i]);
            least = std::min(least, sums[i]);
        }
        const bool any = along.is_over(most) || along.is_under(least);
        for (int i = 0; any && i < count; i += word_bits) {
            std::uint32_t over = 0;
            std::uint32_t under = 0;
            for (int n = 0; n < std::min(count - i, word_bits); ++n) {
                over |= bit_if(along.is_over(sums[i + n]), n);
                under |= bit_if(along.is_under(sums[i + n]), n);
            }
            along.flag_windows(row, 1, first + i, over, under, done);
        }
    }
};

void sweep_row(const sweep& along, pixel* row, int channels)
{
    // Each step reads one of a pair and writes the other.
    partial_sums<small> narrow[2];
    partial_sums<int> wide[2];
    int done = 0;
    for (int first = 0; first + along.width() <= channels; first += stretch) {
        int count = std::min(stretch + along.width() - 1, channels - first);
        for (int i = 0; i < count; ++i) {
            narrow[0].sums[i] = along.worth(row[first + i]);
        }
        int from = 0;
        for (int width = 1; width < along.width(); width *= 2, from = 1 - from) {
            count -= width;
            if (width < widest_small_sum) {
                narrow[1 - from].add_pairs(narrow[from], width, count);
            } else if (width == widest_small_sum) {
                wide[1 - from].add_pairs(narrow[from], width, count);
            } else {
                wide[1 - from].add_pairs(wide[from], width, count);
            }
        }
        if (along.width() <= widest_small_sum) {
            narrow[from].flag(along, row, first, count, done);
        } else {
            wide[from].flag(along, row, first, count, done);
        }
    }
}

/// A running sum down each of a strip's channels. Hits are rare, so they are collected as
/// bits.
template <typename Sum>
void sweep_strip(const sweep& along, const tile& t, strip<strip_width> s)
{
    using word = std::make_unsigned_t<Sum>;
    constexpr int bits = 8 * sizeof(word);
    const int end = t.rows - along.width() + 1;
    const std::size_t pitch = t.job.pitch;
    pixel* const top = t.pixels(0) + s.first;
    const pixel* oldest = top;
    const pixel* newest = top;
    Sum sums[strip_width] = {};
    int done[strip_width] = {};
    for (int row = 1; end > 0 && row < along.width(); ++row, newest += pitch) {
        for (int l = 0; l < s.width(); ++l) {
            sums[l] = Sum(sums[l] + along.worth(newest[l]));
        }
    }
    for (int first = 0; first < end; first += bits) {
        const int count = std::min(end - first, bits);
        word over[strip_width] = {};
        word under[strip_width] = {};
        for (int n = 0; n < count; ++n, oldest += pitch, newest += pitch) {
            for (int l = 0; l < s.width(); ++l) {
                const auto sum = Sum(sums[l] + along.worth(newest[l]));
                over[l] = word(2 * over[l] + int(along.is_over(sum)));
                under[l] = word(2 * under[l] + int(along.is_under(sum)));
                sums[l] = Sum(sum - along.worth(oldest[l]));
            }
        }
        for (int l = 0; l < s.width(); ++l) {
            if ((over[l] | under[l]) != 0) {
                along.flag_windows(top + l,
                                   pitch,
                                   first,
                                   reversed(over[l]) >> (word_bits - count),
                                   reversed(under[l]) >> (word_bits - count),
                                   done[l]);
            }
        }
    }
}

struct runner {
    const batch& job;
    static constexpr int cells_at_once = 1;

    template <typename Stage>
    void cells(const Stage& stage, int tiles, int lines, int width) const
    {
        each_line(tiles, lines, [&](const tile& t, int line) {
            for (int at = 0; at < width; ++at) {
                stage(t, line, at);
            }
        });
    }

    template <typename Stage>
    void strips(const Stage& stage, int tiles, int lines, int width) const
    {
        each_line(tiles, lines, [&](const tile& t, int line) {
            for (int at = 0; at < width; at += strip_width) {
                stage(
                    t, line, strip<strip_width>{ at, std::min(width - at, strip_width) });
            }
        });
    }

    template <typename Stage>
    void lanes(const Stage& stage, int tiles, int lines, int width) const
    {
        using four = flagger::lanes<four_floats>;
        each_line(tiles, lines, [&](const tile& t, int line) {
            for (int at = 0; at < width; at += four::most) {
                stage(t, line, four{ at });
            }
        });
    }

    template <typename Stage>
    void columns(const Stage& stage) const
    {
        const auto whole = [&](const tile& t, int /*line*/, strip<strip_width> s) {
            stage(t, column<strip_width>{ s });
        };
        strips(whole, job.tiles, 1, job.channels);
    }

    void sweeps(int window) const
    {
        const auto down = [window](const tile& t, int /*line*/, strip<strip_width> s) {
            const sweep along(t, window, 0);
            if (along.width() <= widest_small_sum) {
                sweep_strip<small>(along, t, s);
            } else {
                sweep_strip<int>(along, t, s);
            }
        };
        strips(down, job.tiles, 1, job.channels);
        each_line(job.tiles, job.most_rows, [&](const tile& t, int row) {
            if (row < t.rows) {
                sweep_row(sweep(t, window, 1), t.pixels(row), job.channels);
            }
        });
    }

    template <typename Body>
    void each_line(int tiles, int lines, const Body& body) const
    {
        for (int index = 0; index < tiles; ++index) {
            const tile t(job, index);
            for (int line = 0; line < lines; ++line) {
                body(t, line);
            }
        }
    }
};

// The batch is a copy, so that the compiler knows that no store changes it.
GPUDSP_ALSO_FOR("avx2") GPUDSP_WITH_CALLEES void search_on_cpu(const batch job)
{
    search(job, runner{ job });
}

GPUDSP_ALSO_FOR("avx2")
GPUDSP_WITH_CALLEES void write_on_cpu(const batch job, const write_spectra stage)
{
    runner{ job }.strips(stage, 1, stage.lines(), job.channels);
}

class cpu_engine final : public engine
{
public:
    cpu_engine(const layout& s, const tuning& tune, stream::queue& work)
        : engine(s, tune, 1, work)
    {}

private:
    void search_batch(const batch& job) override
    {
        work().finish(); // the last batch's reports may not be copied yet
        search_on_cpu(job);
    }

    void write(const batch& job,
               int first,
               int count,
               float* spectra,
               std::uint8_t* mask) override
    {
        write_on_cpu(job, { first, count, spectra, mask });
    }
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& work,
                                        const layout& shape,
                                        const tuning& tune,
                                        std::size_t /*usual_count*/)
{
    return std::make_unique<cpu_engine>(shape, tune, work);
}

} // namespace gr::gpudsp::flagger
