// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/fault_keeper.h"
#include "common/samples.h"
#include "packets/options.h"
#include "source/downstream.h"
#include "source/throttle.h"
#include "stream/rings.h"

#include <gnuradio/io_signature.h>

#include <atomic>
#include <mutex>

namespace gr::gpudsp::packets {
namespace {

constexpr std::size_t usual_ring = 32 * mebibyte;
/// A call hands on no more, so that its readers work while the next is received.
constexpr std::size_t bytes_in_a_call = 2 * mebibyte;
constexpr int datagrams_in_a_call = 4096;
/// After this, no hole is going to be filled.
constexpr std::chrono::milliseconds patience(250);

class packet_source_impl final : public packet_source, stream_reader::listener
{
    using clock = std::chrono::steady_clock;

public:
    packet_source_impl(const options& given, opened_stream opened, sample_type output)
        : gr::sync_block("packet_source",
                         gr::io_signature::make(0, 0, 0),
                         gr::io_signature::make(1, 1, int(sample_bytes(output)))),
          d_feed(std::move(opened.datagrams)),
          d_reader(opened.settings),
          d_type(opened.settings.format.type),
          d_output(output),
          d_loops(given.loop),
          d_unconverted(d_type == output ? 0 : bytes_in_a_call),
          d_tuning(opened.settings.given.or_else(opened.settings.found))
    {
        set_blkd_input_timer_value(0); // work() does the waiting
        if (const std::size_t bytes = given.buffer_bytes.value_or(usual_ring)) {
            set_min_output_buffer(0,
                                  long(stream::ring_items(bytes, sample_bytes(output))));
        }
        if (given.realtime) {
            d_throttle.emplace();
        }
        if (port()) {
            warn(d_feed->warning(byte_rate()));
        }
    }

    sample_type output_type() const override { return d_output; }
    std::optional<double> samp_rate() const override { return guarded(d_tuning).rate; }
    std::optional<double> center_freq() const override { return guarded(d_tuning).freq; }
    std::optional<int> port() const override { return d_feed->port(); }
    std::uint64_t received_packets() const override { return d_received; }
    std::uint64_t lost_samples() const override { return d_lost; }
    std::uint64_t dropped_packets() const override { return d_dropped; }
    std::uint64_t socket_drops() const override { return d_feed->overflows(); }
    std::vector<std::string> warnings() const override { return guarded(d_warnings); }
    std::string error() const override { return d_fault.text(); }

    bool start() override
    {
        d_reader.order().announce();
        if (d_throttle) {
            d_throttle->restart();
        }
        return true;
    }

    int
    work(int room, gr_vector_const_void_star& /*in*/, gr_vector_void_star& out) override
    {
        if (d_fault.has_fault() || source::downstream_is_done(*this)) {
            return WORK_DONE;
        }
        auto most = std::int64_t(std::min<std::size_t>(
            room,
            bytes_in_a_call / std::max(sample_bytes(d_type), sample_bytes(d_output))));
        most = d_throttle ? d_throttle->wait(most, *samp_rate()) : most;
        d_given = 0;
        try {
            fill(d_unconverted.empty() ? out[0] : d_unconverted.data(), most);
        } catch (const std::exception& fault) {
            d_fault.report(*d_logger, alias(), fault);
        }
        if (!d_unconverted.empty()) {
            convert(
                d_type, d_unconverted.data(), d_given, 2, static_cast<float*>(out[0]));
        }
        if (d_throttle) {
            d_throttle->advance(std::int64_t(d_given));
        }
        update_totals();
        const bool has_ended = d_feed->has_ended() && !d_reader.has_samples() && !d_loops;
        return d_given == 0 && has_ended ? WORK_DONE : int(d_given);
    }

private:
    template <typename Value>
    Value guarded(const Value& value) const
    {
        const std::lock_guard lock(d_mutex);
        return value;
    }

    double byte_rate() const
    {
        return guarded(d_tuning).rate.value_or(0) * double(sample_bytes(d_type));
    }

    /// Goes on while packets are there, and waits only while it has given nothing.
    void fill(void* out, std::size_t room)
    {
        if (!std::exchange(d_has_run, true)) {
            d_feed->start(byte_rate());
        }
        bool has_heard = false;
        for (int n = 0; n < datagrams_in_a_call; ++n) {
            d_given += d_reader.read(static_cast<std::byte*>(out) +
                                         d_given * sample_bytes(d_type),
                                     room - d_given,
                                     *this);
            if (d_given == room) {
                break;
            }
            const std::optional<datagram> next = d_feed->next(d_given == 0 && !has_heard);
            if (!next) {
                break;
            }
            ++d_taken;
            has_heard = d_reader.take(*next) || has_heard;
        }
        d_last_heard = has_heard ? clock::now() : d_last_heard;
        if (d_feed->has_ended()) {
            finish_capture();
        } else if (!has_heard && port() && d_given == 0 &&
                   clock::now() > d_last_heard + patience) {
            d_reader.order().release(false);
        }
    }

    void finish_capture()
    {
        d_reader.order().release(true);
        warn(d_feed->warning(0));
        if (d_loops && !d_reader.has_samples() && nitems_written(0) + d_given > 0) {
            d_reader.order().restart();
            d_feed->rewind();
        }
    }

    void update_totals()
    {
        d_lost = d_reader.order().lost_samples();
        d_dropped = d_reader.dropped_packets() + d_feed->incomplete();
        d_received = d_taken;
        if (d_reader.format_has_changed()) {
            warn("a context packet names another sample type, which is not followed");
        }
    }

    void add_tag(std::size_t index, const char* key, const pmt::pmt_t& value)
    {
        add_item_tag(
            0, nitems_written(0) + d_given + index, pmt::intern(key), value, alias_pmt());
    }

    void gap(std::size_t index, std::uint64_t samples) override
    {
        add_tag(index, "rx_gap", pmt::from_uint64(samples));
        const std::uint64_t drops = socket_drops();
        if (samples > 0 && port()) {
            warn(std::exchange(d_drops_seen, drops) != drops
                     ? "packets are lost in this machine's socket, as they are not read "
                       "in time"
                 : drops == 0 ? "packets are lost upstream, before this machine's socket"
                              : "");
        }
    }

    void tags(std::size_t index, const announcement& values) override
    {
        add_tag(index,
                "rx_time",
                pmt::make_tuple(pmt::from_uint64(values.time.first),
                                pmt::from_double(values.time.second)));
        for (const auto& [key, value] : { std::pair("rx_rate", values.tuned.rate),
                                          { "rx_freq", values.tuned.freq } }) {
            if (value) {
                add_tag(index, key, pmt::from_double(*value));
            }
        }
        const std::lock_guard lock(d_mutex);
        d_tuning = values.tuned;
    }

    /// Each line is given once.
    void warn(const std::string& line)
    {
        const std::lock_guard lock(d_mutex);
        if (!line.empty() &&
            std::find(d_warnings.begin(), d_warnings.end(), line) == d_warnings.end()) {
            d_warnings.push_back(line);
            d_logger->warn("{:s}", line);
        }
    }

    const std::unique_ptr<feed> d_feed;
    stream_reader d_reader;
    const sample_type d_type;
    const sample_type d_output;
    const bool d_loops;
    std::vector<std::byte> d_unconverted;
    std::optional<source::throttle> d_throttle;

    std::size_t d_given = 0; ///< in this call
    std::uint64_t d_taken = 0;
    std::uint64_t d_drops_seen = 0;
    clock::time_point d_last_heard;
    bool d_has_run = false;

    std::atomic<std::uint64_t> d_received = 0;
    std::atomic<std::uint64_t> d_lost = 0;
    std::atomic<std::uint64_t> d_dropped = 0;
    fault_keeper d_fault;
    mutable std::mutex d_mutex; ///< guards the rest
    tuning d_tuning;
    std::vector<std::string> d_warnings;
};

} // namespace
} // namespace gr::gpudsp::packets

namespace gr::gpudsp {

packet_source::sptr packet_source::make(const options& given)
{
    packets::opened_stream opened(given);
    const sample_type output = given.output.value_or(opened.settings.format.type);
    return gnuradio::make_block_sptr<packets::packet_source_impl>(
        given, std::move(opened), output);
}

} // namespace gr::gpudsp
