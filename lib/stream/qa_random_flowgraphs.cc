// SPDX-License-Identifier: GPL-3.0-or-later
// Seeded random flowgraphs, each held to the results of its blocks taken one at a time.
// GPUDSP_FIRST_SEED and GPUDSP_SEEDS choose which, and how many.

#include "stream/qa_random_support.h"

#include <gnuradio/blocks/multiply_const.h>
#include <gnuradio/blocks/stream_to_vector.h>
#include <gnuradio/blocks/vector_to_stream.h>
#include <gr-gpudsp/packet_source.h>
#include <gr-gpudsp/recording_source.h>

#include <arpa/inet.h>

#include <set>

using namespace gr::gpudsp;

namespace {

/// An edge, and who reads it.
struct branch : qa::random_stream {
    std::string device = "cpu";         ///< the writer's; a stock block's is the CPU
    std::set<std::string> readers = {}; ///< their devices
};

class random_flowgraph : qa::random_choices
{
public:
    random_flowgraph(std::uint64_t seed, std::string device)
        : random_choices(seed), d_device(std::move(device)), d_net(seed)
    {
        d_tiny_rings = one_in(4);
        d_mixed = one_in(3);
        add_source();
        for (const std::size_t wanted = between(2, 4); d_ours.size() < wanted;) {
            add_reader(pick_branch());
        }
        for (branch& from : d_branches) {
            if (from.readers.empty() || one_in(4)) {
                add_sink(from);
            }
        }
    }

    void run()
    {
        d_net.run();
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

    std::string description() const { return d_description.str(); }

    std::set<std::string> kinds; ///< of the blocks that it has

private:
    void add_source()
    {
        branch made;
        made.is_complex = !one_in(3);
        const std::size_t length = one_in(3) ? any_length() : 1;
        const std::size_t item = made.sample_bytes() * length;
        const std::size_t items =
            between(300'000, 900'000) / (d_tiny_rings ? 6 : 1) / item;
        const qa::bytes values =
            qa::random_floats(between(0, 1 << 30), items * item / 4, !made.is_complex);
        const gr::block_sptr source =
            length == 1 && one_in(3) ? recording_of(values, made.is_complex)
            : length == 1 && GPUDSP_WITH_PCAP && one_in(4)
                ? capture_of(values, made.is_complex)
                : gnuradio::make_block_sptr<qa::feed>(item, values);
        made.edge = d_net.add_source(source, values);
        shrink_rings(*source);
        d_branches.push_back(made);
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
        return recording_source::make(given);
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

    /// Mostly a recent one, which makes chains; else any, which makes fan-outs.
    std::size_t pick_branch()
    {
        while (true) {
            const std::size_t last = d_branches.size() - 1;
            const std::size_t index = one_in(2) ? last : between(0, last);
            const branch& from = d_branches[index];
            if (index == 0 ||
                (!from.edge->is_mask && from.edge->size() >= 16 * kibibyte)) {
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
        const auto& [name, make] = *std::next(all.begin(), between(0, all.size() - 1));
        const branch& from = d_branches[index];
        std::vector<std::size_t> inputs = { index,
                                            from.edge->port > 0 ? index - 1 : index };
        const qa::random_block made =
            make(*this, { options_for(from), from, d_branches[inputs[1]] });
        if (made.block) {
            kinds.insert(name);
            inputs.resize(made.block->input_signature()->max_streams());
            add(made, inputs);
        }
        return made.block != nullptr;
    }

    /// A stock block with a long history, a large output multiple, or both.
    void add_awkward_reader(std::size_t index)
    {
        const branch& from = d_branches[index];
        const auto stock =
            gr::blocks::multiply_const_ff::make(0.5, from.edge->item_bytes() / 4);
        stock->set_history(one_in(3) ? 1 : between(1, from.items() / 4 + 1));
        stock->set_output_multiple(one_in(3) ? 1 : between(1, from.items() / 4 + 1));
        add({ stock, from.is_complex, true }, { index });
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
        add({ stock, from.is_complex, true }, { index });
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

    void add(const qa::random_block& made, const std::vector<std::size_t>& inputs)
    {
        const gr::block_sptr& reader = made.block;
        const auto ours = std::dynamic_pointer_cast<block>(reader);
        const std::string device = ours ? ours->device() : "cpu";
        if (ours) {
            d_ours.push_back(ours);
            shrink_rings(*ours);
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
             d_net.add(reader, from, one_in(4) ? between(1, 2) : 0)) {
            d_branches.push_back({ { output, made.gives_complex, is_exact }, device });
        }
    }

    const std::string d_device;
    bool d_tiny_rings = false;
    bool d_mixed = false;
    qa::network d_net;
    std::deque<branch> d_branches;
    std::vector<std::shared_ptr<block>> d_ours;
    std::ostringstream d_description;
};

std::uint64_t number_from(const char* variable, std::uint64_t otherwise)
{
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoull(text) : otherwise;
}

} // namespace

BOOST_AUTO_TEST_SUITE(random_flowgraphs)

GPUDSP_TEST_ON_DEVICES(equal_their_blocks_one_at_a_time)
{
    const std::uint64_t first = number_from("GPUDSP_FIRST_SEED", 0);
    const std::uint64_t count = number_from("GPUDSP_SEEDS", device == "test" ? 48 : 12);
    std::set<std::string> kinds;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const std::string name = "seed " + std::to_string(seed) + " on " + device;
        const qa::watchdog dog(name);
        BOOST_TEST_MESSAGE(name);
        BOOST_TEST_CONTEXT(name)
        {
            random_flowgraph graph(seed, device);
            BOOST_TEST_MESSAGE(graph.description());
            BOOST_TEST_CONTEXT(graph.description()) { graph.run(); }
            kinds.merge(graph.kinds);
        }
    }
    if (count >= 48) { // the others are the sources
        BOOST_TEST(kinds.size() == qa::random_kind::all().size() + 1 + GPUDSP_WITH_PCAP);
    }
}

BOOST_AUTO_TEST_SUITE_END()
