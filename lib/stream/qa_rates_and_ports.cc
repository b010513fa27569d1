// SPDX-License-Identifier: GPL-3.0-or-later
// Rates, ports and tags that only a test engine has, against counts made item by item.

#include "stream/qa_flowgraph_support.h"
#include "stream/qa_test_block.h"

#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/blocks/vector_source.h>

using namespace gr::gpudsp;

namespace {

gr::tag_t
tag_at(std::uint64_t offset, const std::string& key, const pmt::pmt_t& value = pmt::PMT_T)
{
    gr::tag_t tag;
    tag.offset = offset;
    tag.key = pmt::intern(key);
    tag.value = value;
    return tag;
}

float input_value(std::size_t input, std::size_t item, std::size_t element)
{
    return float((7 * item + 3 * element + 11 * input) % 1009);
}

/// A test block between vector sources and sinks.
struct test_flowgraph {
    const qa::test_layout shape;
    const std::shared_ptr<qa::test_block> block;
    const gr::top_block_sptr top = gr::make_top_block("test block");
    std::vector<gr::blocks::vector_sink_f::sptr> sinks;

    test_flowgraph(const std::string& device,
                   qa::test_layout layout,
                   const stream::tag_rules& rules = {})
        : shape(std::move(layout)),
          block(qa::test_block::make(qa::on(device), shape, rules))
    {
        for (const std::size_t length : shape.out_lengths) {
            sinks.push_back(gr::blocks::vector_sink_f::make(length));
            top->connect(block, int(sinks.size() - 1), sinks.back(), 0);
        }
    }

    void feed(std::size_t input,
              std::size_t items,
              const std::vector<gr::tag_t>& tags = {}) const
    {
        const std::size_t length = shape.in_lengths[input];
        std::vector<float> values(items * length);
        for (std::size_t n = 0; n < values.size(); ++n) {
            values[n] = input_value(input, n / length, n % length);
        }
        top->connect(gr::blocks::vector_source_f::make(values, false, length, tags),
                     0,
                     block,
                     int(input));
    }

    /// Runs it with at most that many outputs in a call.
    void run(int room) const
    {
        block->set_max_noutput_items(room);
        top->run();
        BOOST_TEST(block->most_room <= room);
    }

    /// The input item of each output, for a stream that starts anew at each of `ends`.
    std::vector<std::size_t> sources(const std::vector<std::size_t>& ends) const
    {
        std::vector<std::size_t> all;
        std::size_t item = 0;
        for (const std::size_t end : ends) {
            const std::size_t before = all.size();
            for (std::size_t phase = 0; item < end; ++item) {
                for (phase += shape.rate.interpolation; phase >= shape.rate.decimation;
                     phase -= shape.rate.decimation) {
                    all.push_back(item);
                }
            }
            all.resize(all.size() -
                       (shape.flushes ? 0 : (all.size() - before) % shape.group));
        }
        return all;
    }

    void check_outputs(const std::vector<std::size_t>& ends) const
    {
        const std::vector<std::size_t> items = sources(ends);
        BOOST_TEST(block->error() == "");
        BOOST_TEST(block->items_out() == items.size());
        for (std::size_t port = 0; port < sinks.size(); ++port) {
            const std::size_t length = shape.out_lengths[port];
            std::vector<float> expected(items.size() * length);
            for (std::size_t n = 0; n < expected.size(); ++n) {
                for (std::size_t input = 0; input < shape.in_lengths.size(); ++input) {
                    expected[n] += float((port + 1) * (input + 1)) *
                                   input_value(input,
                                               items[n / length],
                                               n % length % shape.in_lengths[input]);
                }
            }
            BOOST_CHECK(sinks[port]->data() == expected);
        }
    }

    /// A port's tags as "key@offset", in order.
    std::string tags_on(std::size_t port) const
    {
        std::string all;
        for (const gr::tag_t& tag : sinks[port]->tags()) {
            all += (all.empty() ? "" : " ") + pmt::symbol_to_string(tag.key) + "@" +
                   std::to_string(tag.offset);
        }
        return all;
    }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(rates_and_ports, qa::watchdog)

GPUDSP_TEST_ON_DEVICES(any_rate_gives_every_output_in_any_room)
{
    using rate = stream::rational_rate;
    for (const rate exact :
         { rate{ 3, 2 }, rate{ 147, 160 }, rate{ 3, 128 }, rate{ 25, 1 } }) {
        for (const auto& [group, flushes] :
             { std::pair(1U, false), { 10U, false }, { 10U, true } }) {
            for (const int room : { 1, 7, 1'000'000 }) {
                BOOST_TEST_INFO_SCOPE(exact.interpolation << "/" << exact.decimation
                                                          << " in groups of " << group
                                                          << ", room " << room);
                const std::size_t items = 3 + (room < 10 ? 100 : 30'000) *
                                                  exact.decimation / exact.interpolation;
                const test_flowgraph graph(device,
                                           { { 1 }, { 2 }, exact, group, flushes });
                graph.feed(0, items);
                graph.run(room);
                graph.check_outputs({ items });
            }
        }
    }
}

GPUDSP_TEST_ON_DEVICES(one_item_may_give_more_than_a_ring_or_a_slice_holds)
{
    const test_flowgraph graph(device, { { 1 }, { 1, 2 }, { 100'001, 2 } });
    graph.feed(0, 5);
    graph.top->run();
    graph.check_outputs({ 5 });
}

GPUDSP_TEST_ON_DEVICES(ports_may_differ_in_size_in_any_order)
{
    for (const std::string& name : { device, std::string("test:unpinned") }) {
        for (const std::size_t group : { 1, 1000 }) {
            const test_flowgraph graph(name,
                                       { { 1, 6, 2 }, { 1, 2, 5, 3 }, { 2, 3 }, group });
            for (std::size_t input = 0; input < 3; ++input) {
                graph.feed(input, 50'000);
            }
            graph.top->run();
            graph.check_outputs({ 50'000 });
            const bool crosses = name != "cpu";
            BOOST_TEST(graph.block->bytes_uploaded() == (crosses ? 50'000U * 9 * 4 : 0));
            BOOST_TEST(graph.block->bytes_downloaded() ==
                       (crosses ? graph.block->items_out() * 11 * 4 : 0));
        }
    }
}

GPUDSP_TEST_ON_DEVICES(the_shortest_input_ends_the_stream_with_a_flush)
{
    for (const std::size_t shortest : { 0, 1 }) {
        const test_flowgraph graph(device, { { 1, 1 }, { 1 }, {}, 100, true });
        graph.feed(shortest, 250);
        graph.feed(1 - shortest, 1'000'000);
        graph.top->run();
        graph.check_outputs({ 250 });
    }
}

GPUDSP_TEST_ON_DEVICES(a_block_with_no_outputs_takes_all_and_is_flushed)
{
    const test_flowgraph graph(device, { { 1, 2 }, {}, { 1, 7 }, 100, true });
    graph.feed(0, 100'000, { tag_at(5, "any") });
    graph.feed(1, 100'000);
    graph.top->run();
    graph.check_outputs({ 100'000 });
    BOOST_TEST(graph.block->items_in() == 100'000U);
}

BOOST_AUTO_TEST_CASE(a_block_with_no_inputs_is_refused)
{
    BOOST_CHECK_THROW(qa::test_block::make(qa::on("cpu"), { {}, { 1 } }),
                      std::logic_error);
}

GPUDSP_TEST_ON_DEVICES(tags_follow_a_rational_rate_and_rx_time_is_its_outputs_instant)
{
    const auto second = pmt::make_tuple(pmt::from_uint64(1), pmt::from_double(0));
    for (const int room : { 1, 1'000'000 }) {
        const test_flowgraph graph(device, { { 1 }, { 1 }, { 5, 3 } }, { "", true });
        graph.feed(0,
                   400,
                   { tag_at(0, "rx_rate", pmt::from_long(3000)),
                     tag_at(1, "a"),
                     tag_at(2, "b"),
                     tag_at(3, "c"),
                     tag_at(301, "rx_time", second),
                     tag_at(399, "last") });
        graph.run(room);
        BOOST_REQUIRE_EQUAL(graph.tags_on(0),
                            "rx_rate@0 a@1 b@3 c@5 rx_time@501 last@665");
        const auto tags = graph.sinks[0]->tags();
        BOOST_TEST(pmt::to_double(tags[0].value) == 5000);
        // Output 501 stands at item 300.6.
        BOOST_TEST(pmt::to_uint64(pmt::tuple_ref(tags[4].value, 0)) == 0U);
        BOOST_CHECK_SMALL(
            pmt::to_double(pmt::tuple_ref(tags[4].value, 1)) - (1 - 0.4 / 3000), 1e-15);
    }
}

GPUDSP_TEST_ON_DEVICES(several_inputs_give_their_tags_to_fewer_outputs)
{
    const test_flowgraph graph(device, { { 1, 1, 1 }, { 1, 1 }, { 1, 10 } });
    graph.feed(0, 100, { tag_at(95, "first") });
    graph.feed(1, 100, { tag_at(10, "second") });
    graph.feed(2, 100, { tag_at(39, "third") });
    graph.top->run();
    BOOST_TEST(graph.tags_on(0) == "second@1 third@3 first@9");
    BOOST_TEST(graph.tags_on(1) == graph.tags_on(0));
}

GPUDSP_TEST_ON_DEVICES(restart_tags_on_several_inputs_all_count_in_order)
{
    for (const bool flushes : { false, true }) {
        for (const int room : { 2, 1'000'000 }) {
            const test_flowgraph graph(
                device, { { 1, 2 }, { 1 }, { 7, 3 }, 5, flushes }, { "go" });
            graph.feed(0, 200, { tag_at(52, "go"), tag_at(101, "go") });
            graph.feed(
                1, 200, { tag_at(20, "go"), tag_at(101, "go"), tag_at(151, "go") });
            graph.run(room);
            graph.check_outputs({ 20, 52, 101, 151, 200 });
            // The stretches have 46, 74, 114 and 116 outputs, before they are cut to
            // fives.
            BOOST_TEST(graph.tags_on(0) == (flushes
                                                ? "go@46 go@120 go@234 go@234 go@350"
                                                : "go@45 go@115 go@225 go@225 go@340"));
        }
    }
}

GPUDSP_TEST_ON_DEVICES(a_setter_takes_effect_although_outputs_always_wait_for_room)
{
    const auto block =
        qa::test_block::make(qa::on(device), { { 1 }, { 1 }, { 1009, 1 } });
    const float one = 1;
    const auto* bytes = reinterpret_cast<const std::byte*>(&one);
    const auto source = qa::feed_for(block, { bytes, bytes + sizeof(one) });
    const auto top = gr::make_top_block("little room");
    source->endless = true;
    top->connect(source, 0, block, 0);
    const auto sink = qa::tap(*top, block);
    block->set_max_noutput_items(100);
    top->start();
    qa::wait_until([&] { return sink->count > 0; });
    block->set_gain(2);
    const std::size_t enough = block->items_out() + 3000;
    qa::wait_until([&] { return sink->count > enough; });
    top->stop();
    top->wait();

    const auto* first = reinterpret_cast<const float*>(sink->items.data());
    const auto* change = std::find(first, first + sink->count, 2.0F);
    BOOST_TEST((change - first) % 1009 == 0);
    BOOST_TEST(std::count(first, change, 1.0F) +
                   std::count(change, first + sink->count, 2.0F) ==
               sink->count);
    BOOST_TEST(first[enough] == 2);
}

// A day at 61.44 MS/s, and a ratio whose terms have 32 bits each.
BOOST_AUTO_TEST_CASE(a_tag_is_placed_exactly_however_long_the_stream_has_run)
{
    const stream::rational_rate rate{ 4'000'000'007, 4'000'000'009 };
    constexpr std::uint64_t periods = 1327;
    stream::tag_router router({}, 1, 1);
    std::vector<gr::tag_t> tags = { tag_at(periods * rate.decimation - 1, "before"),
                                    tag_at(periods * rate.decimation, "on") };
    router.add(0, tags);
    std::vector<std::size_t> places;
    const auto note = [&](std::size_t, std::size_t index, const auto&) {
        places.push_back(index);
    };
    router.place(periods * rate.interpolation - 5, rate, note);
    router.place(10, rate, note);
    BOOST_TEST(places == (std::vector<std::size_t>{ 4, 5 }),
               boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()
