// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/engine.h"

#include <algorithm>

namespace gr::gpudsp::detector {
namespace {

constexpr std::size_t most_batch_tiles = 1024;

batch empty_batch(const layout& shape)
{
    batch job = {};
    job.channels = int(shape.channels);
    job.block = int(shape.block);
    job.looks = shape.looks;
    job.sensitivity = 1;
    return job;
}

} // namespace

engine::engine(stream::queue& work,
               const layout& shape,
               std::size_t usual_count,
               std::function<void(const batch&)> search)
    : d_search(std::move(search)),
      d_job(empty_batch(shape)),
      d_most_tiles(
          std::clamp<std::size_t>(usual_count / shape.block / 2, 1, most_batch_tiles)),
      d_samples(work, d_most_tiles * d_job.most_samples()),
      d_group_levels(work, d_most_tiles * most_groups * d_job.most_samples()),
      d_bands(work, d_most_tiles * most_bands),
      d_floors(work, d_most_tiles),
      d_reports(work.owner(),
                segment_bytes() +
                    d_most_tiles * (sizeof(noise_shape) +
                                    shape.channels * (sizeof(std::uint64_t) + 1)))
{
    d_job.samples = d_samples.data();
    d_job.group_levels = d_group_levels.data();
    d_job.bands = d_bands.data();
    d_job.floors = d_floors.data();
}

std::size_t engine::segment_bytes() const
{
    return d_most_tiles * d_job.slots() * d_job.channels * sizeof(segment);
}

batch_results engine::results_in(const std::byte* buffer) const
{
    auto* start = const_cast<std::byte*>(buffer);
    auto* shapes = reinterpret_cast<noise_shape*>(start + segment_bytes());
    auto* dips = reinterpret_cast<std::uint64_t*>(shapes + d_most_tiles);
    return { shapes,
             dips,
             reinterpret_cast<std::uint8_t*>(dips + d_most_tiles * d_job.channels),
             reinterpret_cast<segment*>(start) };
}

// A whole window stays behind the last tile, for a short one at the stream's end.
stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    batch& job = d_job;
    const std::size_t block = job.block;
    stream::progress done;
    d_waiting = count - job.history;
    while (true) {
        const std::size_t ready =
            d_is_ending
                ? divide_up(d_waiting, block)
                : (std::max<std::size_t>(d_waiting, margin_rows) - margin_rows) / block;
        const std::size_t tiles =
            std::min({ ready, d_most_tiles, out.room - done.produced });
        if (tiles == 0) {
            return done;
        }
        const std::size_t rows = std::min(tiles * block, d_waiting);
        job.power = in.port<float>(0) + done.consumed * job.channels;
        job.rows = job.history + int(d_waiting);
        job.tiles = int(tiles);
        job.last_weight = d_is_ending ? d_last_weight : 1;
        job.results = results_in(d_reports.add(
            { d_searched, int(rows), rows == d_waiting, job.last_weight }, tiles));
        d_search(job);

        const std::size_t used = job.history + rows;
        job.history = int(std::min(used, window_rows()));
        done += { used - job.history, tiles };
        d_searched += std::int64_t(rows);
        d_waiting -= rows;
    }
}

std::size_t engine::input_limit(std::size_t outputs) const
{
    const std::size_t tiles = std::min(outputs, d_most_tiles);
    return tiles == 0 ? 0 : d_job.history + (tiles + 1) * d_job.block + margin_rows - 1;
}

std::size_t engine::backlog() const
{
    return d_is_ending ? divide_up<std::size_t>(d_waiting, d_job.block) : 0;
}

void engine::restart()
{
    d_job.history = 0;
    d_searched = 0;
    d_waiting = 0;
    d_is_ending = false;
    d_last_weight = 1;
}

void engine::take_reports(std::size_t outputs,
                          const std::function<void(const tile_report&)>& reader)
{
    d_reports.take(outputs, [&](const note& about, const std::byte* buffer) {
        for (int number = 0; number * d_job.block < about.rows; ++number) {
            read_tile(about, results_in(buffer), number);
            reader(d_tile);
        }
    });
}

void engine::read_tile(const note& about, const batch_results& results, int number)
{
    const std::size_t channels = d_job.channels;
    const std::int64_t end = about.start + about.rows;
    d_tile.start = about.start + std::int64_t(number) * d_job.block;
    d_tile.stop = std::min(d_tile.start + d_job.block, end);
    d_tile.is_last = about.is_last && d_tile.stop == end;
    d_tile.last_weight = d_tile.is_last ? about.last_weight : 1;
    d_tile.noise = results.shapes[number];
    d_tile.segments.clear();
    const std::uint8_t* counts = results.counts + number * channels;
    const segment* slots = results.segments + channels * number * d_job.slots();
    for (std::size_t channel = 0; channel < channels; ++channel) {
        for (std::size_t slot = counts[channel]; slot-- > 0;) {
            const segment& found = slots[slot * channels + channel];
            const std::int64_t stop = d_tile.start + found.stop;
            const float lacking = stop == d_tile.stop ? 1 - d_tile.last_weight : 0;
            const std::uint64_t own =
                ~std::uint64_t(0) >> (64 - (found.stop - found.start));
            d_tile.segments.push_back(
                { int(channel),
                  d_tile.start + found.start,
                  stop,
                  float(found.stop - found.start) - lacking,
                  found.level,
                  found.excess,
                  found.floor,
                  results.dips[number * channels + channel] >> found.start & own });
        }
    }
}

} // namespace gr::gpudsp::detector
