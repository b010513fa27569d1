// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/engine.h"
#include "stream/report_queue.h"
#include "totals/period_totals.h"
#include "totals/stages.h"

namespace gr::gpudsp::totals {

struct layout {
    int channels = 0;
    std::size_t period = 0;
};

/// Cuts the stream at the ends of periods and of the waterfall's rows; a derived engine
/// runs the stages. It has no ports to fill: an output is a period that can be taken.
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t most_outputs(std::size_t count) const final
    {
        return divide_up(d_summed + count, d_period);
    }
    std::size_t max_held() const final { return 0; }
    stream::rational_rate rate() const final { return { 1, d_period }; }
    void restart() final;

    std::size_t backlog() const final { return d_is_flushed ? 1 : 0; }
    bool can_flush() const final { return d_summed > 0 && !d_is_flushed; }
    void flush() final { d_is_flushed = d_summed > 0; }

    /// The periods of so many more outputs, which have arrived.
    std::vector<period_totals> take_periods(std::size_t outputs);
    /// Waits for the device.
    waterfall fetch_waterfall();
    /// Unlike a restart, this also forgets the waterfall and the count of spectra.
    void clear();

protected:
    engine(stream::queue& work, const layout& shape);

    stream::queue& d_work;
    const int d_channels;
    const stream::memory d_open;
    const stream::device_array<float> d_row_peaks;

private:
    struct note {
        std::uint64_t start;
        std::uint64_t length;
    };

    virtual void add(const float* spectra, int count) = 0;
    virtual void run(const draw_row& stage, int columns) = 0;
    virtual void run(const merge_rows& stage) = 0;

    std::size_t open_bytes() const { return d_channels * channel_totals::bytes_each; }
    void end_row();

    const std::size_t d_period;
    waterfall_grid d_grid;
    const stream::device_array<float> d_cells;
    stream::report_queue<note> d_reports;
    std::size_t d_summed = 0;
    bool d_is_flushed = false;
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::totals
