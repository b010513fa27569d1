// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/sender.h"

#include "common/arguments.h"
#include "common/fault_keeper.h"
#include "common/samples.h"
#include "packets/difi.h"
#include "packets/send_batch.h"
#include "source/throttle.h"
#include "stream/tags.h"

#include <gnuradio/io_signature.h>

#include <atomic>

namespace gr::gpudsp::packets {
namespace {

/// A second, from which sending each alone would take half of a core.
constexpr double many_packets = 1e5;
/// What a stall has held back would overflow the receiver's socket if it went at once.
constexpr double haste = 1.2;
constexpr double context_seconds = 0.1;
constexpr double longest_packet_seconds = 0.02;
/// A radio's rx_time is its host's clock, which wavers by less.
constexpr double least_jump_seconds = 1e-3;

class sender_impl final : public sender
{
public:
    explicit sender_impl(const sender_options& given)
        : gr::sync_block("packet_sender",
                         gr::io_signature::make(1, 1, int(sample_bytes(given.input))),
                         gr::io_signature::make(0, 0, 0)),
          d_given(given),
          d_slot_bytes(in_range("packet_bytes", given.packet_bytes, 128, 65507)),
          d_socket(given.address, given.interface),
          d_writer(in_range("stream_id", given.stream_id, 0, UINT32_MAX),
                   int(in_range("bits", given.bits, 4, 16))),
          d_batch(d_socket, d_slot_bytes),
          d_parts(2 * d_writer.samples_in(d_slot_bytes)),
          d_shorts(given.input == sample_type::ci16 && given.bits == 16 ? d_parts.size()
                                                                        : 0),
          d_freq(given.freq)
    {
        d_socket.prepare_to_send(int(in_range("ttl", given.ttl, 0, 255)));
        set_rate(positive("rate", given.rate));
    }

    std::uint64_t packets() const override { return d_packets; }
    std::uint64_t slips() const override { return d_throttle.slips(); }
    std::string error() const override { return d_fault.text(); }

    bool start() override
    {
        const std::chrono::duration<double> now =
            std::chrono::system_clock::now().time_since_epoch();
        d_writer.set_time(std::uint64_t(now.count()), std::fmod(now.count(), 1.0));
        d_throttle.restart();
        return true;
    }

    bool stop() override
    {
        attempt([this] { finish_packet(); });
        return true;
    }

    int work(int available,
             gr_vector_const_void_star& in,
             gr_vector_void_star& /*out*/) override
    {
        std::size_t count = 0;
        const bool is_sent = attempt([&] {
            const std::size_t tagged = follow_tags(available);
            count = d_throttle.wait(std::int64_t(tagged), d_rate * d_given.pace);
            d_throttle.advance(std::int64_t(count));
            take(static_cast<const std::byte*>(in[0]), count);
        });
        return is_sent ? int(count) : WORK_DONE;
    }

private:
    /// Also sends the packets that `step` has written.
    template <typename Step>
    bool attempt(const Step& step)
    {
        try {
            step();
            flush();
            return true;
        } catch (const std::exception& fault) {
            if (!d_fault.has_fault()) {
                d_fault.set(fault.what());
            }
            return false;
        }
    }

    void set_rate(double rate)
    {
        d_rate = rate;
        d_writer.set_rate(rate);
        const double bytes = rate * longest_packet_seconds * double(d_given.bits) / 4;
        d_packet_samples = d_writer.samples_in(std::size_t(
            std::min(bytes + difi_writer::header_bytes, double(d_slot_bytes))));
    }

    /// Obeys the next sample's tags, and returns the samples up to the next tag.
    std::size_t follow_tags(std::size_t available)
    {
        get_tags_in_window(d_tags, 0, 0, available);
        for (const gr::tag_t& tag : d_tags) {
            if (tag.offset > nitems_read(0)) {
                available = std::min(available, tag.offset - nitems_read(0));
            } else if (tag.offset >= d_obeyed) {
                obey(pmt::write_string(tag.key), tag);
            }
        }
        d_obeyed = nitems_read(0) + 1;
        return available;
    }

    void obey(const std::string& key, const gr::tag_t& tag)
    {
        const double number = stream::tag_number(tag.value).value_or(NAN);
        if (key == "rx_rate" && number >= 1 && number <= 1e12 && number != d_rate) {
            finish_packet();
            set_rate(number);
            d_has_changed = true;
        } else if (key == "rx_freq" && std::abs(number) <= 1e12 && number != d_freq) {
            finish_packet();
            d_freq = number;
            d_has_changed = true;
        } else if (const auto time = stream::tag_time(tag);
                   time && time->second >= 0 && time->second < 1) {
            const double jump = d_writer.seconds_until(time->first, time->second) -
                                double(d_filled) / d_rate;
            if (tag.offset == 0 || jump > least_jump_seconds) {
                finish_packet();
                d_writer.set_time(time->first, time->second);
            }
        }
    }

    void take(const std::byte* samples, std::size_t count)
    {
        while (count > 0) {
            const std::size_t some = std::min(count, d_packet_samples - d_filled);
            if (d_shorts.empty()) {
                convert(d_given.input, samples, some, 2, &d_parts[2 * d_filled]);
            } else {
                std::memcpy(&d_shorts[2 * d_filled], samples, 4 * some);
            }
            samples += some * sample_bytes(d_given.input);
            count -= some;
            d_filled += some;
            if (d_filled == d_packet_samples) {
                finish_packet();
            }
        }
    }

    void finish_packet()
    {
        if (d_filled == 0) {
            return;
        }
        if (d_batch.size() + 2 > send_batch::capacity) {
            flush();
        }
        if (d_has_changed || double(d_since_context) >= context_seconds * d_rate) {
            d_batch.add(d_writer.write_context(d_batch.next(), d_freq, d_has_changed));
            d_has_changed = false;
            d_since_context = 0;
        }
        d_batch.add(d_shorts.empty()
                        ? d_writer.write_data(d_batch.next(), d_parts.data(), d_filled)
                        : d_writer.write_data(d_batch.next(), d_shorts.data(), d_filled));
        d_since_context += std::exchange(d_filled, 0);
    }

    void flush()
    {
        const std::size_t count = d_batch.size();
        d_batch.send(d_rate >= many_packets * double(d_packet_samples));
        d_packets += count;
    }

    const sender_options d_given;
    const std::size_t d_slot_bytes;
    udp_socket d_socket;
    difi_writer d_writer;
    source::throttle d_throttle{ haste };
    send_batch d_batch;

    std::vector<float> d_parts;         ///< of the next packet
    std::vector<std::int16_t> d_shorts; ///< in their place, if they are sent as they are
    std::size_t d_filled = 0;
    std::size_t d_packet_samples = 0;
    double d_rate = 0;
    double d_freq;
    bool d_has_changed = true;
    std::uint64_t d_since_context = 0;
    std::vector<gr::tag_t> d_tags;
    std::uint64_t d_obeyed = 0; ///< the samples whose tags are

    std::atomic<std::uint64_t> d_packets = 0;
    fault_keeper d_fault;
};

} // namespace

sender::sptr sender::make(const sender_options& given)
{
    return gnuradio::make_block_sptr<sender_impl>(given);
}

} // namespace gr::gpudsp::packets
