// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "analyzer/analysis.h"
#include "clipping/engine.h"

#include <array>
#include <map>

namespace gr::gpudsp::analyzer {

/// What happens at a sample.
struct cut {
    std::optional<double> centre;
    std::optional<double> rate;
    std::optional<double> time;
    bool is_seam = false; ///< the sample may not follow the one before
    /// If the caller has retuned: how often so far. An epoch then begins, after
    /// `unsure_seconds` whose samples may still be of the old tuning.
    std::optional<std::uint64_t> told;
    double unsure_seconds = 0;

    void add(const cut& later);
};

/// All that leaves the engine. Any thread may take from it.
struct outbox {
    analyzer::readings readings;
    std::shared_ptr<sample_store> store;
    inbox<mark> marks{ 1 << 16 };
    /// The sums of clipping::counts over about 2 s, or since the caller last retuned.
    inbox<std::array<std::uint64_t, 3>> clipped{ 1 };
    firing_log firings;
    /// Freeing these waits for the device or for FFTW's planner, so the stream does not.
    inbox<std::shared_ptr<analysis>> retired{ 4 };
    std::atomic<double> centre = 0; ///< of the latest samples
    std::atomic<double> rate = 0;
    std::atomic<bool> has_ended = false; ///< set once the last results are here

    /// Also frees some of what the stream has done with.
    std::vector<reading> take_readings()
    {
        retired.take();
        store->shrink();
        return readings.take();
    }
};

/// Follows the stream's tunings and seams, and gives its samples to an analysis, the
/// store and the count of clipping. It has no ports, and its one output is the end.
class engine final : public stream::engine
{
public:
    engine(stream::queue& work,
           sample_type input,
           tuning first,
           std::shared_ptr<analysis> planned,
           outbox& out);

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override;
    std::size_t input_limit(std::size_t outputs) const override;
    std::size_t most_outputs(std::size_t /*count*/) const override { return 0; }
    std::size_t max_held() const override { return d_analysis->nfft() - 1; }
    stream::rational_rate rate() const override { return { 1, UINT32_MAX }; }
    double item_cost() const override { return d_analysis->item_cost(); }
    std::size_t lead_in() const override
    {
        return d_analysis->nfft() - d_analysis->hop();
    }
    void restart() override;

    std::size_t backlog() const override { return d_is_ending ? 1 : 0; }
    bool can_flush() const override { return !d_is_ending && !d_has_ended; }
    void flush() override { d_is_ending = !d_has_ended; }

    /// Hands on the results that the device has finished.
    void deliver() { d_post.deliver(); }

    /// The next sample that it will be given.
    std::uint64_t position() const { return d_seen; }
    /// For a sample from position() on.
    void add_cut(std::uint64_t sample, const cut& what) { d_cuts[sample].add(what); }
    /// Says that the stream goes on after a pause, which may have dropped samples.
    void resume();

    /// The new analysis goes on from the old one's next segment.
    void set_analysis(std::shared_ptr<analysis> planned, const focus& chosen);
    void set_focus(const focus& chosen);
    void set_trigger(std::shared_ptr<trigger> armed);

private:
    void take_fresh(const std::byte* samples, std::uint64_t end);
    void report_clipping();
    void forget_clipping();
    void publish_clipping();
    void analyse(const std::byte* held, std::uint64_t end);
    void apply(std::uint64_t sample, const cut& what);
    void begin_epoch();
    void interrupt_trigger();

    stream::queue& d_work;
    const std::size_t d_sample_bytes;
    outbox& d_out;
    courier d_post;
    const std::unique_ptr<stream::event> d_handover;
    const std::unique_ptr<clipping::engine> d_clipping;
    const stream::device_array<clipping::counts> d_clip_counts;
    std::deque<clipping::counts> d_recent_clipping; ///< for the host's jobs
    std::shared_ptr<analysis> d_analysis;
    std::shared_ptr<trigger> d_trigger;

    std::map<std::uint64_t, cut> d_cuts;
    mark d_mark;
    std::uint64_t d_epochs = 0;
    std::uint64_t d_told = 0;
    bool d_needs_epoch = true;
    bool d_is_ending = false;
    bool d_has_ended = false;

    // Samples, from the first that it was ever given.
    std::uint64_t d_held = 0; ///< the first that the next call brings
    std::uint64_t d_next = 0; ///< the next segment's first
    std::uint64_t d_seen = 0;
    std::uint64_t d_last_seam = 0;
    std::uint64_t d_clipping_from = 0;
};

} // namespace gr::gpudsp::analyzer
