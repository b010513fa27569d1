// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "analyzer/courier.h"
#include "analyzer/readings.h"
#include "analyzer/trigger.h"
#include "psd/options.h"

namespace gr::gpudsp::analyzer {

/// One plan's engines and memory. Each segment is transformed once, into a tile that
/// stays in the cache, and the rows, the histogram and the trigger all read that.
///
/// It has a queue of its own, so any thread can make one while another is at work.
class analysis
{
public:
    /// Throws std::invalid_argument for a bad plan.
    analysis(stream::device& owner, sample_type input, const plan& wanted);
    ~analysis();
    analysis(const analysis&) = delete;
    analysis& operator=(const analysis&) = delete;

    stream::queue& work() { return *d_work; }
    std::size_t nfft() const { return d_psd_settings.shape.nfft; }
    std::size_t hop() const { return d_psd_settings.shape.hop; }
    double item_cost() const { return d_psd->item_cost(); }
    /// The segments that would complete the open row.
    std::size_t left_in_row() const { return d_epoch.row_segments - d_in_row; }

    /// Has its results go there from now on.
    void report_to(courier& post, readings& results);
    /// Ends the open row, and fills in the rest of `next`.
    void begin(epoch next);
    /// Ends the open row, however short.
    void end_row();
    void set_focus(const focus& chosen);
    /// Null for none.
    void set_trigger(std::shared_ptr<trigger> armed);

    /// Takes so many segments, of which the first lies there and has that sample first.
    void add(const std::byte* samples, std::uint64_t sample, std::size_t segments);
    /// Leaves some out, and keeps the rows on their grid.
    void skip(std::size_t segments);

private:
    /// Averages groups of segments, across tiles.
    struct averaging {
        std::size_t length = 0;
        std::size_t done = 0;
        stream::device_array<double> carried;
        stream::device_array<double> open;
    };

    averaging make_averaging(std::size_t length);
    void catch_up();
    void place_band();
    void place_histogram();
    void check(tile in, std::uint64_t sample);
    std::size_t average(tile in, averaging& groups);
    void add_to_histogram(std::size_t spectra);
    void send_spectra(std::size_t count);

    const plan d_plan;
    const psd::settings d_psd_settings;
    const std::size_t d_bins;
    const std::unique_ptr<stream::queue> d_work;
    const std::size_t d_tile_segments;
    const std::unique_ptr<psd::engine> d_psd;
    const std::unique_ptr<reducer> d_reducer;
    const stream::device_array<float> d_tile;
    const stream::device_array<finding> d_findings;
    stream::device_array<float> d_inverse_limits;
    stream::device_array<float> d_means;
    averaging d_for_glow;
    averaging d_for_host;
    histogram::layout d_cells{};
    std::unique_ptr<histogram::engine> d_histogram;
    stream::device_array<float> d_fractions;
    std::size_t d_report_bytes = 0;
    stream::memory d_reports;

    courier* d_post = nullptr;
    readings* d_results = nullptr;
    epoch d_epoch;
    focus d_focus;
    std::shared_ptr<trigger> d_trigger;
    question d_question{};
    std::size_t d_in_row = 0;  ///< the open row's segments,
    std::size_t d_counted = 0; ///< and those of them that were not left out
};

} // namespace gr::gpudsp::analyzer
