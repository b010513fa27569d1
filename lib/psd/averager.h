// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/grid.h"
#include "stream/engine.h"

namespace gr::gpudsp::psd {

/// Consecutive segments of a grid.
struct segment_range {
    const std::byte* samples; ///< the first one's, on the first port
    std::size_t port_stride;
    std::uint64_t first;
    std::size_t count;
};

/// An engine whose outputs are averages over segments. It counts both.
class averager : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t most_outputs(std::size_t count) const final;
    std::size_t max_held() const final { return d_grid.nperseg - 1; }
    stream::rational_rate rate() const final { return { 1, d_grid.hop * d_averages }; }
    double item_cost() const final { return d_segment_cost / double(d_grid.hop); }
    std::size_t lead_in() const final;
    void restart() final { d_position = d_next = 0; }

    /// These drop the unfinished average. A row must hold whole averages, and with rows,
    /// rate() holds only within each.
    void set_row_length(std::size_t samples);
    void set_averages(std::size_t averages);

protected:
    /// `in_bytes` and `out_bytes` are those of an item.
    averager(const segment_grid& segments,
             std::size_t in_bytes,
             std::size_t out_bytes,
             double segment_cost)
        : d_grid(segments),
          d_in_bytes(in_bytes),
          d_out_bytes(out_bytes),
          d_segment_cost(segment_cost)
    {}

    const segment_grid& grid() const { return d_grid; }
    std::size_t averages() const { return d_averages; }

    /// Adds segments to an average that has `done` already, and writes each average that
    /// they complete. Returns how many it took, at least one.
    virtual std::size_t
    take(const segment_range& in, std::size_t done, stream::port_array out) = 0;

private:
    segment_grid d_grid;
    const std::size_t d_in_bytes;
    const std::size_t d_out_bytes;
    const double d_segment_cost;
    std::size_t d_averages = 1;

    // Since the last restart.
    std::uint64_t d_position = 0; ///< the samples consumed
    std::uint64_t d_next = 0;     ///< the segments added
};

} // namespace gr::gpudsp::psd
