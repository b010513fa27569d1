// SPDX-License-Identifier: GPL-3.0-or-later
// How a family joins the random flowgraphs: its qa_random_block.cc defines a random_kind.
#pragma once

#include "stream/qa_network_support.h"

namespace gr::gpudsp::qa {

class random_choices
{
public:
    explicit random_choices(std::uint64_t seed) : d_random(seed) {}

    std::int64_t between(std::size_t low, std::size_t high)
    {
        return uniform(d_random, low, high);
    }
    bool one_in(std::size_t chances) { return between(1, chances) == 1; }

    template <typename Value>
    Value one_of(std::initializer_list<Value> values)
    {
        return values.begin()[between(0, values.size() - 1)];
    }

    // There are few, because planning a new size takes longer than a whole flowgraph.
    std::int64_t any_length() { return one_of({ 16, 16, 64, 64, 256, 60 }); }

private:
    random_source d_random;
};

/// What an edge carries: vectors of cf32, or of float32 that are no less than 0.
struct random_stream {
    const network::edge* edge = nullptr;
    bool is_complex = true;
    bool is_exact = true; ///< no rounding upstream depends on where the stream is cut

    std::size_t sample_bytes() const { return is_complex ? 8 : 4; }
    std::int64_t length() const { return edge->item_bytes() / sample_bytes(); }
    std::size_t items() const { return edge->size() / edge->item_bytes(); }
};

/// Where a new block would go.
struct random_place {
    block_options common;
    const random_stream& first;
    /// For a second input. Paths of unequal delay that rejoin can deadlock any flowgraph,
    /// so it comes from the same block as the first, and may be the same stream.
    const random_stream& second;
};

/// Gives a block some other value of an option, or else the one that it was made with.
using random_setter = std::function<void(bool other)>;

struct random_block {
    gr::block_sptr block; ///< null if the family cannot read what is there
    bool gives_complex = false;
    bool is_exact = false; ///< as long as its input is
    std::vector<random_setter> setters = {};
    bool setters_drop_output = false; ///< even if the value is the same
    /// As in network::subject.
    std::function<bytes()> take_results = nullptr;
    bool has_differences = false;
};

struct random_kind {
    using maker = std::function<random_block(random_choices&, const random_place&)>;

    random_kind(const std::string& name, maker make) { all()[name] = std::move(make); }

    static std::map<std::string, maker>& all()
    {
        static std::map<std::string, maker> known;
        return known;
    }
};

} // namespace gr::gpudsp::qa
