// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/engine.h"

#include "stream/make_engine.h"

namespace gr::gpudsp::analyzer {
namespace {

constexpr double clip_count_seconds = 0.25;
constexpr std::size_t clip_counts_kept = 8;
constexpr std::size_t longest_clip_count = std::size_t(1) << 31;
// Leaving out the segments across seams that are closer, as those of a short loop, would
// leave little or nothing.
constexpr std::size_t least_segments_between_seams = 8;

} // namespace

void cut::add(const cut& later)
{
    centre = later.centre ? later.centre : centre;
    rate = later.rate ? later.rate : rate;
    time = later.time ? later.time : time;
    is_seam = is_seam || later.is_seam;
    told = std::max(told, later.told);
    unsure_seconds = std::max(unsure_seconds, later.unsure_seconds);
}

engine::engine(stream::queue& work,
               sample_type input,
               tuning first,
               std::shared_ptr<analysis> planned,
               outbox& out)
    : d_work(work),
      d_sample_bytes(sample_bytes(input)),
      d_out(out),
      d_post(work),
      d_handover(work.owner().make_event()),
      // Its runs are ended by flushes, as their length follows the rate.
      d_clipping(stream::make_engine(work, clipping::layout{ input, SIZE_MAX / 4 })),
      d_clip_counts(work, 1),
      d_analysis(std::move(planned)),
      d_mark{ 0, first }
{
    d_analysis->report_to(d_post, d_out.readings);
    d_out.centre = first.centre;
    d_out.rate = first.rate;
}

// The samples go to the host on the pipeline's queue, while the analysis works on its
// own.
stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    const std::uint64_t end = d_held + count;
    d_work.record(*d_handover);
    d_analysis->work().follow(*d_handover);
    take_fresh(in.data + (d_seen - d_held) * d_sample_bytes, end);
    for (auto next = d_cuts.begin(); next != d_cuts.end() && next->first < end;
         next = d_cuts.erase(next)) {
        analyse(in.data, next->first);
        apply(next->first, next->second);
    }
    analyse(in.data, end);

    d_post.then([store = d_out.store.get(), end] { store->arrive(end); });
    const bool ends = d_is_ending && out.room > 0;
    if (ends) {
        d_analysis->end_row();
        report_clipping();
        interrupt_trigger();
        d_post.then([this] { d_out.has_ended = true; });
        d_next = std::max(d_next, end);
        d_is_ending = false;
        d_has_ended = d_needs_epoch = true;
    }
    d_analysis->work().record(*d_handover);
    d_work.follow(*d_handover);
    d_post.seal();
    const std::uint64_t before = std::exchange(d_held, std::min(d_next, end));
    return { d_held - before, ends ? 1U : 0U };
}

// With no outputs, this is how much may wait on the host: up to the open row's end.
std::size_t engine::input_limit(std::size_t outputs) const
{
    if (outputs > 0) {
        return SIZE_MAX / 4;
    }
    const std::size_t segments = d_needs_epoch ? 1 : d_analysis->left_in_row();
    return d_next - d_held + (segments - 1) * d_analysis->hop() + d_analysis->nfft() - 1;
}

void engine::restart()
{
    interrupt_trigger();
    d_post.finish();
    d_out.store->abandon();
    d_held = d_next = d_seen;
    d_needs_epoch = true;
    d_is_ending = d_has_ended = d_out.has_ended = false;
}

// The flowgraph may have dropped the samples that the waiting cuts were for.
void engine::resume()
{
    cut all;
    for (const auto& [sample, each] : d_cuts) {
        all.add(each);
    }
    all.time.reset();
    all.is_seam = true;
    d_cuts = { { d_seen, all } };
    d_has_ended = d_out.has_ended = false;
}

void engine::set_analysis(std::shared_ptr<analysis> planned, const focus& chosen)
{
    d_analysis->end_row();
    planned->report_to(d_post, d_out.readings);
    d_out.retired.add(std::exchange(d_analysis, std::move(planned)));
    d_analysis->set_focus(chosen);
    d_analysis->set_trigger(d_trigger);
    d_needs_epoch = true;
}

void engine::set_focus(const focus& chosen) { d_analysis->set_focus(chosen); }

void engine::set_trigger(std::shared_ptr<trigger> armed)
{
    interrupt_trigger();
    d_trigger = std::move(armed);
    d_analysis->set_trigger(d_trigger);
}

void engine::take_fresh(const std::byte* samples, std::uint64_t end)
{
    d_out.store->add(d_work, samples, { d_seen, end });
    d_clipping->process({ const_cast<std::byte*>(samples) }, end - d_seen, {});
    d_seen = end;
    const double run =
        std::min(clip_count_seconds * d_mark.tuning.rate, double(longest_clip_count));
    if (double(d_seen - d_clipping_from) >= run) {
        report_clipping();
    }
}

void engine::report_clipping()
{
    if (std::exchange(d_clipping_from, d_seen) == d_seen) {
        return;
    }
    d_clipping->flush();
    d_clipping->process({}, 0, { reinterpret_cast<std::byte*>(d_clip_counts.data()) });
    const clipping::counts* found = d_post.download(d_work, d_clip_counts.data(), 1);
    d_post.then([this, found] {
        d_recent_clipping.push_back(*found);
        if (d_recent_clipping.size() > clip_counts_kept) {
            d_recent_clipping.pop_front();
        }
        publish_clipping();
    });
}

void engine::forget_clipping()
{
    d_clipping->restart();
    d_clipping_from = d_seen;
    d_post.then([this] {
        d_recent_clipping.clear();
        publish_clipping();
    });
}

void engine::publish_clipping()
{
    std::array<std::uint64_t, 3> sums{};
    for (const auto& [samples, at_limit, below] : d_recent_clipping) {
        sums = { sums[0] + samples, sums[1] + at_limit, sums[2] + below };
    }
    d_out.clipped.add(sums);
}

// Takes the segments that lie before `end`.
void engine::analyse(const std::byte* held, std::uint64_t end)
{
    if (d_next + d_analysis->nfft() > end) {
        return;
    }
    if (d_needs_epoch) {
        begin_epoch();
    }
    const std::size_t segments =
        (end - d_next - d_analysis->nfft()) / d_analysis->hop() + 1;
    d_analysis->add(held + (d_next - d_held) * d_sample_bytes, d_next, segments);
    d_next += segments * d_analysis->hop();
}

void engine::apply(std::uint64_t sample, const cut& what)
{
    const mark before = d_mark;
    const double counted =
        before.time + double(sample - before.sample) / before.tuning.rate;
    const mark next{ sample,
                     { what.centre.value_or(before.tuning.centre),
                       what.rate.value_or(before.tuning.rate) },
                     what.time.value_or(counted) };
    const bool retunes = what.told || next.tuning != before.tuning;
    const bool parts =
        what.is_seam && sample - std::exchange(d_last_seam, sample) >=
                            least_segments_between_seams * d_analysis->nfft();
    // Seconds since 1970 have a step of 0.24 us in a double.
    const bool jumps = what.time && !(std::abs(*what.time - counted) <
                                      std::max(1 / next.tuning.rate, 1e-6));
    if (retunes || parts || jumps) {
        d_out.marks.add(d_mark = next);
        d_out.centre = next.tuning.centre;
        d_out.rate = next.tuning.rate;
    }
    if (what.told) {
        forget_clipping();
    }
    if (retunes) {
        d_analysis->end_row();
        interrupt_trigger();
        d_told = what.told.value_or(d_told);
        const double unsure = std::min(what.unsure_seconds * next.tuning.rate, 0x1p40);
        d_next = sample + std::uint64_t(unsure);
        d_needs_epoch = true;
    } else if (parts && d_next < sample) {
        const std::size_t across = divide_up(sample - d_next, d_analysis->hop());
        d_analysis->skip(d_needs_epoch ? 0 : across);
        d_next += across * d_analysis->hop();
    }
}

void engine::begin_epoch()
{
    epoch next;
    next.number = ++d_epochs;
    next.told = d_told;
    next.first_sample = d_next;
    next.tuning = d_mark.tuning;
    d_analysis->begin(next);
    d_needs_epoch = false;
}

void engine::interrupt_trigger()
{
    if (d_trigger) {
        d_post.then([armed = d_trigger] { armed->interrupt(); });
    }
}

} // namespace gr::gpudsp::analyzer
