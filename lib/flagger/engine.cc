// SPDX-License-Identifier: GPL-3.0-or-later
#include "flagger/engine.h"

#include <algorithm>

namespace gr::gpudsp::flagger {

engine::engine(const layout& shape,
               const tuning& tune,
               std::size_t tiles,
               stream::queue& work)
    : d_work(work), d_most_tiles(tiles)
{
    batch& job = d_job;
    job.tune = tune;
    job.channels = static_cast<int>(shape.channels);
    job.pitch = round_up(job.channels, word_bits);
    job.block = static_cast<int>(shape.block);
    job.ahead = std::min(job.block, margin_rows);
    job.most_rows = round_up(margin_rows + job.block + job.ahead, word_bits);

    std::uint8_t* is_protected = nullptr;
    allocate(is_protected, shape.channels);
    work.write(is_protected, shape.is_protected.data(), shape.channels);
    job.is_protected = is_protected;
    allocate(job.all_pixels, tiles * job.tile_pixels() + word_bits);
    allocate(job.states, tiles);
    allocate(job.all_fields, tiles * job.tile_fields());
    allocate(job.all_row_scratch, tiles * job.most_rows * 3 * row_shares);
    allocate(job.all_tables, tiles);
    allocate(job.handovers, (tiles + 1) * shape.channels);
    allocate(job.all_words, tiles * job.tile_words());
    allocate(job.all_credits, 2 * tiles * job.tile_words());
    allocate(job.memory, 2 * shape.channels);
    allocate(job.reports, tiles * job.report_floats());
    // One for each slice under way, and one for a batch that waits for room.
    d_spare_reports.resize(work.owner().staging().slices + 1);
    for (stream::memory& values : d_spare_reports) {
        values = work.owner().allocate_pinned(report_bytes(tiles));
    }
}

template <typename Value>
void engine::allocate(Value*& array, std::size_t size)
{
    d_arrays.push_back(d_work.owner().allocate(size * sizeof(Value)));
    array = reinterpret_cast<Value*>(d_arrays.back().get());
}

// A batch's input is consumed only when all its spectra are out, so until then each
// call starts at the same one.
stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    batch& job = d_job;
    const std::size_t channels = job.channels;
    stream::progress done;
    d_waiting = count - job.history - (d_ready > 0 ? job.spectra - d_ready : 0);
    while (true) {
        job.power = in.port<float>(0) + done.consumed * channels;
        if (d_ready == 0 && !start_batch()) {
            return done;
        }
        const std::size_t rows = std::min(d_ready, out.room - done.produced);
        if (rows == 0) {
            return done;
        }
        write(job,
              job.spectra - int(d_ready),
              int(rows),
              out.port<float>(0) + done.produced * channels,
              out.port<std::uint8_t>(1) + done.produced * channels);
        done.produced += rows;
        d_outputs += rows;
        d_ready -= rows;
        d_waiting -= rows;
        d_ending = d_ending && d_waiting > 0;
        if (d_ready == 0) {
            const int used = job.history + job.spectra;
            job.history = std::min(used, margin_rows);
            done.consumed += used - job.history;
        }
    }
}

bool engine::start_batch()
{
    batch& job = d_job;
    const std::size_t block = job.block;
    const std::size_t with_margin =
        std::max<std::size_t>(d_waiting, job.ahead) - job.ahead;
    d_ready = std::min(d_ending ? d_waiting : with_margin / block * block,
                       d_most_tiles * block);
    if (d_ready == 0) {
        return false;
    }
    job.spectra = static_cast<int>(d_ready);
    job.available = job.history + int(std::min(d_waiting, d_ready + job.ahead));
    job.tiles = divide_up(job.spectra, job.block);
    search_batch(job);
    job.remembers = true;

    if (d_spare_reports.empty()) {
        d_spare_reports.push_back(
            d_work.owner().allocate_pinned(report_bytes(d_most_tiles)));
    }
    d_reports.push_back({ d_outputs, d_ready, std::move(d_spare_reports.back()) });
    d_spare_reports.pop_back();
    d_work.copy(d_reports.back().values.get(),
                job.reports,
                report_bytes(job.tiles),
                stream::direction::download);
    return true;
}

// Outputs that do not fit wait, so with any room at all this is one batch's input.
std::size_t engine::input_limit(std::size_t outputs) const
{
    return outputs == 0 ? 0 : d_job.history + d_most_tiles * d_job.block + d_job.ahead;
}

std::size_t engine::max_held() const
{
    return margin_rows + d_most_tiles * d_job.block + d_job.ahead;
}

void engine::restart()
{
    d_job.history = 0;
    d_job.remembers = false;
    d_waiting = d_ready = 0;
    d_ending = false;
}

void engine::take_reports(std::uint64_t outputs,
                          const std::function<void(const block_report&)>& reader)
{
    const std::size_t block = d_job.block;
    for (; !d_reports.empty() && d_reports.front().first < outputs;
         d_reports.pop_front()) {
        batch_report& all = d_reports.front();
        const auto* values = reinterpret_cast<const float*>(all.values.get());
        for (std::size_t at = 0; at < all.spectra;
             at += block, values += d_job.report_floats()) {
            reader({ all.first + at,
                     std::min(block, all.spectra - at),
                     values,
                     values[d_job.channels],
                     values[d_job.channels + 1] });
        }
        d_spare_reports.push_back(std::move(all.values));
    }
}

void engine::forget_reports()
{
    for (batch_report& all : d_reports) {
        d_spare_reports.push_back(std::move(all.values));
    }
    d_reports.clear();
    d_outputs = 0;
}

} // namespace gr::gpudsp::flagger
