// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/tags.h>

#include <deque>
#include <optional>
#include <vector>

namespace gr::gpudsp::stream {

/// A tag's value as a number, if it is one.
std::optional<double> tag_number(const pmt::pmt_t& value);

/// An rx_time tag's whole seconds and fraction; nothing for any other tag or value.
std::optional<std::pair<std::uint64_t, double>> tag_time(const gr::tag_t& tag);

/// One input port's tags, from their arrival until their output exists.
/// Positions count the items since the stream began.
class tag_queue
{
public:
    struct entry {
        gr::tag_t tag;   ///< its offset is a position
        double rate = 0; ///< the rx_rate in force there; 0 if there is none
    };

    static constexpr std::size_t least_kept = 65536;

    /// Takes tags that lie behind all earlier ones.
    void add(std::vector<gr::tag_t>& tags);

    /// Removes the first tag if it lies before `end`.
    std::optional<entry> take_before(std::uint64_t end);

    /// Forgets the tags from `position` on.
    void drop_from(std::uint64_t position);

    /// If far more than `least_kept` tags lie before `end`, keeps only the newest so many
    /// and the last of each key. Says whether it did.
    bool thin(std::uint64_t end);

private:
    std::deque<entry> d_entries;
    double d_rate = 0;
    std::size_t d_kept = least_kept; ///< by the last thinning
};

/// Corrects an rx_time tag that moves by `samples`. Other tags stay as they are, and so
/// do all if `rate` is 0.
void shift_time(gr::tag_t& tag, double samples, double rate);

} // namespace gr::gpudsp::stream
