// SPDX-License-Identifier: GPL-3.0-or-later
// What the tests of whole flowgraphs share: sources, sinks, small blocks and a watchdog.
#pragma once

#include "common/arithmetic.h"
#include "common/qa_support.h"

#include <gnuradio/io_signature.h>
#include <gnuradio/sync_block.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/channelizer.h>
#include <gr-gpudsp/fft.h>
#include <gr-gpudsp/rfi_flagger.h>
#include <gr-gpudsp/welch_psd.h>

#include <cstdio>
#include <cstring>
#include <future>
#include <iostream>
#include <thread>

namespace gr::gpudsp::qa {

using bytes = std::vector<std::byte>;

/// The values are contiguous.
template <typename Values>
bytes bytes_of(const Values& values)
{
    const auto* first = reinterpret_cast<const std::byte*>(values.data());
    return { first, first + values.size() * sizeof(values[0]) };
}

/// Floats from 0 to 1 if they stand for power, and else from -1 to 1.
inline bytes random_floats(std::uint64_t seed, std::size_t count, bool power = false)
{
    random_source random(seed);
    std::uniform_real_distribution<float> value(power ? 0 : -1, 1);
    std::vector<float> values(count);
    std::generate(values.begin(), values.end(), [&] { return value(random); });
    return bytes_of(values);
}

/// The largest magnitude among the floats in `size` bytes.
inline float largest(const std::byte* floats, std::size_t size)
{
    const auto* values = reinterpret_cast<const float*>(floats);
    float peak = 0;
    for (std::size_t n = 0; n < size / sizeof(float); ++n) {
        peak = std::max(peak, std::abs(values[n]));
    }
    return peak;
}

/// Whether each float is right to 1e-4 of the largest, or of the `stream_peak` if they
/// are a piece of a stream. A GPU's rounding depends on where the stream was cut, but a
/// misplaced or stale item of noise is wrong by far more.
inline bool same_floats(const std::byte* actual,
                        const std::byte* expected,
                        std::size_t size,
                        float stream_peak = 0)
{
    const auto* got = reinterpret_cast<const float*>(actual);
    const auto* wanted = reinterpret_cast<const float*>(expected);
    if (size == 0 || std::memcmp(got, wanted, size) == 0) {
        return true;
    }
    const float peak = std::max(stream_peak, largest(expected, size));
    return std::equal(got, got + size / sizeof(float), wanted, [peak](float a, float b) {
        return std::abs(a - b) <= 1e-4F * peak;
    });
}

inline bool same_floats(const bytes& actual, const bytes& expected)
{
    return actual.size() == expected.size() &&
           same_floats(actual.data(), expected.data(), actual.size());
}

/// A file with no name, which lasts while anyone has it open.
class temporary_file
{
public:
    explicit temporary_file(const bytes& contents)
        : d_file(std::tmpfile(), [](FILE* open) { std::fclose(open); })
    {
        BOOST_REQUIRE_EQUAL(
            std::fwrite(contents.data(), contents.size(), 1, d_file.get()), 1U);
        BOOST_REQUIRE_EQUAL(std::fflush(d_file.get()), 0);
    }

    std::string path() const
    {
        return "/proc/self/fd/" + std::to_string(fileno(d_file.get()));
    }

private:
    std::unique_ptr<FILE, void (*)(FILE*)> d_file;
};

/// Ends the process if it lives too long, as a flowgraph that hangs cannot be unwound.
class watchdog
{
public:
    explicit watchdog(const std::string& what =
                          boost::unit_test::framework::current_test_case().full_name())
        : d_thread([what, over = d_over.get_future()] {
              if (over.wait_for(std::chrono::minutes(2)) == std::future_status::timeout) {
                  std::cerr << what << " hangs" << std::endl;
                  std::_Exit(EXIT_FAILURE);
              }
          })
    {}
    ~watchdog()
    {
        d_over.set_value();
        d_thread.join();
    }

private:
    std::promise<void> d_over;
    std::thread d_thread;
};

inline void sleep_briefly()
{
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

/// Only under a watchdog.
template <typename Condition>
void wait_until(const Condition& is_met)
{
    while (!is_met()) {
        sleep_briefly();
    }
}

inline gr::io_signature::sptr one_port(std::size_t item_bytes)
{
    return gr::io_signature::make(1, 1, int(item_bytes));
}

inline gr::io_signature::sptr no_port() { return gr::io_signature::make(0, 0, 0); }

/// A source of given items.
class feed final : public gr::sync_block
{
public:
    bool endless = false;
    std::optional<std::size_t> seek;           ///< where the next start() goes to
    std::atomic<std::size_t> limit = SIZE_MAX; ///< it stalls before this item
    std::atomic<std::size_t> position = 0;

    feed(std::size_t item_bytes, bytes items)
        : gr::sync_block("feed", no_port(), one_port(item_bytes)),
          d_item_bytes(item_bytes),
          d_items(std::move(items))
    {
        set_blkd_input_timer_value(0); // or a stall would last for 250 ms
    }

    bool start() override
    {
        position = std::exchange(seek, std::nullopt).value_or(position);
        return true;
    }

    int work(int space, gr_vector_const_void_star&, gr_vector_void_star& out) override
    {
        const std::size_t total = d_items.size() / d_item_bytes;
        if (position >= total && !endless) {
            return WORK_DONE;
        }
        const std::size_t at = position % total;
        const auto count = std::min({ std::size_t(space), total - at, limit - position });
        std::memcpy(out[0], &d_items[at * d_item_bytes], count * d_item_bytes);
        position += count;
        if (count == 0) {
            sleep_briefly();
        }
        return int(count);
    }

private:
    const std::size_t d_item_bytes;
    const bytes d_items;
};

/// A sink that keeps its items.
class capture final : public gr::sync_block
{
public:
    bytes items;                               ///< to be read once the flowgraph ends
    std::optional<std::size_t> items_a_call;   ///< makes it slow: the items of one call
    std::atomic<std::size_t> limit = SIZE_MAX; ///< it stalls before this item
    std::atomic<std::size_t> count = 0;

    explicit capture(std::size_t item_bytes)
        : gr::sync_block("capture", one_port(item_bytes), no_port()),
          d_item_bytes(item_bytes)
    {}

    int work(int offered, gr_vector_const_void_star& in, gr_vector_void_star&) override
    {
        const std::size_t taken = std::min(
            { std::size_t(offered), items_a_call.value_or(SIZE_MAX), limit - count });
        const auto* first = static_cast<const std::byte*>(in[0]);
        items.insert(items.end(), first, first + taken * d_item_bytes);
        count += taken;
        if (items_a_call || taken == 0) {
            sleep_briefly();
        }
        return int(taken);
    }

private:
    const std::size_t d_item_bytes;
};

/// Passes items on up to a limit, so that a test can act in mid-stream.
class gate final : public gr::sync_block
{
public:
    std::atomic<std::size_t> limit = SIZE_MAX;
    std::atomic<std::size_t> position = 0;
    std::atomic<bool> has_stopped = false;
    /// Is called once, when one run's counts are final and the next has not reset them.
    std::function<void()> between_runs;

    explicit gate(std::size_t item_bytes)
        : gr::sync_block("gate", one_port(item_bytes), one_port(item_bytes)),
          d_item_bytes(item_bytes)
    {}

    bool check_topology(int /*ninputs*/, int /*noutputs*/) override
    {
        has_stopped = false;
        if (between_runs) {
            std::exchange(between_runs, nullptr)();
        }
        return true;
    }

    bool stop() override { return has_stopped = true; }

    int
    work(int offered, gr_vector_const_void_star& in, gr_vector_void_star& out) override
    {
        const std::size_t count = std::min(std::size_t(offered), limit - position);
        std::memcpy(out[0], in[0], count * d_item_bytes);
        position += count;
        if (count == 0) {
            sleep_briefly();
        }
        return int(count);
    }

private:
    const std::size_t d_item_bytes;
};

/// Connects a new capture to an output.
inline std::shared_ptr<capture>
tap(gr::top_block& top, const gr::basic_block_sptr& writer, int port = 0)
{
    auto sink = gnuradio::make_block_sptr<capture>(
        writer->output_signature()->sizeof_stream_item(port));
    top.connect(writer, port, sink, 0);
    return sink;
}

inline std::shared_ptr<feed>
feed_for(const gr::basic_block_sptr& reader, bytes items, int port = 0)
{
    return gnuradio::make_block_sptr<feed>(
        reader->input_signature()->sizeof_stream_item(port), std::move(items));
}

/// What a block gives on each of its ports in a flowgraph of its own.
inline std::vector<bytes> run_alone(const gr::block_sptr& subject,
                                    const std::vector<bytes>& inputs)
{
    const auto top = gr::make_top_block("alone");
    for (std::size_t port = 0; port < inputs.size(); ++port) {
        top->connect(feed_for(subject, inputs[port], int(port)), 0, subject, int(port));
    }
    std::vector<std::shared_ptr<capture>> sinks;
    for (int port = 0; port < subject->output_signature()->max_streams(); ++port) {
        sinks.push_back(tap(*top, subject, port));
    }
    top->run();
    std::vector<bytes> outputs;
    for (const auto& sink : sinks) {
        outputs.push_back(std::move(sink->items));
    }
    return outputs;
}

/// Options for a device, with rings that short streams wrap many times.
inline block_options on(const std::string& device, sample_type input = sample_type::cf32)
{
    return { input, device, 128 * kibibyte };
}

template <typename Block>
typename Block::options options_of(const block_options& common)
{
    typename Block::options given;
    static_cast<block_options&>(given) = common;
    return given;
}

inline fft::sptr make_fft(const block_options& common, std::int64_t size)
{
    auto given = options_of<fft>(common);
    given.size = size;
    return fft::make(given);
}

inline welch_psd::sptr make_psd(const block_options& common, std::int64_t size)
{
    auto given = options_of<welch_psd>(common);
    given.nperseg = size;
    given.averages = 3;
    return welch_psd::make(given);
}

/// It has a stream for each entry of `map`, or one of vectors if that is empty.
inline channelizer::sptr make_channelizer(const block_options& common,
                                          std::int64_t channels,
                                          const std::vector<std::int64_t>& map = {},
                                          std::int64_t batch = 1)
{
    auto given = options_of<channelizer>(common);
    given.channels = channels;
    given.batch = batch;
    if (!map.empty()) {
        given.channel_map = map;
        given.output = channelizer_output::streams;
    }
    return channelizer::make(given);
}

/// It keeps flagged pixels by default, so that rounding upstream can move only its mask.
inline rfi_flagger::sptr make_flagger(const block_options& common,
                                      std::int64_t channels,
                                      std::int64_t spectra = 100,
                                      flagger_replace replace = flagger_replace::keep)
{
    auto given = options_of<rfi_flagger>(common);
    given.channels = channels;
    given.block = spectra;
    given.replace = replace;
    return rfi_flagger::make(given);
}

} // namespace gr::gpudsp::qa
