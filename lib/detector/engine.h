// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/batch.h"
#include "stream/engine.h"
#include "stream/report_queue.h"

#include <functional>

namespace gr::gpudsp::detector {

/// What stays fixed for an engine's life.
struct layout {
    std::size_t channels = 0;
    std::size_t block = 0;
    float looks = 0; ///< 0 to measure it
};

/// What was found in one tile.
struct tile_report {
    struct entry {
        int channel;
        std::int64_t start; ///< in rows since the last restart
        std::int64_t stop;
        float rows; ///< by their weights
        float level;
        float excess;
        float floor;
        std::uint64_t dips; ///< bit 0 is the row `start`
    };

    std::int64_t start = 0;
    std::int64_t stop = 0;
    bool is_last = false; ///< before a restart, or the end
    float last_weight = 1;
    noise_shape noise = {};
    std::vector<entry> segments; ///< by channel, and then by time
};

/// Cuts the stream into batches of tiles. It has no ports to fill: an output is a tile
/// whose report can be taken.
class engine final : public stream::engine
{
public:
    engine(stream::queue& work,
           const layout& shape,
           std::size_t usual_count,
           std::function<void(const batch&)> search);

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override;
    std::size_t input_limit(std::size_t outputs) const override;
    std::size_t max_held() const override { return 2 * window_rows(); }
    stream::rational_rate rate() const override
    {
        return { 1, std::size_t(d_job.block) };
    }
    void restart() override;
    std::size_t backlog() const override;
    bool can_flush() const override { return d_waiting > 0 && !d_awaits_last; }
    void flush() override { d_is_ending = d_waiting > 0; }

    void set_sensitivity(float sensitivity) { d_job.sensitivity = sensitivity; }
    /// While this holds, the end of the input is not the end of the stream.
    void await_last_row(bool awaits) { d_awaits_last = awaits; }
    void set_last_weight(float weight) { d_last_weight = weight; }

    /// Passes on the reports of so many more outputs, which have arrived.
    void take_reports(std::size_t outputs,
                      const std::function<void(const tile_report&)>& reader);
    void forget_reports() { d_reports.clear(); }

private:
    struct note {
        std::int64_t start;
        int rows;
        bool is_last;
        float last_weight;
    };

    std::size_t window_rows() const { return d_job.block + 2 * margin_rows; }
    std::size_t segment_bytes() const;
    batch_results results_in(const std::byte* buffer) const;
    void read_tile(const note& about, const batch_results& results, int number);

    const std::function<void(const batch&)> d_search;
    batch d_job;
    const std::size_t d_most_tiles;
    stream::device_array<noise_sample> d_samples;
    stream::device_array<float> d_group_levels;
    stream::device_array<noise_sample> d_bands;
    stream::device_array<tile_floor> d_floors;
    stream::report_queue<note> d_reports;
    tile_report d_tile;

    std::int64_t d_searched = 0; ///< rows since the last restart
    std::size_t d_waiting = 0;   ///< those that have come since
    bool d_is_ending = false;
    bool d_awaits_last = false;
    float d_last_weight = 1;
};

// For stream::make_engine(). An engine suits calls of about `usual_count` spectra.
std::unique_ptr<engine>
make_cpu_engine(stream::queue& work, const layout& shape, std::size_t usual_count);
std::unique_ptr<engine>
make_cuda_engine(stream::queue& work, const layout& shape, std::size_t usual_count);

} // namespace gr::gpudsp::detector
