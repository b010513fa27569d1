// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/qa_array_support.h"

#include <gnuradio/hier_block2.h>

#include <deque>
#include <map>
#include <numeric>

namespace gr::gpudsp::qa {

/// A flowgraph that knows what each of its edges must carry: it runs every block alone,
/// on what the blocks before it gave alone, as the block is added. Each of ours must also
/// give the same for arrays.
class network
{
public:
    explicit network(std::uint64_t seed = 0) : d_random(seed) {}

    struct edge {
        gr::basic_block_sptr writer;
        int port = 0;
        bytes expected;
        bool is_mask = false;

        std::size_t size() const { return expected.size(); }
        std::size_t item_bytes() const
        {
            return writer->output_signature()->sizeof_stream_item(port);
        }
    };
    using edges = std::vector<const edge*>;

    const edge* add_source(const gr::block_sptr& source, const bytes& items)
    {
        return &d_edges.emplace_back(edge{ source, 0, items });
    }

    const edge* add_source(std::size_t item_bytes, const bytes& items)
    {
        return add_source(gnuradio::make_block_sptr<feed>(item_bytes, items), items);
    }

    /// Returns the block's outputs. It lies inside `depth` hierarchical blocks.
    edges add(const gr::block_sptr& inner, const edges& inputs, std::size_t depth = 0)
    {
        gr::basic_block_sptr outer = inner;
        while (depth-- > 0) {
            outer = wrapped(outer);
        }
        std::vector<bytes> items;
        for (const edge* input : inputs) {
            d_top->connect(input->writer, input->port, outer, int(items.size()));
            items.push_back(input->expected);
        }
        edges outputs;
        for (bytes& expected : run_alone(inner, items)) {
            const int port = int(outputs.size());
            const bool is_mask = port == 1 && inner->name() == "rfi_flagger";
            outputs.push_back(
                &d_edges.emplace_back(edge{ outer, port, std::move(expected), is_mask }));
        }
        if (const auto ours = std::dynamic_pointer_cast<block>(inner)) {
            counts& alone = d_alone[ours] = { ours->items_in(), ours->items_out(), 0, 0 };
            const std::vector<bytes> results = run_on_arrays(*ours, items, 4, d_random);
            for (const edge* output : outputs) {
                check(*output, results[output->port], "on arrays");
            }
            alone.uploaded = ours->bytes_uploaded();
            alone.downloaded = ours->bytes_downloaded();
        }
        return outputs;
    }

    capture& tap(const edge* from)
    {
        return *d_taps.emplace_back(from, qa::tap(*d_top, from->writer, from->port))
                    .second;
    }

    /// Runs it, and checks every tap's data and every block's count of items.
    void run()
    {
        d_top->run();
        for (const auto& [ours, alone] : d_alone) {
            BOOST_TEST(ours->error() == "");
            BOOST_TEST(ours->items_in() == 3 * alone.items_in);
            BOOST_TEST(ours->items_out() == 3 * alone.items_out);
        }
        for (const auto& [from, sink] : d_taps) {
            check(*from, sink->items, "in the flowgraph");
        }
    }

    /// The bytes that a block moved over the bus in run().
    std::uint64_t uploaded(const std::shared_ptr<block>& ours) const
    {
        return ours->bytes_uploaded() - d_alone.at(ours).uploaded;
    }
    std::uint64_t downloaded(const std::shared_ptr<block>& ours) const
    {
        return ours->bytes_downloaded() - d_alone.at(ours).downloaded;
    }

private:
    struct counts {
        std::uint64_t items_in, items_out, uploaded, downloaded;
    };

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

    static void check(const edge& from, const bytes& actual, const char* where)
    {
        BOOST_TEST_CONTEXT(from.writer->alias()
                           << ", port " << from.port << ", " << where)
        {
            BOOST_TEST(actual.size() == from.size());
            BOOST_TEST((from.is_mask ? same_masks(actual, from.expected)
                                     : same_floats(actual, from.expected)));
        }
    }

    /// Rounding upstream may move one pixel in 10,000 across its threshold.
    static bool same_masks(const bytes& actual, const bytes& expected)
    {
        return actual.size() == expected.size() &&
               std::inner_product(actual.begin(),
                                  actual.end(),
                                  expected.begin(),
                                  std::size_t(0),
                                  std::plus<>(),
                                  std::not_equal_to<>()) <= expected.size() / 10'000;
    }

    random_source d_random;
    std::deque<edge> d_edges;
    std::vector<std::pair<const edge*, std::shared_ptr<capture>>> d_taps;
    std::map<std::shared_ptr<block>, counts> d_alone;
    const gr::top_block_sptr d_top = gr::make_top_block("network");
};

} // namespace gr::gpudsp::qa
