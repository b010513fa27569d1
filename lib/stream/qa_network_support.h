// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/qa_array_support.h"

#include <gnuradio/hier_block2.h>

#include <deque>
#include <map>
#include <numeric>
#include <set>

namespace gr::gpudsp::qa {

/// A flowgraph that knows what each of its edges must carry: it runs every block alone,
/// on what the blocks before it gave alone, as the block is added. Each of ours must also
/// give the same for arrays.
///
/// A lock or a fault takes items from the blocks. So it notes how many each has read and
/// written in each *run*, from one unlock() to the next, and afterwards runs them alone
/// once more, on just those items.
class network
{
public:
    explicit network(std::uint64_t seed = 0) : d_random(seed) {}

    struct edge {
        gr::basic_block_sptr writer;
        int port = 0;
        bytes expected;
        std::size_t member = 0; ///< the writer's place in the network
        float peak = 0;         ///< to which its rounding is in proportion
        bool is_mask = false;

        std::size_t size() const { return expected.size(); }
        std::size_t item_bytes() const
        {
            return writer->output_signature()->sizeof_stream_item(port);
        }
    };
    using edges = std::vector<const edge*>;

    struct subject {
        gr::block_sptr block;
        /// For a block without outputs: the floats that it has made since the last call.
        std::function<bytes()> take_results = nullptr;
        /// Later ports are differences of the first one's terms, and may be all rounding.
        bool has_differences = false;
    };

    /// The runs for which the blocks that are added next are in the flowgraph.
    struct stay {
        std::size_t first = 0;
        std::size_t last = SIZE_MAX;
    } next_stay;

    bool checks_arrays = true;

    const edge* add_source(const gr::block_sptr& source, const bytes& items)
    {
        member& added = join({ source }, {}, 0);
        added.outputs = { &d_edges.emplace_back(
            edge{ source, 0, items, d_members.size() - 1, peak_of(items) }) };
        return added.outputs[0];
    }

    const edge* add_source(std::size_t item_bytes, const bytes& items)
    {
        return add_source(gnuradio::make_block_sptr<feed>(item_bytes, items), items);
    }

    /// Returns the block's outputs. It lies inside `depth` hierarchical blocks.
    edges add(const gr::block_sptr& inner, const edges& inputs, std::size_t depth = 0)
    {
        return add({ inner }, { inner }, inputs, depth);
    }

    /// `twin` is run alone in the place of a block that is going to fail.
    edges
    add(const subject& real, const subject& twin, const edges& inputs, std::size_t depth)
    {
        member& added = join(real, inputs, depth);
        added.twin = twin;
        const std::vector<bytes> items = expected_of(inputs);
        added.alone = alone(twin, items);
        for (bytes& expected : added.alone.outputs) {
            const int port = int(added.outputs.size());
            const float peak = real.has_differences && port > 0 ? added.outputs[0]->peak
                                                                : peak_of(expected);
            added.outputs.push_back(&d_edges.emplace_back(
                edge{ added.outer,
                      port,
                      std::move(expected),
                      d_members.size() - 1,
                      peak,
                      port == 1 && real.block->name() == "rfi_flagger" }));
        }
        const auto ours = std::dynamic_pointer_cast<block>(twin.block);
        if (ours && checks_arrays) {
            BOOST_TEST_INFO_SCOPE(ours->alias() << " on arrays");
            const counts before(twin.block);
            const std::vector<bytes> results = run_on_arrays(*ours, items, 4, d_random);
            for (const edge* output : added.outputs) {
                compare(*output, results[output->port], output->expected);
            }
            compare(*inputs[0], results_of(twin), added.alone.results);
            BOOST_TEST(ours->items_in() - before.items_in == added.alone.items_in);
            BOOST_TEST(ours->items_out() - before.items_out == added.alone.items_out);
        }
        return added.outputs;
    }

    capture& tap(const edge* from)
    {
        const auto sink = gnuradio::make_block_sptr<capture>(from->item_bytes());
        member& added = join(
            { sink, [sink] { return std::exchange(sink->items, {}); } }, { from }, 0);
        added.alone.results = from->expected;
        return *sink;
    }

    /// Runs it, and checks every tap's data and every block's count of items.
    void run()
    {
        start();
        wait();
        check();
    }

    void start()
    {
        d_runs = 0;
        for (member& each : d_members) {
            each.before = counts(each.real.block);
            each.read.clear();
            each.written.clear();
        }
        d_top->start();
    }

    /// Locks and unlocks, and has blocks join and leave. `witness` is in the flowgraph.
    void relock(gate& witness)
    {
        d_top->lock();
        for (const member& each : d_members) {
            if (each.runs.first == d_runs + 1 || each.runs.last == d_runs) {
                wire(each, each.runs.last != d_runs);
            }
        }
        witness.between_runs = [this] { end_run(); };
        d_top->unlock();
    }

    void wait()
    {
        d_top->wait();
        end_run();
    }

    /// Stops it before its end, and checks that all have the start of what they should.
    void stop()
    {
        d_top->stop();
        wait();
        for (const member& each : d_members) {
            BOOST_TEST_INFO_SCOPE(each.real.block->alias() << " after stop()");
            BOOST_TEST(error_of(each.real.block) == "");
            if (each.real.take_results) {
                compare(*each.inputs[0], results_of(each.real), each.alone.results, true);
            }
        }
    }

    /// `broken` is a source whose blocks may have ended early, on a fault. What follows
    /// `changed`, whose setters were given other values, is not known.
    void check(const edge* broken = nullptr, const gr::block_sptr& changed = nullptr)
    {
        std::map<const edge*, bytes> carried;
        std::set<const edge*> cut = { broken };
        for (const member& each : d_members) {
            BOOST_TEST_INFO_SCOPE(each.real.block->alias() << " in the flowgraph");
            const bytes results = results_of(each.real);
            if (each.inputs.empty()) {
                carried[each.outputs[0]] = each.outputs[0]->expected;
                continue;
            }
            const edge& from = *each.inputs[0];
            if (cut.count(&from) > 0) {
                cut.insert(each.outputs.begin(), each.outputs.end());
            } else {
                BOOST_TEST(error_of(each.real.block) == "");
            }
            if (d_members[from.member].real.block == changed && !from.is_mask) {
                BOOST_TEST(!has_nan(results));
            }
            if (each.real.block != changed && carried.count(&from) > 0) {
                const bool is_whole = cut.count(&from) == 0 && each.runs.last == SIZE_MAX;
                replay(each, results, is_whole, carried);
            }
        }
    }

    /// The bytes that a block has moved over the bus since start().
    std::uint64_t uploaded(const std::shared_ptr<block>& ours) const
    {
        return ours->bytes_uploaded() - member_of(ours).before.uploaded;
    }
    std::uint64_t downloaded(const std::shared_ptr<block>& ours) const
    {
        return ours->bytes_downloaded() - member_of(ours).before.downloaded;
    }

    bool share_an_input(const gr::block_sptr& one, const gr::block_sptr& other) const
    {
        const edges& first = member_of(one).inputs;
        const edges& second = member_of(other).inputs;
        return std::find_first_of(
                   first.begin(), first.end(), second.begin(), second.end()) !=
               first.end();
    }

private:
    /// All are 0 for a stock block.
    struct counts {
        std::uint64_t items_in = 0, items_out = 0, uploaded = 0, downloaded = 0;

        explicit counts(const gr::block_sptr& any = nullptr)
        {
            if (const auto* ours = dynamic_cast<const block*>(any.get())) {
                items_in = ours->items_in();
                items_out = ours->items_out();
                uploaded = ours->bytes_uploaded();
                downloaded = ours->bytes_downloaded();
            }
        }
    };

    struct outcome {
        std::vector<bytes> outputs;
        bytes results;
        std::uint64_t items_in = 0, items_out = 0;
    };

    struct member {
        subject real;
        subject twin; ///< none for a source or a tap
        gr::basic_block_sptr outer;
        stay runs;
        edges inputs, outputs;
        outcome alone; ///< its outputs have gone to the edges
        counts before;
        std::vector<std::uint64_t> read, written; ///< in each run
    };

    member& join(const subject& real, const edges& inputs, std::size_t depth)
    {
        member& added = d_members.emplace_back();
        added.real = real;
        added.outer = real.block;
        while (depth-- > 0) {
            added.outer = wrapped(added.outer);
        }
        added.runs = next_stay;
        added.inputs = inputs;
        if (next_stay.first == 0) {
            wire(added, true);
        }
        return added;
    }

    void wire(const member& reader, bool connects)
    {
        int port = 0;
        for (const edge* input : reader.inputs) {
            if (connects) {
                d_top->connect(input->writer, input->port, reader.outer, port++);
            } else {
                d_top->disconnect(input->writer, input->port, reader.outer, port++);
            }
        }
    }

    const member& member_of(const gr::block_sptr& wanted) const
    {
        return *std::find_if(d_members.begin(), d_members.end(), [&](const member& each) {
            return each.real.block == wanted;
        });
    }

    void end_run()
    {
        for (member& each : d_members) {
            gr::block& block = *each.real.block;
            const bool ran = each.runs.first <= d_runs && d_runs <= each.runs.last;
            each.read.push_back(ran && !each.inputs.empty() ? block.nitems_read(0) : 0);
            each.written.push_back(ran && !each.outputs.empty() ? block.nitems_written(0)
                                                                : 0);
        }
        ++d_runs;
    }

    /// What a reader has had of all that an edge carried. Each run begins with empty
    /// rings, and only a recording, which then has one reader, goes back for what was
    /// lost.
    bytes
    received(const member& reader, const edge& from, const bytes& all, bool is_whole)
    {
        const member& writer = d_members[from.member];
        const bool goes_back = writer.real.block->name() == "recording_source";
        bytes items;
        std::size_t start = 0;
        for (std::size_t run = 0; run < d_runs; ++run) {
            const std::size_t end = is_whole && run + 1 == d_runs
                                        ? std::max(start, all.size())
                                        : start + reader.read[run] * from.item_bytes();
            BOOST_REQUIRE_LE(end, all.size());
            items.insert(items.end(), all.data() + start, all.data() + end);
            start += (goes_back ? reader.read : writer.written)[run] * from.item_bytes();
        }
        return items;
    }

    /// Checks a block against what its inputs have carried, and adds its outputs to that.
    void replay(const member& each,
                const bytes& results,
                bool is_whole,
                std::map<const edge*, bytes>& carried)
    {
        std::vector<bytes> items;
        for (const edge* input : each.inputs) {
            items.push_back(received(each, *input, carried.at(input), is_whole));
        }
        if (!each.twin.block) {
            compare(*each.inputs[0], results, items[0]);
            return;
        }
        const counts after(each.real.block);
        outcome wanted = each.alone;
        wanted.outputs = expected_of(each.outputs);
        if (items != expected_of(each.inputs)) {
            wanted = alone(each.twin, items);
        }
        for (const edge* output : each.outputs) {
            carried[output] = std::move(wanted.outputs[output->port]);
        }
        compare(*each.inputs[0], results, wanted.results, !is_whole);
        if (is_whole) {
            BOOST_TEST(after.items_in - each.before.items_in == wanted.items_in);
        }
        if (is_whole && (d_runs == 1 || !each.outputs.empty())) { // a sink may end twice
            BOOST_TEST(after.items_out - each.before.items_out == wanted.items_out);
        }
    }

    static outcome alone(const subject& twin, const std::vector<bytes>& inputs)
    {
        const counts before(twin.block);
        std::vector<bytes> outputs = run_alone(twin.block, inputs);
        const counts after(twin.block);
        BOOST_TEST(error_of(twin.block) == "");
        return { std::move(outputs),
                 results_of(twin),
                 after.items_in - before.items_in,
                 after.items_out - before.items_out };
    }

    static std::vector<bytes> expected_of(const edges& some)
    {
        std::vector<bytes> all;
        for (const edge* each : some) {
            all.push_back(each->expected);
        }
        return all;
    }

    static bytes results_of(const subject& any)
    {
        return any.take_results ? any.take_results() : bytes();
    }

    static std::string error_of(const gr::block_sptr& any)
    {
        const auto* ours = dynamic_cast<const block*>(any.get());
        return ours != nullptr ? ours->error() : "";
    }

    static gr::basic_block_sptr wrapped(const gr::basic_block_sptr& inner)
    {
        const auto all_of = [](const gr::io_signature::sptr& side) {
            const int ports = side->max_streams();
            return ports == 0 ? no_port()
                              : gr::io_signature::makev(
                                    ports, ports, side->sizeof_stream_items());
        };
        const auto outer = gr::make_hier_block2("around_" + inner->name(),
                                                all_of(inner->input_signature()),
                                                all_of(inner->output_signature()));
        for (int port = 0; port < inner->input_signature()->max_streams(); ++port) {
            outer->connect(outer, port, inner, port);
        }
        for (int port = 0; port < inner->output_signature()->max_streams(); ++port) {
            outer->connect(inner, port, outer, port);
        }
        return outer;
    }

    /// The values are those of `from`, or are made of them.
    static void compare(const edge& from,
                        const bytes& actual,
                        const bytes& expected,
                        bool may_be_short = false)
    {
        BOOST_TEST_INFO_SCOPE("from " << from.writer->alias() << ", port " << from.port);
        const std::size_t size = std::min(actual.size(), expected.size());
        BOOST_TEST(actual.size() == (may_be_short ? size : expected.size()));
        if (from.is_mask) { // rounding upstream may move a pixel across its threshold
            BOOST_TEST(std::inner_product(actual.data(),
                                          actual.data() + size,
                                          expected.data(),
                                          std::size_t(0),
                                          std::plus<>(),
                                          std::not_equal_to<>()) <= from.size() / 10'000);
        } else {
            BOOST_TEST(same_floats(actual.data(), expected.data(), size, from.peak));
        }
    }

    static float peak_of(const bytes& floats)
    {
        return largest(floats.data(), floats.size());
    }

    static bool has_nan(const bytes& floats)
    {
        const auto* first = reinterpret_cast<const float*>(floats.data());
        return std::any_of(first, first + floats.size() / sizeof(float), [](float value) {
            return std::isnan(value);
        });
    }

    random_source d_random;
    std::deque<edge> d_edges;
    std::deque<member> d_members; ///< each follows its writers
    std::size_t d_runs = 0;       ///< that have ended since start()
    const gr::top_block_sptr d_top = gr::make_top_block("network");
};

} // namespace gr::gpudsp::qa
