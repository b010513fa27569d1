// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/rate.h"
#include "stream/tags.h"

#include <functional>
#include <map>

namespace gr::gpudsp::stream {

/// What a family's tags need.
struct tag_rules {
    /// On any input, a tag with this key starts the stream anew. None if empty.
    std::string restart_key;
    /// Whether the outputs are samples, so that rx_rate becomes their rate.
    bool scales_rate = false;
    /// Whether each input feeds only its equal share of the outputs, in order. If not,
    /// its tags go to all of them.
    bool separate_inputs = false;
};

/// Takes the inputs' tags to their outputs, with no knowledge of the scheduler.
/// Positions count the input items since the stream began.
class tag_router
{
public:
    /// Puts a tag on an output port, at an index among the outputs that are placed.
    using writer = std::function<void(
        std::size_t port, std::size_t index, const tag_queue::entry& moved)>;

    tag_router(const tag_rules& rules, std::size_t inputs, std::size_t outputs);

    /// Takes an input's new tags, whose offsets are positions.
    void add(std::size_t port, std::vector<gr::tag_t>& tags);

    /// Forgets the tags from `position` on, and the restarts that are still to come.
    void drop_from(std::uint64_t position);
    /// Forgets all tags.
    void clear();

    /// Bounds the tags before `position` that wait for one output, as a long average may
    /// gather any number. Says whether it dropped some.
    bool thin(std::uint64_t position, rational_rate rate);

    /// The first position with a restart tag, on any input, that is not yet popped.
    std::optional<std::uint64_t> next_restart() const;
    /// That tag's value.
    const pmt::pmt_t& restart_value() const { return d_restarts.begin()->second; }
    void pop_restart() { d_restarts.erase(d_restarts.begin()); }

    /// Says that the next output stands at this position.
    void realign(std::uint64_t position);

    /// The rate that corrects rx_time until an rx_rate tag comes; 0 if unknown.
    void set_nominal_rate(double rate) { d_nominal_rate = rate; }

    /// Writes the tags of the next `outputs` outputs.
    void place(std::size_t outputs, rational_rate rate, const writer& write);

private:
    const tag_rules d_rules;
    const pmt::pmt_t d_restart_key;
    const std::size_t d_outputs;
    std::vector<tag_queue> d_queues;
    std::map<std::uint64_t, pmt::pmt_t> d_restarts;
    double d_nominal_rate = 0;

    std::uint64_t d_origin = 0; ///< a position at which an output stands
    std::uint64_t d_placed = 0; ///< the outputs from there up to the next one
};

} // namespace gr::gpudsp::stream
