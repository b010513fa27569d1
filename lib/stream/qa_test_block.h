// SPDX-License-Identifier: GPL-3.0-or-later
// A block with any rate and any ports, for the stream layer's tests.
#pragma once

#include "common/arithmetic.h"
#include "stream/block.h"

#include <utility>

namespace gr::gpudsp::qa {

/// Ports carry vectors of floats. Output m comes from the input item that completes it.
/// Its float e on port p is (p + 1) times the sum, over the inputs i, of (i + 1) times
/// float (e modulo the length) of that item.
struct test_layout {
    std::vector<std::size_t> in_lengths = { 1 };
    std::vector<std::size_t> out_lengths = { 1 };
    stream::rational_rate rate = {};
    std::size_t group = 1; ///< outputs come this many at a time, as from overlap-save
    bool flushes = false;  ///< whether the last group comes too, although it is short
};

/// It computes on the host whatever its device is, so it needs no kernel.
class test_engine final : public stream::engine
{
public:
    test_engine(stream::queue& work, test_layout shape)
        : d_work(work), d_shape(std::move(shape))
    {}

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override
    {
        d_seen = d_consumed + count;
        const std::size_t complete =
            rate().output_at(d_seen) / d_shape.group * d_shape.group;
        const std::size_t outputs =
            d_flushed ? std::min(backlog(), out.room) : complete - d_given;
        if (outputs > out.room) {
            throw std::logic_error("the test engine got more input than its limit");
        }
        if (outputs > 0) {
            compute(in, count, outputs, out);
        }
        d_given += outputs;
        const std::size_t unused = std::min(source_of(d_given), d_seen);
        return { unused - std::exchange(d_consumed, unused), outputs };
    }

    std::size_t input_limit(std::size_t outputs) const override
    {
        const std::size_t too_many = round_up(d_given + outputs + 1, d_shape.group);
        return d_shape.flushes && outputs == 0 ? 0 : source_of(too_many - 1) - d_consumed;
    }
    std::size_t max_held() const override { return rate().input_at(d_shape.group); }
    stream::rational_rate rate() const override { return d_shape.rate; }
    std::size_t max_burst() const override
    {
        return engine::max_burst() + d_shape.group - 1;
    }

    void restart() override
    {
        d_seen = d_consumed = d_given = 0;
        d_flushed = false;
    }

    std::size_t backlog() const override { return d_flushed ? owed() : 0; }
    bool can_flush() const override
    {
        return d_shape.flushes && !d_flushed && owed() > 0;
    }
    void flush() override { d_flushed = d_flushed || can_flush(); }

    float gain = 1;

private:
    std::size_t source_of(std::size_t output) const
    {
        return rate().input_at(output + 1) - 1;
    }
    std::size_t owed() const { return rate().output_at(d_seen) - d_given; }

    const float* fetch(const std::byte* from, std::size_t bytes)
    {
        if (bytes > d_pinned_bytes) {
            d_pinned_bytes = 2 * bytes;
            d_pinned = d_work.owner().allocate_pinned(d_pinned_bytes);
        }
        d_work.copy(d_pinned.get(), from, bytes, stream::direction::download);
        d_work.finish();
        return reinterpret_cast<const float*>(d_pinned.get());
    }

    void compute(stream::port_array in,
                 std::size_t count,
                 std::size_t outputs,
                 stream::port_array out)
    {
        for (std::size_t port = 0; port < d_shape.out_lengths.size(); ++port) {
            const std::size_t length = d_shape.out_lengths[port];
            std::vector<float> sums(outputs * length);
            for (std::size_t input = 0; input < d_shape.in_lengths.size(); ++input) {
                const std::size_t floats = d_shape.in_lengths[input];
                const float* items =
                    fetch(in.port(input), count * floats * sizeof(float));
                const float weight = gain * float((port + 1) * (input + 1));
                for (std::size_t m = 0; m < outputs; ++m) {
                    const float* item =
                        items + (source_of(d_given + m) - d_consumed) * floats;
                    for (std::size_t e = 0; e < length; ++e) {
                        sums[m * length + e] += weight * item[e % floats];
                    }
                }
            }
            d_work.write(out.port(port), sums.data(), sums.size() * sizeof(float));
        }
    }

    stream::queue& d_work;
    const test_layout d_shape;
    stream::memory d_pinned;
    std::size_t d_pinned_bytes = 0;

    // Since the last restart.
    std::size_t d_seen = 0;
    std::size_t d_consumed = 0;
    std::size_t d_given = 0;
    bool d_flushed = false;
};

// The family's two engines are one.
inline std::unique_ptr<test_engine> make_cpu_engine(stream::queue& work,
                                                    const test_layout& shape)
{
    return std::make_unique<test_engine>(work, shape);
}

inline std::unique_ptr<test_engine> make_cuda_engine(stream::queue& work,
                                                     const test_layout& shape)
{
    return make_cpu_engine(work, shape);
}

class test_block final : public stream::block
{
public:
    test_block(const block_options& given,
               const test_layout& shape,
               const stream::tag_rules& rules)
        : gr::block("test_block", ports_of(shape).inputs(), ports_of(shape).outputs()),
          stream::block(given, ports_of(shape), rules),
          d_engine(attach(new_engine(shape)))
    {}

    static std::shared_ptr<test_block> make(const block_options& given,
                                            const test_layout& shape,
                                            const stream::tag_rules& rules = {})
    {
        return gnuradio::make_block_sptr<test_block>(given, shape, rules);
    }

    int general_work(int room,
                     gr_vector_int& available,
                     gr_vector_const_void_star& in,
                     gr_vector_void_star& out) override
    {
        most_room = std::max(most_room, room);
        return stream::block::general_work(room, available, in, out);
    }

    int most_room = 0; ///< that the scheduler has offered

    void set_gain(float gain)
    {
        post("gain", [this, gain] { d_engine.gain = gain; });
    }

private:
    static stream::ports ports_of(const test_layout& shape)
    {
        const auto side = [](const std::vector<std::size_t>& lengths) {
            std::vector<port_type> types(lengths.size());
            std::transform(lengths.begin(), lengths.end(), types.begin(), stream::floats);
            return types;
        };
        return { side(shape.in_lengths), side(shape.out_lengths) };
    }

    test_engine& d_engine;
};

} // namespace gr::gpudsp::qa
