// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/samples.h"
#include "ddc/blocks.h"
#include "ddc/filter.h"
#include "stream/device.h"
#include "stream/engine.h"

namespace gr::gpudsp::ddc {

/// What stays fixed for an engine's life.
struct layout {
    sample_type input = sample_type::cf32;
    double samp_rate = 0;
    geometry cut{};
    std::vector<low_pass> filters; ///< one for each channel
    bool streams = false;

    std::size_t channels() const { return filters.size(); }
    stream::rational_rate rate() const
    {
        return { std::uint64_t(cut.interpolation), std::uint64_t(cut.decimation) };
    }
    /// The most outputs of one block.
    std::size_t block_rows() const { return rate().output_at(cut.hop) + 1; }
    bool is_in_band(double offset) const { return std::abs(offset) <= samp_rate / 2; }
};

/// This base keeps the stream's position; a derived engine transforms the blocks. After a
/// flush the stream may go on, with its time unbroken and zeros for the samples so far.
/// Every channel must be tuned before the first process().
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t most_outputs(std::size_t count) const final;
    std::size_t max_held() const final { return d_layout.cut.span(); }
    stream::rational_rate rate() const final { return d_layout.rate(); }
    std::size_t max_burst() const final { return d_layout.block_rows(); }
    double item_cost() const final;
    void restart() final;
    std::size_t backlog() const final { return d_is_ending ? owed() : 0; }
    bool can_flush() const final { return !d_is_ending && owed() > 0; }
    void flush() final;

    /// Tunes the channels from `first` on to these offsets from the centre, in Hz.
    void tune(std::size_t first, const std::vector<double>& offsets);

protected:
    engine(layout shape, int most_blocks)
        : d_layout(std::move(shape)), d_most_blocks(most_blocks)
    {}

    const layout& shape() const { return d_layout; }
    int most_blocks() const { return d_most_blocks; }

private:
    virtual void compute(const block_run& run) = 0;
    /// `gains` has a row of bins for each channel, and undoes the transforms' scale.
    virtual void load_channels(std::size_t first,
                               const std::vector<tuning>& tunings,
                               const std::vector<float>& gains) = 0;

    std::size_t owed() const { return rate().output_at(d_seen) - d_next_output; }
    std::int64_t sample_at(std::uint64_t output) const;
    std::int64_t blocks_within(std::size_t outputs) const;
    block_run next_run(std::size_t room) const;
    void cut_here();

    const layout d_layout;
    const int d_most_blocks;

    // Positions in the input stream.
    std::int64_t d_held_from = 0;
    std::int64_t d_seen = 0;
    std::int64_t d_cut = 0;       ///< samples before it count as zeros
    std::int64_t d_hop_start = 0; ///< of the next block
    std::uint64_t d_next_output = 0;
    bool d_is_ending = false;
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::ddc
