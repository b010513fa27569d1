// SPDX-License-Identifier: GPL-3.0-or-later
#include "demod/engine.h"

#include "demod/squelch.h"

#include <algorithm>

namespace gr::gpudsp::demod {
namespace {

std::size_t power_of_two_from(std::size_t least)
{
    std::size_t power = 1;
    while (power < least) {
        power *= 2;
    }
    return power;
}

} // namespace

engine::engine(const layout& s, std::size_t batch_samples, stream::queue& work)
    : d_work(work),
      d_streams(s.streams),
      d_mutes(s.mutes),
      d_batch_outputs(divide_up(batch_samples, s.decimation)),
      d_batch_frames(d_batch_outputs * s.decimation / s.frame_samples + 1),
      d_frames_back(s.longest_filter / s.frame_samples + tone_frames + 4),
      d_ring_frames(power_of_two_from(d_frames_back + d_batch_frames + 1)),
      d_plans(work, s.channels),
      d_floor_channels(work, s.floor_channels),
      d_means(work, d_ring_frames * s.channels),
      d_verdicts(work, d_ring_frames * s.channels),
      d_gates(work, s.channels)
{
    batch& job = d_job;
    job.channels = int(s.channels);
    job.decimation = int(s.decimation);
    job.frame_samples = int(s.frame_samples);
    job.plans = d_plans.data();
    job.floor_channels = d_floor_channels.data();
    job.floor_count = int(s.floor_channels.size() / s.channels);
    job.means = d_means.data();
    job.verdicts = d_verdicts.data();
    job.gates = d_gates.data();
    job.ring_mask = unsigned(d_ring_frames - 1);
    for (std::size_t slice = 0; slice < work.owner().staging().slices; ++slice) {
        d_spare_changes.push_back(
            work.owner().allocate_pinned(most_changes() * sizeof(gate_change)));
    }
}

void engine::load(const program& next)
{
    batch& job = d_job;
    d_plans.assign(d_work, next.plans);
    d_work.finish(); // kernels may still be reading the old taps
    d_taps = { d_work, next.taps };
    d_host_plans = next.plans;
    job.taps = d_taps.data();
    job.depth = 0;
    int planes = 1;
    bool is_levelled = false;
    bool is_gated = false;
    d_item_cost = 0;
    for (const channel_plan& plan : next.plans) {
        job.depth = std::max(job.depth, plan.depth);
        planes = std::max(planes, plan.planes());
        is_levelled = is_levelled || plan.is_levelled;
        is_gated = is_gated || plan.is_gated();
        d_item_cost += 50 + 2 * plan.depth * plan.planes();
    }
    if (d_next_output == 0 || !d_measures) {
        d_measures = is_levelled || is_gated;
        reset_frames();
    }
    job.mutes = d_mutes && d_measures;
    job.history = 1 + std::max(job.filter_history() +
                                   (is_levelled ? level_delay(job.frame_samples) : 0),
                               d_measures ? job.frame_samples : 0);
    prepare(job, planes);
}

// A stream begins with its squelches closed. One that is set under way finds its channel
// open, and must close it.
void engine::reset_frames()
{
    const std::size_t channels = d_job.channels;
    d_next_frame = d_next_output * d_job.decimation / d_job.frame_samples;
    if (!d_measures) {
        return;
    }
    std::vector<gate_state> gates(channels);
    std::vector<frame_verdict> verdicts(channels);
    for (std::size_t k = 0; d_next_output == 0 && k < channels; ++k) {
        gates[k].is_closed = verdicts[k].is_closed = d_host_plans[k].is_gated();
    }
    d_work.fill_with_zeros(d_job.means, d_ring_frames * channels * sizeof(frame_means));
    d_work.fill_with_zeros(d_job.verdicts,
                           d_ring_frames * channels * sizeof(frame_verdict));
    d_work.write(d_job.verdicts + (d_ring_frames - 1) * channels,
                 verdicts.data(),
                 channels * sizeof(frame_verdict));
    d_gates.assign(d_work, gates);
}

void engine::restart()
{
    d_history = 0;
    d_next_output = 0;
    reset_frames();
    for (report& dropped : d_reports) {
        d_spare_changes.push_back(std::move(dropped.changes));
    }
    d_reports.clear();
}

std::size_t engine::input_limit(std::size_t outputs) const
{
    return d_history + (outputs + 1) * d_job.decimation - 1;
}

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    batch& job = d_job;
    const std::size_t outputs = (count - d_history) / job.decimation;
    job.row_step = d_streams ? 1 : job.channels;
    job.channel_step = d_streams ? out.stride / sizeof(float) : 1;
    for (std::size_t done = 0; done < outputs; done += job.outputs) {
        const std::size_t first = d_history + done * job.decimation;
        job.samples = in.port<phasor>(0) + first * job.channels;
        job.earliest = -int(std::min<std::size_t>(first, job.history));
        job.outputs = int(std::min(outputs - done, d_batch_outputs));
        job.out = out.port<float>(0) + done * job.row_step;
        run_batch();
    }
    const std::size_t used = d_history + outputs * job.decimation;
    d_history = std::min<std::size_t>(used, job.history);
    return { used - d_history, outputs };
}

// The new frames are those before the last output's own, so each change falls on one of
// the batch's outputs.
void engine::run_batch()
{
    batch& job = d_job;
    const std::uint64_t position = d_next_output * job.decimation;
    const std::uint64_t frame_zero = position / job.frame_samples - d_frames_back;
    job.position = unsigned(position);
    job.frame_zero = unsigned(frame_zero);
    job.frame_offset = int(position - frame_zero * job.frame_samples);
    job.first_new_frame = int(d_next_frame - frame_zero);
    job.new_frames =
        d_measures ? job.frame_of_output(job.outputs - 1) - job.first_new_frame : 0;
    d_next_output += job.outputs;
    gate_change* changes = nullptr;
    if (job.new_frames > 0) {
        d_reports.push_back({ d_next_frame,
                              std::size_t(job.new_frames),
                              d_next_output,
                              spare_changes() });
        changes = reinterpret_cast<gate_change*>(d_reports.back().changes.get());
        d_next_frame += job.new_frames;
    }
    compute(job, changes);
}

stream::memory engine::spare_changes()
{
    if (d_spare_changes.empty()) {
        return d_work.owner().allocate_pinned(most_changes() * sizeof(gate_change));
    }
    stream::memory spare = std::move(d_spare_changes.back());
    d_spare_changes.pop_back();
    return spare;
}

std::uint64_t engine::output_at(std::uint64_t frame) const
{
    return frame * d_job.frame_samples / d_job.decimation;
}

std::vector<squelch_event> engine::closings()
{
    std::vector<squelch_event> events;
    const std::vector<gate_state> gates =
        stream::fetch(d_work, d_job.gates, d_job.channels);
    for (std::size_t k = 0; d_measures && k < gates.size(); ++k) {
        if (d_host_plans[k].is_gated() && !gates[k].is_closed) {
            const gate_change change = closing_of(gates[k]);
            const std::uint64_t since = change.frames == 0
                                            ? d_next_output
                                            : output_at(d_next_frame + change.frames);
            events.push_back(
                { k, false, d_next_output, since, change.power, change.floor });
        }
    }
    return events;
}

void engine::take_events(std::uint64_t outputs,
                         const std::function<void(const squelch_event&)>& reader)
{
    const std::size_t channels = d_job.channels;
    for (; !d_reports.empty() && d_reports.front().end_output <= outputs;
         d_reports.pop_front()) {
        report& all = d_reports.front();
        const auto* changes = reinterpret_cast<const gate_change*>(all.changes.get());
        for (std::size_t i = 0; i < all.frames * channels; ++i) {
            if (const gate_change& change = changes[i]; change.frames != 0) {
                const std::uint64_t next = all.first_frame + i / channels + 1;
                reader({ i % channels,
                         change.frames > 0,
                         output_at(next),
                         output_at(next - std::abs(change.frames)),
                         change.power,
                         change.floor });
            }
        }
        d_spare_changes.push_back(std::move(all.changes));
    }
}

} // namespace gr::gpudsp::demod
