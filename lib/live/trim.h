// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/rings.h"
#include "stream/tags.h"

#include <gnuradio/block.h>
#include <gnuradio/io_signature.h>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

namespace gr::gpudsp::live {

/// Passes one stretch of a stream that cannot seek, and then ends it.
///
/// Unlike skiphead and head, it keeps the tuning and time that were tagged before the
/// stretch, and it can end while its input is silent. The blocks behind it then finish
/// all that they were given, which a flowgraph's stop() does not let them do.
class trim final : public gr::block
{
public:
    /// Passes the samples from `first` to before `end`. With `one_tuning`, it ends sooner
    /// at a tag that changes rx_freq or rx_rate. If it `learns_tuning`, the first such
    /// tag says what held from the start, wherever it comes.
    trim(int item_bytes,
         double rate,
         std::int64_t first,
         std::int64_t end,
         bool one_tuning,
         bool learns_tuning)
        : gr::block("trim",
                    gr::io_signature::make(1, 1, item_bytes),
                    gr::io_signature::make(1, 1, item_bytes)),
          d_item_bytes(item_bytes),
          d_rate(rate),
          d_first(first),
          d_one_tuning(one_tuning),
          d_learns_tuning(learns_tuning),
          d_end(end)
    {
        set_tag_propagation_policy(TPP_DONT);
        set_min_output_buffer(0, long(stream::ring_items(ring_bytes, item_bytes)));
    }

    // Any thread may call these.

    /// Ends the stream behind the samples that have arrived.
    void finish() { d_is_finishing = true; }
    bool is_ending() const { return d_is_finishing || d_taken >= d_end; }
    bool was_retuned() const { return d_was_retuned; }
    /// Samples that were skipped or passed.
    std::int64_t taken() const { return d_taken; }

    /// The value of rx_freq, rx_rate or rx_time at the first sample that was passed.
    pmt::pmt_t first_value(const std::string& key) const
    {
        const std::lock_guard lock(d_mutex);
        const auto found = d_state.find(key);
        return found == d_state.end() || d_taken <= d_first ? pmt::PMT_NIL
                                                            : found->second.value;
    }

    void forecast(int /*room*/, gr_vector_int& needed) override
    {
        needed[0] = is_ending() ? 0 : 1;
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& in,
                     gr_vector_void_star& out) override
    {
        const std::int64_t taken = d_taken;
        if (d_is_finishing) {
            d_end = std::min<std::int64_t>(d_end, taken + available[0]);
        }
        if (taken >= d_end) {
            return WORK_DONE;
        }
        const bool is_skipping = taken < d_first;
        const std::int64_t most = is_skipping ? d_first - taken : room;
        const std::int64_t count =
            follow_tags(std::min<std::int64_t>({ most, available[0], d_end - taken }));
        if (!is_skipping) {
            std::memcpy(out[0], in[0], count * d_item_bytes);
        }
        d_taken += count;
        consume_each(int(count));
        return is_skipping ? 0 : int(count);
    }

private:
    static constexpr std::size_t ring_bytes = 32 << 20;

    /// Deals with the tags of the next `count` samples. Returns how many may be taken.
    std::int64_t follow_tags(std::int64_t count)
    {
        std::vector<gr::tag_t> tags;
        get_tags_in_window(tags, 0, 0, count);
        const std::lock_guard lock(d_mutex);
        std::vector<gr::tag_t> passed;
        for (gr::tag_t& tag : tags) {
            const auto into = std::int64_t(tag.offset - nitems_read(0));
            const std::string key = pmt::write_string(tag.key);
            const bool is_tuning = key == "rx_freq" || key == "rx_rate";
            if ((is_tuning || key == "rx_time") && d_taken + into <= d_first) {
                stream::shift_time(tag, d_first - d_taken - into, d_rate);
                d_state[key] = tag;
            } else if (is_tuning && d_learns_tuning && d_state.count(key) == 0) {
                d_state[key] = tag;
            } else if (is_tuning && d_one_tuning && changes(key, tag.value)) {
                d_was_retuned = true;
                count = std::min(count, into);
                d_end = d_taken + count;
            } else if (d_taken >= d_first) {
                tag.offset = nitems_written(0) + into;
                passed.push_back(tag);
            }
        }
        if (d_taken == d_first && count > 0) {
            for (auto& [key, tag] : d_state) {
                tag.offset = nitems_written(0);
                add_item_tag(0, tag);
            }
        }
        for (const gr::tag_t& tag : passed) {
            if (tag.offset < nitems_written(0) + count) {
                add_item_tag(0, tag);
            }
        }
        return count;
    }

    bool changes(const std::string& key, const pmt::pmt_t& value) const
    {
        const auto found = d_state.find(key);
        return found == d_state.end() || !pmt::equal(found->second.value, value);
    }

    const std::size_t d_item_bytes;
    const double d_rate;
    const std::int64_t d_first;
    const bool d_one_tuning;
    const bool d_learns_tuning;
    std::atomic<std::int64_t> d_end;
    std::atomic<std::int64_t> d_taken = 0;
    std::atomic<bool> d_is_finishing = false;
    std::atomic<bool> d_was_retuned = false;

    mutable std::mutex d_mutex;
    std::map<std::string, gr::tag_t> d_state; ///< by key, as it stands at `d_first`
};

} // namespace gr::gpudsp::live
