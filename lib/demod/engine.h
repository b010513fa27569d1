// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "demod/batch.h"
#include "stream/device.h"
#include "stream/engine.h"

#include <deque>
#include <functional>

namespace gr::gpudsp::demod {

/// What stays fixed for an engine's life.
struct layout {
    std::size_t channels = 0;
    std::size_t decimation = 1;
    std::size_t frame_samples = 0;
    std::size_t longest_filter = 0; ///< that any setter may bring
    bool streams = false;
    bool mutes = true;
    std::vector<int> floor_channels; ///< equally many for each channel
};

/// What setters change.
struct program {
    std::vector<channel_plan> plans;
    std::vector<float> taps;
};

/// A squelch has opened or closed.
struct squelch_event {
    std::size_t channel;
    bool is_open;
    std::uint64_t index; ///< the first output that it holds for
    std::uint64_t since; ///< the output at which the signal began or ended
    float power;
    float floor;
};

/// Cuts the stream into batches, and keeps the frames. It must have a program before the
/// first process().
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t max_held() const final { return d_job.history + d_job.decimation - 1; }
    stream::rational_rate rate() const final
    {
        return { 1, std::uint64_t(d_job.decimation) };
    }
    double item_cost() const final { return d_item_cost; }
    void restart() final;

    void load(const program& next);

    /// Passes on the events that are on the host once `outputs` outputs have arrived.
    void take_events(std::uint64_t outputs,
                     const std::function<void(const squelch_event&)>& reader);

    /// The closings of the squelches that are open now. It waits for the device.
    std::vector<squelch_event> closings();

protected:
    /// A batch has about so many samples of each channel.
    engine(const layout& shape, std::size_t batch_samples, stream::queue& work);

    std::size_t most_outputs_at_once() const { return d_batch_outputs; }
    std::size_t most_changes() const { return d_batch_frames * d_job.channels; }

private:
    struct report {
        std::uint64_t first_frame;
        std::size_t frames;
        std::uint64_t end_output;
        stream::memory changes;
    };

    /// Makes room for the batches of a new program, whose channels need so many planes.
    virtual void prepare(const batch& job, int planes) = 0;
    /// `changes` is pinned, and gets a row for each new frame.
    virtual void compute(const batch& job, gate_change* changes) = 0;

    std::uint64_t output_at(std::uint64_t frame) const;
    void run_batch();
    void reset_frames();
    stream::memory spare_changes();

    stream::queue& d_work;
    const bool d_streams;
    const bool d_mutes;
    const std::size_t d_batch_outputs;
    const std::size_t d_batch_frames;
    const std::size_t d_frames_back; ///< that a batch may look
    const std::size_t d_ring_frames;
    stream::device_array<channel_plan> d_plans;
    stream::device_array<float> d_taps;
    stream::device_array<int> d_floor_channels;
    stream::device_array<frame_means> d_means;
    stream::device_array<frame_verdict> d_verdicts;
    stream::device_array<gate_state> d_gates;

    batch d_job{};
    std::vector<channel_plan> d_host_plans;
    double d_item_cost = 1;
    /// Once frames are measured they are to the stream's end, so that every gate moves.
    bool d_measures = false;

    std::size_t d_history = 0; ///< held samples that earlier outputs have used
    std::uint64_t d_next_output = 0;
    std::uint64_t d_next_frame = 0;
    std::deque<report> d_reports;
    std::vector<stream::memory> d_spare_changes;
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::demod
