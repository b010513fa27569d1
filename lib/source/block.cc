// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/arguments.h"
#include "common/fault_keeper.h"
#include "common/samples.h"
#include "source/downstream.h"
#include "source/read_ahead.h"
#include "source/reader.h"
#include "source/throttle.h"
#include "source/timeline.h"
#include "stream/rings.h"
#include "stream/tags.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/io_signature.h>

#include <atomic>
#include <mutex>
#include <utility>

namespace gr::gpudsp::source {
namespace {

constexpr std::int64_t usual_buffer_bytes = 32 * mebibyte;

class recording_source_impl final : public recording_source
{
public:
    recording_source_impl(const options& given, const frame_format& format)
        : gr::sync_block(
              "recording_source",
              gr::io_signature::make(0, 0, 0),
              gr::io_signature::make(1, 1, int(sample_bytes(format.output_type())))),
          d_format(format),
          d_reader(given.path, format),
          d_timeline(given.captures, d_reader.file_bytes(), format.bytes()),
          d_rate(given.samp_rate)
    {
        // work() does the waiting. The scheduler would add 250 ms to each empty call.
        set_blkd_input_timer_value(0);
        if (given.loop) {
            set_loop(true);
        }
        d_is_realtime = given.realtime;
        if (const std::size_t bytes = given.buffer_bytes.value_or(usual_buffer_bytes)) {
            set_min_output_buffer(
                0, long(stream::ring_items(bytes, sample_bytes(format.output_type()))));
        }
    }

    sample_type output_type() const override { return d_format.output_type(); }
    std::int64_t position() const override { return d_position; }
    std::int64_t stray_bytes() const override { return d_stray_bytes; }

    std::optional<std::int64_t> samples() const override
    {
        return d_reader.file_bytes() ? std::optional(d_timeline.length()) : std::nullopt;
    }

    std::string error() const override { return d_fault.text(); }

    void seek(std::int64_t sample) override
    {
        require_file("sample", sample);
        in_range("sample", sample, 0, d_timeline.length());
        const std::lock_guard lock(d_mutex);
        d_position = sample;
        d_since_seek = 0;
        d_jumped = true;
    }

    void set_loop(bool loop) override
    {
        require_file("loop", loop ? "True" : "False");
        d_loop = loop;
    }

    void set_realtime(bool realtime) override
    {
        if (realtime && d_rate == 0) {
            refuse("realtime", "True", "needs a samp_rate");
        }
        d_is_realtime = realtime;
    }

    // The runtime calls this after one run's threads have ended, and before it empties
    // the rings for the next.
    bool check_topology(int /*ninputs*/, int /*noutputs*/) override
    {
        const std::lock_guard lock(d_mutex);
        const std::int64_t back = std::min(std::int64_t(d_ahead.items()), d_since_seek);
        if (back > 0 && !d_reader.file_bytes()) {
            d_reader.put_back(d_ahead.newest(back), back);
        }
        d_ahead.forget();
        d_since_seek -= back;
        d_position -= back;
        if (d_position < 0) { // in an earlier pass of a loop
            d_position = (d_position + 1) % d_timeline.length() + d_timeline.length() - 1;
        }
        return true;
    }

    bool start() override
    {
        // The runtime notes the ring's size as a maximum, and where it finds one it
        // ignores the minimum: the next run would get a small ring.
        if (min_output_buffer(0) > 0 && max_output_buffer(0) >= min_output_buffer(0)) {
            set_max_output_buffer(-1);
        }
        const std::lock_guard lock(d_mutex);
        d_ahead.watch(detail()->output(0));
        d_fault.set("");
        d_jumped = true; // unlock() discards tags, so a new run says again where it is
        d_throttle.restart();
        return true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star& /*inputs*/,
             gr_vector_void_star& outputs) override
    {
        if (downstream_is_done(*this)) {
            return WORK_DONE;
        }
        try {
            return read(noutput_items, static_cast<std::byte*>(outputs[0]));
        } catch (const std::exception& fault) {
            d_fault.report(*d_logger, alias(), fault);
            return WORK_DONE;
        }
    }

private:
    template <typename Value>
    void require_file(const std::string& name, const Value& value) const
    {
        if (!d_reader.file_bytes()) {
            refuse(name, value, "needs a file, and this is a pipe");
        }
    }

    int read(std::int64_t room, std::byte* out)
    {
        std::unique_lock lock(d_mutex);
        if (d_position == d_timeline.length() && d_loop) {
            d_position = 0;
        }
        const std::int64_t first = d_position;
        const bool jumped = std::exchange(d_jumped, false);
        lock.unlock();
        if (first == d_timeline.length()) {
            return WORK_DONE;
        }

        const timeline::place next = d_timeline.find(first);
        const double rate = next.owner.samp_rate.value_or(d_rate);
        std::int64_t count = std::min(room, next.together);
        const bool is_paced = d_is_realtime;
        count = is_paced ? d_throttle.wait(count, rate) : count;
        if (d_reader.file_bytes()) {
            d_reader.read_at(next.offset, first, count, out);
        } else if (const auto arrived = d_reader.read_arrived(first, count, out)) {
            count = std::int64_t(*arrived);
        } else {
            d_stray_bytes = std::int64_t(d_reader.stray_bytes());
            if (d_stray_bytes > 0) {
                d_logger->warn(
                    "the pipe ends in the middle of a sample, which is left out");
            }
            return WORK_DONE;
        }
        if (is_paced) {
            d_throttle.advance(count);
        }
        if (count > 0 && (jumped || next.into == 0)) {
            tag(next.owner, next.into, rate);
        }

        lock.lock();
        if (!d_jumped) {
            d_position = first + count;
            d_since_seek += count;
            d_jumped = jumped && count == 0;
        }
        return static_cast<int>(count);
    }

    /// Tags the next output, which lies `into` samples into a capture.
    void tag(const capture& from, std::int64_t into, double rate)
    {
        const auto add = [&](const char* key, const pmt::pmt_t& value) {
            gr::tag_t tag;
            tag.offset = nitems_written(0);
            tag.key = pmt::intern(key);
            tag.value = value;
            tag.srcid = alias_pmt();
            stream::shift_time(tag, into, rate);
            add_item_tag(0, tag);
        };
        if (from.time && (into == 0 || rate > 0)) {
            add("rx_time",
                pmt::make_tuple(pmt::from_uint64(from.time->first),
                                pmt::from_double(from.time->second)));
        }
        if (rate > 0) {
            add("rx_rate", pmt::from_double(rate));
        }
        if (from.centre) {
            add("rx_freq", pmt::from_double(*from.centre));
        }
    }

    const frame_format d_format;
    reader d_reader;
    const timeline d_timeline;
    const double d_rate;
    throttle d_throttle;
    std::atomic<bool> d_is_realtime = false;
    std::atomic<bool> d_loop = false;
    std::atomic<std::int64_t> d_stray_bytes = 0;
    fault_keeper d_fault;

    mutable std::mutex d_mutex; ///< guards changes to the rest
    std::atomic<std::int64_t> d_position = 0;
    std::int64_t d_since_seek = 0; ///< samples given; a new run goes no further back
    read_ahead d_ahead;
    bool d_jumped = true;
};

} // namespace
} // namespace gr::gpudsp::source

namespace gr::gpudsp {

recording_source::sptr recording_source::make(const options& given)
{
    if (!std::isfinite(given.samp_rate) || given.samp_rate < 0 ||
        (given.realtime && given.samp_rate == 0)) {
        refuse("samp_rate",
               given.samp_rate,
               "must be positive, or 0 if unknown and not realtime");
    }
    in_range("buffer_bytes", given.buffer_bytes.value_or(0), 0, stream::max_ring_bytes);
    return gnuradio::make_block_sptr<source::recording_source_impl>(
        given, source::frame_format(given));
}

} // namespace gr::gpudsp
