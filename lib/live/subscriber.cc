// SPDX-License-Identifier: GPL-3.0-or-later
#include "live/subscriber.h"

#include "live/tag_header.h"
#include "source/downstream.h"

#include <gnuradio/io_signature.h>
#include <zmq.h>

#include <chrono>
#include <mutex>
#include <utility>

namespace gr::gpudsp::live {
namespace {

constexpr int subscriber_wait_ms = 50;
constexpr int most_queued_messages = 1000;
constexpr std::int64_t most_message_bytes = std::int64_t(1) << 30;
constexpr std::size_t longest_key = 255;
constexpr std::chrono::seconds recently(2);

class subscriber_impl final : public subscriber
{
public:
    subscriber_impl(const std::string& address,
                    std::size_t item_bytes,
                    bool follows_tuning)
        : gr::sync_block("subscriber",
                         gr::io_signature::make(0, 0, 0),
                         gr::io_signature::make(1, 1, int(item_bytes))),
          d_item_bytes(item_bytes),
          d_follows_tuning(follows_tuning)
    {
        set_blkd_input_timer_value(0); // work() does the waiting
        set(ZMQ_LINGER, 0);
        set(ZMQ_RCVTIMEO, subscriber_wait_ms);
        set(ZMQ_RCVHWM, most_queued_messages);
        set(ZMQ_MAXMSGSIZE, most_message_bytes);
        set(ZMQ_IPV6, int(address.find('[') != std::string::npos));
        checked(zmq_setsockopt(d_socket.get(), ZMQ_SUBSCRIBE, "", 0));
        checked(zmq_connect(d_socket.get(), address.c_str()));
        zmq_msg_init(&d_message);
    }

    ~subscriber_impl() override { zmq_msg_close(&d_message); }

    bool drops_partial_samples() const override
    {
        const std::lock_guard lock(d_mutex);
        return clock::now() < d_partial_until;
    }

    bool is_silent() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_waiting_since && clock::now() > *d_waiting_since + recently;
    }

    std::optional<std::string> chosen_key() const override
    {
        const std::lock_guard lock(d_mutex);
        return clock::now() < d_other_key_until ? std::optional(d_key) : std::nullopt;
    }

    bool start() override
    {
        d_last_tuning.reset();
        return true;
    }

    int work(int room, gr_vector_const_void_star&, gr_vector_void_star& out) override
    {
        if (source::downstream_is_done(*this)) {
            return WORK_DONE;
        }
        std::size_t count = 0;
        for (int messages = 0;
             count < std::size_t(room) && messages < most_queued_messages;
             ++messages) {
            if (d_samples.empty() && !receive(messages == 0)) {
                break;
            }
            count += give(static_cast<char*>(out[0]), count, room - count);
        }
        const std::lock_guard lock(d_mutex);
        if (count > 0) {
            d_waiting_since.reset();
        } else if (!d_waiting_since) {
            d_waiting_since = clock::now();
        }
        return int(count);
    }

private:
    using clock = std::chrono::steady_clock;
    using handle = std::unique_ptr<void, int (*)(void*)>;

    static void checked(int status)
    {
        if (status < 0) {
            throw std::runtime_error(zmq_strerror(zmq_errno()));
        }
    }

    template <typename Value>
    void set(int option, Value value)
    {
        checked(zmq_setsockopt(d_socket.get(), option, &value, sizeof(value)));
    }

    /// Takes one part of a message, which need not hold samples. False if none has come.
    bool receive(bool may_wait)
    {
        if (zmq_msg_recv(&d_message, d_socket.get(), may_wait ? 0 : ZMQ_DONTWAIT) < 0) {
            return false;
        }
        std::string_view part(static_cast<const char*>(zmq_msg_data(&d_message)),
                              zmq_msg_size(&d_message));
        const bool is_first = !std::exchange(d_has_more, zmq_msg_more(&d_message) != 0);
        const bool is_key = is_first && d_has_more && part.size() <= longest_key;
        const std::lock_guard lock(d_mutex);
        if (is_first) {
            follow(is_key ? part : "");
        }
        if (is_key || !d_is_followed) {
            return true;
        }
        d_header = tag_header::read(part).value_or(tag_header());
        part.remove_prefix(d_header.bytes);
        if (part.size() % d_item_bytes != 0) {
            d_partial_until = clock::now() + recently;
            return true;
        }
        d_samples = part;
        d_given = d_tagged = 0;
        return true;
    }

    // Two keys are two streams, and mixing them would make nonsense of both.
    void follow(std::string_view key)
    {
        const clock::time_point now = clock::now();
        d_is_followed = key == d_key || now >= d_key_until;
        if (d_is_followed) {
            d_key = key;
        }
        (d_is_followed ? d_key_until : d_other_key_until) = now + recently;
    }

    /// Copies samples of the present message to `out`, behind the first `before`.
    std::size_t give(char* out, std::size_t before, std::size_t room)
    {
        const std::size_t count = std::min(room, d_samples.size() / d_item_bytes);
        d_samples.remove_prefix(
            d_samples.copy(out + before * d_item_bytes, count * d_item_bytes));
        for (; count > 0 && d_follows_tuning && d_tagged < d_header.tunings.size() &&
               d_header.tunings[d_tagged].sample < d_given + count;
             ++d_tagged) {
            const auto [sample, hz] = d_header.tunings[d_tagged];
            const std::uint64_t at =
                nitems_written(0) + before + std::max(sample, d_given) - d_given;
            // Some senders repeat it in each message, which would restart every average.
            if (std::exchange(d_last_tuning, hz) != hz) {
                add_item_tag(0, at, pmt::intern("rx_freq"), pmt::from_double(hz));
            }
        }
        d_given += count;
        return count;
    }

    const std::size_t d_item_bytes;
    const bool d_follows_tuning;
    const handle d_context{ zmq_ctx_new(), zmq_ctx_term };
    const handle d_socket{ zmq_socket(d_context.get(), ZMQ_SUB), zmq_close };

    zmq_msg_t d_message{};
    bool d_has_more = false;
    bool d_is_followed = false;
    tag_header d_header;
    std::string_view d_samples; ///< those of the message that are not yet given
    std::uint64_t d_given = 0;
    std::size_t d_tagged = 0;
    std::optional<double> d_last_tuning; ///< in this run

    mutable std::mutex d_mutex; ///< guards the rest
    std::string d_key;
    std::optional<clock::time_point> d_waiting_since;
    clock::time_point d_key_until, d_other_key_until, d_partial_until;
};

} // namespace

subscriber::sptr
subscriber::make(const std::string& address, std::size_t item_bytes, bool follows_tuning)
{
    return gnuradio::make_block_sptr<subscriber_impl>(
        address, item_bytes, follows_tuning);
}

} // namespace gr::gpudsp::live
