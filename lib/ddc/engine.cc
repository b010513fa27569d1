// SPDX-License-Identifier: GPL-3.0-or-later
#include "ddc/engine.h"

#include "common/fast_sizes.h"

#include <algorithm>

namespace gr::gpudsp::ddc {
namespace {

/// For up to a turn either way. A double would be a milliradian out within a day.
std::uint64_t fixed_point(long double turns)
{
    return std::uint64_t(__int128(turns * 0x1p64L));
}

} // namespace

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    const geometry& cut = d_layout.cut;
    const std::int64_t first = d_held_from;
    std::size_t produced = 0;
    d_seen = first + std::int64_t(count);
    for (block_run run; (run = next_run(out.room - produced)).blocks > 0;) {
        run.samples = in.data;
        run.row_step = d_layout.streams ? 1 : d_layout.channels();
        run.channel_step = d_layout.streams ? out.stride / sizeof(phasor) : 1;
        run.out = out.port<phasor>(0) + produced * run.row_step;
        compute(run);
        produced += run.rows;
        d_next_output += run.rows;
        d_hop_start += std::int64_t(run.blocks) * cut.hop;
        if (d_is_ending && owed() == 0) {
            cut_here();
        }
    }
    d_held_from = std::max(d_cut, d_hop_start - cut.guard);
    return { std::size_t(d_held_from - first), produced };
}

// As many blocks as are complete, and as there is room for.
block_run engine::next_run(std::size_t room) const
{
    const geometry& cut = d_layout.cut;
    const std::int64_t complete =
        d_is_ending ? (sample_at(d_next_output + owed() - 1) - d_hop_start) / cut.hop + 1
                    : (d_seen - cut.guard - d_hop_start) / cut.hop;
    const std::int64_t fitting = room >= owed() ? complete : blocks_within(room);
    const std::int64_t blocks =
        std::clamp<std::int64_t>(std::min(complete, fitting), 0, d_most_blocks);
    const stream::rational_rate backwards{ rate().decimation, rate().interpolation };
    const std::uint64_t end = backwards.input_at(d_hop_start + blocks * cut.hop);

    block_run run{};
    run.cut = cut;
    run.per_decimation = 1.0 / cut.decimation;
    run.start = d_hop_start - cut.guard;
    run.origin = d_hop_start - cut.guard - d_held_from;
    run.low = d_cut - d_held_from;
    run.high = d_seen - d_held_from;
    run.lead = std::int64_t(d_next_output * cut.decimation -
                            std::uint64_t(d_hop_start) * cut.interpolation);
    run.blocks = int(blocks);
    run.rows = int(std::min<std::uint64_t>(end - d_next_output, owed()));
    return run;
}

// The last sample at or before an output.
std::int64_t engine::sample_at(std::uint64_t output) const
{
    return std::int64_t(
        stream::rational_rate{ rate().decimation, rate().interpolation }.output_at(
            output));
}

std::int64_t engine::blocks_within(std::size_t outputs) const
{
    return (sample_at(d_next_output + outputs) - d_hop_start) / d_layout.cut.hop;
}

std::size_t engine::input_limit(std::size_t outputs) const
{
    const geometry& cut = d_layout.cut;
    const std::int64_t too_many =
        d_hop_start + (blocks_within(outputs) + 1) * cut.hop + cut.guard;
    return outputs == 0 ? 0 : too_many - 1 - d_held_from;
}

std::size_t engine::most_outputs(std::size_t count) const
{
    return rate().output_at(d_held_from + count) - d_next_output;
}

double engine::item_cost() const
{
    const geometry& cut = d_layout.cut;
    return (transform_cost(cut.size) +
            double(d_layout.channels()) * transform_cost(cut.bins)) /
           cut.hop;
}

void engine::restart()
{
    d_held_from = d_seen = 0;
    d_next_output = 0;
    cut_here();
}

void engine::flush()
{
    d_is_ending = true;
    if (owed() == 0) {
        cut_here();
    }
}

void engine::cut_here()
{
    d_is_ending = false;
    d_cut = d_seen;
    d_hop_start = sample_at(d_next_output);
}

void engine::tune(std::size_t first, const std::vector<double>& offsets)
{
    const geometry& cut = d_layout.cut;
    const double spacing = d_layout.samp_rate / cut.size;
    std::vector<tuning> tunings(offsets.size());
    std::vector<float> gains(offsets.size() * cut.bins);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
        if (!d_layout.is_in_band(offsets[i])) {
            continue;
        }
        const long double turns =
            static_cast<long double>(offsets[i]) / d_layout.samp_rate;
        const auto lowest = std::int64_t(std::ceil(turns * cut.size - cut.bins / 2.0L));
        const long double centre = turns * cut.size - lowest; // among the channel's bins
        tunings[i] = { fixed_point(turns),
                       fixed_point(centre / cut.bins),
                       unsigned((lowest % cut.size + cut.size) % cut.size) };
        const low_pass& filter = d_layout.filters[first + i];
        for (int bin = 0; bin < cut.bins; ++bin) {
            gains[i * cut.bins + bin] =
                filter.gain((bin - double(centre)) * spacing) / float(cut.size);
        }
    }
    load_channels(first, tunings, gains);
}

} // namespace gr::gpudsp::ddc
