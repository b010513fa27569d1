// SPDX-License-Identifier: GPL-3.0-or-later
// Seeded random flowgraphs, each held to the results of its blocks taken one at a time.
// Most are disturbed while they run. GPUDSP_FIRST_SEED and GPUDSP_SEEDS choose which, and
// how many.

#include "stream/qa_random_support.h"

#include <gnuradio/blocks/multiply_const.h>
#include <gnuradio/blocks/stream_to_vector.h>
#include <gnuradio/blocks/vector_to_stream.h>
#include <gr-gpudsp/packet_source.h>
#include <gr-gpudsp/recording_source.h>

#include <arpa/inet.h>
#include <boost/test/results_collector.hpp>

#include <regex>
#include <set>

using namespace gr::gpudsp;

namespace {

/// An edge, and who reads it.
struct branch : qa::random_stream {
    std::string device = "cpu";         ///< the writer's; a stock block's is the CPU
    std::set<std::string> readers = {}; ///< their devices
    gr::block_sptr writer = nullptr;
    bool is_readable = true; ///< by more than a tap
};

enum class disturbance {
    none,
    setters, ///< are given the values that are in force, which changes nothing
    locks,   ///< under load, and those setters
    readers, ///< join and leave at such locks
    restart, ///< a stop in mid-stream, and then a start from the beginning
    changes, ///< one block's setters get other values, and the old ones for a second
             ///< start
    fault,   ///< of one block's copies, beside a second source that must not notice
    memory,  ///< too little for one block, likewise
};

/// A seed's last digit chooses.
disturbance disturbance_of(std::uint64_t seed)
{
    return seed % 10 < 8 ? disturbance(seed % 10) : disturbance::none;
}

class random_flowgraph : qa::random_choices
{
public:
    random_flowgraph(std::uint64_t seed, std::string device)
        : random_choices(seed),
          d_device(std::move(device)),
          d_kind(disturbance_of(seed)),
          d_net(seed)
    {
        // On a GPU, arrays have each block pin tens of megabytes.
        d_net.checks_arrays = d_device != "cuda" || d_kind == disturbance::none;
        d_tiny_rings = one_in(4);
        d_mixed = one_in(3);
        d_steps = between(1, 4);
        add_source();
        const std::size_t wanted = between(2, 4);
        if (is_any({ disturbance::fault, disturbance::memory })) {
            d_failing = between(0, wanted - 1);
        }
        while (d_ours.size() < wanted ||
               (is_any({ disturbance::setters, disturbance::changes }) &&
                d_settable.empty())) {
            add_reader(pick_branch());
        }
        if (d_failing) {
            add_source();
            while (d_ours.size() == wanted) {
                add_reader(pick_branch());
            }
        }
        if (d_kind == disturbance::changes) {
            d_changed = d_settable[between(0, d_settable.size() - 1)];
        }
        for (branch& from : d_branches) {
            if (from.readers.empty() || one_in(4) ||
                (d_changed.block && from.writer == d_changed.block)) {
                add_sink(from);
            }
        }
        for (auto left = d_kind == disturbance::readers ? between(1, 3) : 0; left > 0;
             --left) {
            add_visitor();
        }
    }

    /// Returns what has disturbed it.
    std::string run()
    {
        switch (d_kind) {
        case disturbance::none:
            d_net.run();
            check_bus();
            return "nothing";
        case disturbance::setters:
            run_in_steps([this] { repeat_setters(); });
            check_bus();
            return "setters that repeat a value";
        case disturbance::locks:
        case disturbance::readers:
            run_in_steps([this] {
                repeat_setters();
                d_net.relock(*d_gate);
            });
            return d_kind == disturbance::locks
                       ? "locks"
                       : "locks with readers that join and leave";
        case disturbance::restart:
            take_steps([this] { repeat_setters(); });
            d_net.stop();
            run_again();
            return "stop and start";
        case disturbance::changes:
            run_with_changes();
            return "setters that change a value";
        default:
            return run_to_fault();
        }
    }

    std::string description() const { return d_description.str(); }

    std::set<std::string> kinds; ///< of the blocks that it has

private:
    bool is_any(std::initializer_list<disturbance> some) const
    {
        return std::find(some.begin(), some.end(), d_kind) != some.end();
    }

    /// Starts it, and acts at some places in the stream, mostly while items are under
    /// way. Unless it is to be stopped, the last may race with the stream's end.
    void take_steps(const std::function<void()>& act)
    {
        const std::size_t share = d_branches[0].items() / (d_steps + 1);
        d_gate->limit = d_gate->position = 0;
        d_net.start();
        for (std::size_t step = 1; step <= d_steps; ++step) {
            const bool ends =
                step == d_steps && d_kind != disturbance::restart && one_in(3);
            const std::size_t place =
                between(d_gate->limit, (step + (ends ? 1 : 0)) * share);
            d_gate->limit = ends ? SIZE_MAX : one_in(2) ? place : step * share;
            qa::wait_until(
                [&] { return d_gate->position >= place || d_gate->has_stopped; });
            std::this_thread::sleep_for(
                std::chrono::microseconds(one_of({ 0, 0, 300, 3000 })));
            act();
        }
    }

    void run_in_steps(const std::function<void()>& act)
    {
        take_steps(act);
        d_gate->limit = SIZE_MAX;
        d_net.wait();
        d_net.check(nullptr, d_changed.block);
    }

    void run_again()
    {
        d_rewind();
        d_gate->limit = SIZE_MAX;
        d_net.run();
        check_bus();
    }

    void repeat_setters()
    {
        for (const qa::random_block& each : d_settable) {
            for (const qa::random_setter& set : each.setters) {
                if (!each.setters_drop_output && one_in(2)) {
                    set(false);
                }
            }
        }
    }

    void run_with_changes()
    {
        const std::vector<qa::random_setter>& setters = d_changed.setters;
        run_in_steps([&] {
            repeat_setters();
            for (auto calls = between(1, 3); calls > 0; --calls) {
                setters[between(0, setters.size() - 1)](true);
            }
            if (one_in(4)) {
                d_net.relock(*d_gate);
            }
        });
        for (const qa::random_setter& set : setters) {
            set(false);
        }
        run_again();
    }

    std::string run_to_fault()
    {
        const auto& failing = d_ours[*d_failing];
        try {
            d_net.start();
        } catch (const std::runtime_error& error) {
            check_fault(error.what());
            return "too little memory at the start";
        }
        d_net.wait();
        bool has_failed = false;
        for (const auto& ours : d_ours) {
            if (!ours->error().empty()) { // either may meet a fault in a shared upload
                has_failed = true;
                check_fault(ours->error());
                BOOST_TEST(ours->device() == failing->device());
                BOOST_TEST(d_net.share_an_input(ours, failing));
            }
        }
        d_net.check(has_failed ? d_branches[0].edge : nullptr);
        return has_failed                      ? "a fault in mid-stream"
               : d_kind == disturbance::memory ? "too little memory in the constructor"
                                               : "nothing";
    }

    void check_fault(const std::string& error) const
    {
        const std::regex wanted(d_kind == disturbance::fault
                                    ? "a simulated fault"
                                    : "out of memory.* [0-9]+ bytes");
        BOOST_TEST(std::regex_search(error, wanted), "the error: " << error);
    }

    void check_bus()
    {
        std::map<std::string, std::array<std::uint64_t, 2>> moved, needed;
        for (const auto& ours : d_ours) {
            moved[ours->device()][0] += d_net.uploaded(ours);
            moved[ours->device()][1] += d_net.downloaded(ours);
        }
        for (branch& from : d_branches) {
            from.readers.erase(from.device);
            for (const std::string& reader : from.readers) {
                needed[reader][0] += from.edge->size();
            }
            needed[from.device][1] += from.readers.empty() ? 0 : from.edge->size();
        }
        needed["cpu"] = {};
        for (const auto& [device, up_and_down] : moved) {
            BOOST_TEST_INFO("the bytes up and down on " << device);
            BOOST_TEST(up_and_down == needed[device], boost::test_tools::per_element());
        }
    }

    void add_source()
    {
        branch made;
        made.is_complex = !one_in(3);
        const std::size_t length = one_in(3) ? any_length() : 1;
        const std::size_t item = made.sample_bytes() * length;
        const std::size_t items = between(300'000, 900'000) /
                                  (d_tiny_rings ? 6 : one_of({ 1, 2, 2, 3 })) / item;
        const qa::bytes values =
            qa::random_floats(between(0, 1 << 30), items * item / 4, !made.is_complex);
        const bool rewinds = is_any({ disturbance::restart, disturbance::changes });
        const gr::block_sptr source =
            length == 1 && one_in(3) ? recording_of(values, made.is_complex)
            : length == 1 && GPUDSP_WITH_PCAP && !rewinds && one_in(3)
                ? capture_of(values, made.is_complex)
                : feed_of(values, item);
        made.edge = d_net.add_source(source, values);
        shrink_rings(*source);
        if (!is_any({ disturbance::none, disturbance::fault, disturbance::memory })) {
            d_gate = gnuradio::make_block_sptr<qa::gate>(item);
            shrink_rings(*d_gate);
            made.edge = d_net.add(d_gate, { made.edge })[0];
        }
        d_root = d_branches.size();
        d_branches.push_back(made);
    }

    gr::block_sptr feed_of(const qa::bytes& values, std::size_t item_bytes)
    {
        const auto source = gnuradio::make_block_sptr<qa::feed>(item_bytes, values);
        d_rewind = [source] { source->seek = 0; };
        return source;
    }

    gr::block_sptr recording_of(const qa::bytes& values, bool is_complex)
    {
        const qa::temporary_file file(values);
        recording_source::options given;
        given.path = file.path();
        given.datatype = is_complex ? "cf32" : "rf32";
        given.samp_rate = 1e6;
        given.buffer_bytes = one_of({ 0, 100'000, 3'000'000 });
        kinds.insert("recording_source");
        d_description << "\n    the source is a recording";
        const auto source = recording_source::make(given);
        d_rewind = [source] { source->seek(0); };
        return source;
    }

    /// A pcap file of bare IPv4 packets, whose payloads have any length.
    gr::block_sptr capture_of(const qa::bytes& values, bool is_complex)
    {
        qa::bytes file;
        const auto put = [&file](std::initializer_list<std::uint32_t> words) {
            const auto* start = reinterpret_cast<const std::byte*>(words.begin());
            file.insert(file.end(), start, start + 4 * words.size());
        };
        put({ 0xa1b2c3d4, 0x00040002, 0, 0, 65535, 101 });
        for (std::size_t done = 0; done < values.size();) {
            const auto size = std::uint32_t(
                std::min<std::size_t>(8 * between(1, 1000), values.size() - done));
            put({ 0, 0, size + 28, size + 28 });
            put({ htonl(0x45000000 | (size + 28)),
                  0,
                  htonl(17 << 16),
                  0,
                  0,
                  0,
                  htonl((size + 8) << 16) });
            file.insert(file.end(), values.data() + done, values.data() + done + size);
            done += size;
        }
        const qa::temporary_file kept(file);
        packet_source::options given;
        given.address = kept.path();
        given.packets = packet_format::raw;
        given.format = is_complex ? "cf32" : "rf32";
        given.buffer_bytes = one_of({ 0, 100'000, 3'000'000 });
        kinds.insert("packet_source");
        d_description << "\n    the source is a capture";
        return packet_source::make(given);
    }

    void add_sink(branch& from)
    {
        qa::capture& sink = d_net.tap(from.edge);
        from.readers.insert("cpu");
        if (one_in(4)) {
            sink.items_a_call = from.items() / between(20, 100) + 1;
        }
    }

    /// A tap, or a block with taps, that is there for only some of the runs.
    void add_visitor()
    {
        const std::size_t first = between(0, d_steps);
        const bool leaves = first == 0 || (first < d_steps && one_in(2));
        d_net.next_stay = { first, leaves ? between(first, d_steps - 1) : SIZE_MAX };
        d_description << "\n    from run " << first << " to "
                      << std::min(d_net.next_stay.last, d_steps) << ':';
        const std::size_t lasting = d_branches.size();
        if (one_in(3)) {
            add_sink(d_branches[between(0, lasting - 1)]);
            d_description << " a tap";
            return;
        }
        for (const std::size_t index = pick_branch(); !add_any_kind(index);) {
        }
        for (; d_branches.size() > lasting; d_branches.pop_back()) {
            add_sink(d_branches.back());
        }
    }

    /// Mostly a recent one, which makes chains; else any, which makes fan-outs.
    std::size_t pick_branch()
    {
        while (true) {
            const std::size_t last = d_branches.size() - 1;
            const std::size_t index = one_in(2) ? last : between(d_root, last);
            const branch& from = d_branches[index];
            if (index == d_root ||
                (from.is_readable && from.edge->size() >= 16 * kibibyte)) {
                return index;
            }
        }
    }

    void add_reader(std::size_t index)
    {
        if (one_in(6)) {
            add_awkward_reader(index);
        } else if (one_in(6)) {
            add_reshaper(index);
        } else {
            while (!add_any_kind(index)) {
            }
        }
    }

    bool add_any_kind(std::size_t index)
    {
        const auto& all = qa::random_kind::all();
        const auto kind = std::next(all.begin(), between(0, all.size() - 1));
        const branch& from = d_branches[index];
        std::vector<std::size_t> inputs = { index,
                                            from.edge->port > 0 ? index - 1 : index };
        qa::random_place place{ options_for(from), from, d_branches[inputs[1]] };
        const auto make_on = [&, seed = between(0, 1 << 30)](const std::string& device) {
            qa::random_choices same(seed);
            place.common.device = device;
            return kind->second(same, place);
        };
        const bool fails = d_failing == d_ours.size();
        const qa::random_block made = make_on(fails ? "test" : place.common.device);
        if (!made.block) {
            return false;
        }
        kinds.insert(kind->first);
        inputs.resize(made.block->input_signature()->max_streams());
        // A fault lasts, and may spread through a shared upload, so twins are run alone.
        const auto ours = std::dynamic_pointer_cast<block>(made.block);
        const bool may_fail = d_failing && ours && ours->device() == "test";
        add(!may_fail ? made
            : fails   ? make_failing(make_on)
                      : make_on("test"),
            made,
            inputs);
        return true;
    }

    /// Raises the limit on its copies or its memory until the constructor gets through.
    qa::random_block
    make_failing(const std::function<qa::random_block(const std::string&)>& make_on)
    {
        const bool is_fault = d_kind == disturbance::fault;
        for (auto limit = between(1, is_fault ? one_of({ 8, 60 }) : 20'000);;
             limit *= 2) {
            const std::string device =
                (is_fault ? "test:fault=" : "test:memory=") + std::to_string(limit);
            try {
                qa::random_block made = make_on(device);
                d_description << "\n    the next is on " << device;
                return made;
            } catch (const std::runtime_error& error) {
                check_fault(error.what());
            }
        }
    }

    /// A stock block with a long history, a large output multiple, or both.
    void add_awkward_reader(std::size_t index)
    {
        const branch& from = d_branches[index];
        const auto stock =
            gr::blocks::multiply_const_ff::make(0.5, from.edge->item_bytes() / 4);
        // After unlock(), GNU Radio fills a history from the stream, and not with zeros.
        const bool locks =
            is_any({ disturbance::locks, disturbance::readers, disturbance::changes });
        stock->set_history(locks || one_in(3) ? 1 : between(1, from.items() / 4 + 1));
        stock->set_output_multiple(one_in(3) ? 1 : between(1, from.items() / 4 + 1));
        add_stock(stock, index);
    }

    void add_reshaper(std::size_t index)
    {
        const branch& from = d_branches[index];
        gr::block_sptr stock;
        if (from.length() == 1) {
            stock = gr::blocks::stream_to_vector::make(from.sample_bytes(), any_length());
        } else {
            stock =
                gr::blocks::vector_to_stream::make(from.sample_bytes(), from.length());
        }
        add_stock(stock, index);
    }

    void add_stock(const gr::block_sptr& stock, std::size_t index)
    {
        const qa::random_block made{ stock, d_branches[index].is_complex, true };
        add(made, made, { index });
    }

    block_options options_for(const branch& from)
    {
        block_options given;
        given.input = from.is_complex ? sample_type::cf32 : sample_type::rf32;
        given.device = d_mixed && one_in(2)
                           ? one_of({ "cpu", "test:1", "test:2:unpinned" })
                           : d_device;
        if (d_tiny_rings) {
            given.buffer_bytes = 0;
        } else if (!one_in(30)) {
            given.buffer_bytes = one_of({ 0, 0, 100'000, 300'000 });
        }
        return given;
    }

    /// To a few pages, unless a reader asks for more.
    void shrink_rings(gr::block& writer)
    {
        const auto outputs = writer.output_signature();
        for (int port = 0; d_tiny_rings && port < outputs->max_streams(); ++port) {
            writer.set_max_output_buffer(
                port, between(4096, 16384) / outputs->sizeof_stream_item(port) + 2);
        }
    }

    void add(const qa::random_block& made,
             const qa::random_block& twin,
             const std::vector<std::size_t>& inputs)
    {
        const gr::block_sptr& reader = made.block;
        const auto ours = std::dynamic_pointer_cast<block>(reader);
        const std::string device = ours ? ours->device() : "cpu";
        if (ours) {
            d_ours.push_back(ours);
            shrink_rings(*ours);
        }
        if (!made.setters.empty()) {
            d_settable.push_back(made);
        }
        d_description << "\n    " << reader->alias() << " on " << device << " reads";
        qa::network::edges from;
        for (const std::size_t index : inputs) {
            from.push_back(d_branches[index].edge);
            d_branches[index].readers.insert(device);
            d_description << ' ' << from.back()->writer->alias() << ':'
                          << from.back()->port;
        }
        const bool is_exact = made.is_exact && d_branches[inputs[0]].is_exact;
        for (const auto* output :
             d_net.add({ reader, made.take_results, made.has_differences },
                       { twin.block, twin.take_results },
                       from,
                       one_in(4) ? between(1, 2) : 0)) {
            const bool is_readable =
                !output->is_mask && !(made.has_differences && output->port > 0);
            d_branches.push_back({ { output, made.gives_complex, is_exact },
                                   device,
                                   {},
                                   reader,
                                   is_readable });
        }
    }

    const std::string d_device;
    const disturbance d_kind;
    bool d_tiny_rings = false;
    bool d_mixed = false;
    qa::network d_net;
    std::deque<branch> d_branches;
    std::vector<std::shared_ptr<block>> d_ours;
    std::ostringstream d_description;
    std::size_t d_root = 0; ///< the branch of the latest source

    std::size_t d_steps = 0;
    std::shared_ptr<qa::gate> d_gate;
    std::function<void()> d_rewind;
    std::vector<qa::random_block> d_settable;
    qa::random_block d_changed;
    std::optional<std::size_t> d_failing; ///< its place in d_ours
};

std::uint64_t number_from(const char* variable, std::uint64_t otherwise)
{
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoull(text) : otherwise;
}

std::size_t failed_checks()
{
    namespace test = boost::unit_test;
    return test::results_collector.results(test::framework::current_test_case().p_id)
        .p_assertions_failed;
}

} // namespace

BOOST_AUTO_TEST_SUITE(random_flowgraphs)

// scripts/endurance reads the messages that begin with "seed".
GPUDSP_TEST_ON_DEVICES(equal_their_blocks_one_at_a_time)
{
    const std::uint64_t first = number_from("GPUDSP_FIRST_SEED", 0);
    const std::uint64_t count = number_from("GPUDSP_SEEDS", device == "cpu" ? 20 : 60);
    std::set<std::string> kinds;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const std::string name = "seed " + std::to_string(seed) + " on " + device;
        const qa::watchdog dog(name);
        BOOST_TEST_MESSAGE(name);
        BOOST_TEST_CONTEXT(name)
        {
            const std::size_t before = failed_checks();
            random_flowgraph graph(seed, device);
            BOOST_TEST_MESSAGE(graph.description());
            BOOST_TEST_INFO_SCOPE(graph.description());
            const std::string disturbed_by = graph.run();
            BOOST_TEST_MESSAGE(
                "seed " << seed << (failed_checks() > before ? " failed " : " passed ")
                        << disturbed_by);
            kinds.merge(graph.kinds);
        }
    }
    if (first == 0 && count >= 60) { // the others are the sources
        BOOST_TEST(kinds.size() == qa::random_kind::all().size() + 1 + GPUDSP_WITH_PCAP);
    }
}

BOOST_AUTO_TEST_SUITE_END()
