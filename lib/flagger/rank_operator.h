// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/batch.h"

// The scale-invariant rank operator (Offringa, van de Gronde and Roerdink, 2012) flags
// every run of a line of which at least 1 - eta is flagged. Both axes read the mask from
// copies as bits, laid out [word][line], so neither sees what the other adds.
namespace gr::gpudsp::flagger {

GPUDSP_INLINE std::size_t word_index(const tile& t, int axis, int word, int line)
{
    const std::size_t first =
        t.index * t.job.tile_words() + axis * t.job.tile_words() / 2;
    return first + std::size_t(word) * (axis == 0 ? t.job.pitch : t.job.most_rows) + line;
}

/// Flags the whole lines in a word's worth of rows, and packs those rows. The evidence
/// for a carrier goes over from the last block's to this one's in the course of it, as
/// that of a sliding window would, so no carrier starts or stops at a block's edge.
struct pack_channels {
    template <int Most>
    GPUDSP_INLINE void operator()(const tile& t, int word, strip<Most> s) const
    {
        const int count = lesser(t.rows - word * word_bits, word_bits);
        const handover* earlier = t.follows_another() ? t.received() : t.handed_on();
        float before[Most];
        float change[Most];
        for (int l = 0; l < s.width(); ++l) {
            before[l] = earlier[s.first + l].evidence;
            change[l] = t.handed_on()[s.first + l].evidence - before[l];
        }
        const float per_row = 1 / float(t.own_rows);
        std::uint32_t bits[Most] = {};
        std::uint32_t added[Most] = {};
        GPUDSP_UNROLL(8)
        for (int n = 0; n < count; ++n) {
            const int row = word * word_bits + n;
            const float enough = t(field::whole, 1)[row] > 0 ? -1 : 1;
            const float along =
                bounded((float(row - t.first_own) + 0.5F) * per_row, 0.0F, 1.0F);
            const pixel* pixels = t.pixels(row) + s.first;
            for (int l = 0; l < s.width(); ++l) {
                const bool in_whole = before[l] + change[l] * along > enough;
                bits[l] |= bit_if(is_flagged(pixels[l]), n);
                added[l] |= bit_if(mark_of(pixels[l]) == clear, n) & bit_if(in_whole, n);
            }
        }
        for (int l = 0; l < s.width(); ++l) {
            t.job.all_words[word_index(t, 0, word, s.first + l)] = bits[l] | added[l];
            for (int row = word * word_bits; added[l] != 0; added[l] >>= 1, ++row) {
                if ((added[l] & 1) != 0) {
                    flag(t.pixels(row)[s.first + l]);
                }
            }
        }
    }
};

struct pack_rows {
    GPUDSP_INLINE void operator()(const tile& t, int own_row, int word) const
    {
        if (own_row >= t.own_rows) {
            return;
        }
        const auto pixels =
            read_pixels<word_bits>(t.pixels(t.first_own + own_row) + word * word_bits);
        std::uint32_t bits = 0;
        GPUDSP_VECTOR_LOOP
        for (int n = 0; n < word_bits; ++n) {
            bits |= bit_if(is_flagged(pixels.values[n]), n);
        }
        const int past_end = greater((word + 1) * word_bits - t.job.channels, 0);
        t.job.all_words[word_index(t, 1, word, t.first_own + own_row)] =
            bits & ~0U >> past_end;
    }
};

/// A flagged pixel earns eta and a clear one costs 1 - eta. A line's *credit* is the
/// best total of a run that ends there: its prefix sum less the least prefix sum before.
/// A pixel is flagged if the credits from its two sides pay for it.
struct account {
    int gain;
    int cost;

    GPUDSP_INLINE explicit account(const tile& t)
        : gain(t.job.tune.eta), cost(1024 - t.job.tune.eta)
    {}

    /// The credit after a word, from its lowest bit up, a run at a time.
    GPUDSP_INLINE int after(int credit, std::uint32_t bits, int count = word_bits) const
    {
        for (int n = 0; n < count;) {
            const int gap = lesser(zeros_from(bits, n), count - n);
            const int run = lesser(zeros_from(~bits, n + gap), count - n - gap);
            credit = greater(credit - gap * cost, 0) + run * gain;
            n += gap + run;
        }
        return credit;
    }

    /// The clear bits of a word that the credits at its two ends pay for.
    GPUDSP_INLINE std::uint32_t paid_for(int low, std::uint32_t bits, int high) const
    {
        std::uint32_t added = 0;
        const auto span = [](int first, int count) {
            return std::uint32_t(((std::uint64_t(1) << count) - 1) << first);
        };
        if (low + high + ones_in(bits) * gain < cost) {
            return 0;
        }
        for (int n = zeros_from(~bits, 0); n < word_bits; n += zeros_from(~bits, n)) {
            const int gap = zeros_from(bits, n);
            const int before = after(low, bits, n);
            const int behind = after(high, reversed(bits), word_bits - n - gap);
            if (before + behind >= gap * cost) {
                added |= span(n, gap);
            } else {
                added |=
                    span(n, before / cost) | span(n + gap - behind / cost, behind / cost);
            }
            n += gap;
        }
        return added;
    }
};

GPUDSP_INLINE bool is_packed(const tile& t, int axis, int line)
{
    return axis == 0 || (line >= t.first_own && line < t.first_own + t.own_rows);
}

/// Each word's credit from the start of its line (side 0), or from the end (side 1).
GPUDSP_INLINE int* credits(const tile& t, int side)
{
    return t.job.all_credits + side * t.job.tiles * t.job.tile_words();
}

struct carry_credits {
    int axis;

    GPUDSP_INLINE void operator()(const tile& t, int side, int line) const
    {
        constexpr int ahead = 8; // words, so that a GPU thread waits once for them all
        const int words =
            is_packed(t, axis, line) ? divide_up(t.lines(1 - axis), word_bits) : 0;
        const auto index = [&](int n) {
            return word_index(t, axis, side == 0 ? n : words - 1 - n, line);
        };
        const account weights(t);
        int credit = 0;
        for (int first = 0; first < words; first += ahead) {
            std::uint32_t bits[ahead];
            GPUDSP_UNROLL(8)
            for (int n = 0; n < ahead; ++n) {
                bits[n] = t.job.all_words[index(lesser(first + n, words - 1))];
            }
            GPUDSP_UNROLL(8)
            for (int n = 0; n < ahead && first + n < words; ++n) {
                credits(t, side)[index(first + n)] = credit;
                credit = weights.after(credit, side == 0 ? bits[n] : reversed(bits[n]));
            }
        }
    }
};

struct grow_flags {
    int axis;

    GPUDSP_INLINE void operator()(const tile& t, int word, int line) const
    {
        const int length = t.lines(1 - axis);
        if (!is_packed(t, axis, line) || word * word_bits >= length) {
            return;
        }
        const std::size_t at = word_index(t, axis, word, line);
        std::uint32_t added = account(t).paid_for(
            credits(t, 0)[at], t.job.all_words[at], credits(t, 1)[at]);
        for (int n = word * word_bits; added != 0 && n < length; added >>= 1, ++n) {
            if ((added & 1) != 0) {
                flag(axis == 0 ? t.pixels(n)[line] : t.pixels(line)[n]);
            }
        }
    }
};

} // namespace gr::gpudsp::flagger
