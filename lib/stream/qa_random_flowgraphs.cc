// SPDX-License-Identifier: GPL-3.0-or-later
// Seeded random flowgraphs, each held to the results of its blocks taken one at a time.
// GPUDSP_FIRST_SEED and GPUDSP_SEEDS choose which, and how many.

#include "clipping/block.h"
#include "stream/qa_network_support.h"

#include <gnuradio/blocks/multiply_const.h>
#include <gnuradio/blocks/stream_to_vector.h>
#include <gnuradio/blocks/vector_to_stream.h>
#include <gr-gpudsp/fft2d.h>

#include <set>

using namespace gr::gpudsp;

namespace {

/// An edge, with what the next block must know of it and who reads it.
struct branch {
    const qa::network::edge* edge = nullptr;
    bool is_complex = true;
    bool is_power = false;
    std::string device;            ///< the writer's; a stock block's is the CPU
    std::set<std::string> readers; ///< their devices

    std::size_t sample_bytes() const { return is_complex ? 8 : 4; }
    std::int64_t length() const { return edge->item_bytes() / sample_bytes(); }
    std::size_t items() const { return edge->size() / edge->item_bytes(); }
};

class random_flowgraph
{
public:
    random_flowgraph(std::uint64_t seed, std::string device)
        : d_random(seed), d_device(std::move(device))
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

private:
    std::int64_t between(std::size_t low, std::size_t high)
    {
        return qa::uniform(d_random, low, high);
    }
    bool one_in(std::size_t chances) { return between(1, chances) == 1; }

    template <typename Value>
    Value one_of(std::initializer_list<Value> values)
    {
        return values.begin()[between(0, values.size() - 1)];
    }

    // There are few, because planning a new size takes longer than a whole flowgraph.
    std::int64_t any_length() { return one_of({ 16, 16, 64, 64, 256, 60 }); }

    void add_source()
    {
        branch made;
        made.is_complex = !one_in(4);
        made.is_power = !made.is_complex;
        made.device = "cpu";
        const std::size_t item = made.sample_bytes() * (one_in(3) ? any_length() : 1);
        const std::size_t items =
            between(300'000, 900'000) / (d_tiny_rings ? 6 : 1) / item;
        made.edge = d_net.add_source(
            item, qa::random_floats(d_random(), items * item / 4, made.is_power));
        shrink_rings(*std::dynamic_pointer_cast<gr::block>(made.edge->writer));
        d_branches.push_back(made);
    }

    void add_sink(branch& from)
    {
        qa::capture& sink = d_net.tap(from.edge);
        from.readers.insert("cpu");
        if (one_in(4)) {
            sink.bite = from.items() / between(20, 100) + 1;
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
        const branch& from = d_branches[index];
        if (one_in(6)) {
            add_awkward_reader(index);
        } else if (one_in(6)) {
            add_reshaper(index);
        } else if (index == 0 && from.length() == 1 && one_in(4)) {
            add_clip_meter(index); // elsewhere, rounding upstream could move a count
        } else if (from.length() == 1) {
            one_in(2) ? add_psd(index) : add_channelizer(index);
        } else if (from.is_power && from.length() >= 16 && !one_in(3)) {
            const block_options common = options_for(from);
            const std::int64_t spectra = 16 + from.items() / between(8, 40);
            add(qa::make_flagger(common, from.length(), spectra), { index }, false);
        } else {
            add_transform(index);
        }
    }

    /// A stock block with a long history, a large output multiple, or both.
    void add_awkward_reader(std::size_t index)
    {
        const branch& from = d_branches[index];
        const auto stock =
            gr::blocks::multiply_const_ff::make(0.5, from.edge->item_bytes() / 4);
        stock->set_history(one_in(3) ? 1 : between(1, from.items() / 4 + 1));
        stock->set_output_multiple(one_in(3) ? 1 : between(1, from.items() / 4 + 1));
        add(stock, { index }, from.is_complex);
    }

    void add_reshaper(std::size_t index)
    {
        const branch& from = d_branches[index];
        if (from.length() == 1) {
            add(gr::blocks::stream_to_vector::make(from.sample_bytes(), any_length()),
                { index },
                from.is_complex);
        } else {
            add(gr::blocks::vector_to_stream::make(from.sample_bytes(), from.length()),
                { index },
                from.is_complex);
        }
    }

    void add_psd(std::size_t index)
    {
        auto given = qa::options_of<welch_psd>(options_for(d_branches[index]));
        given.nperseg = any_length();
        given.noverlap = between(0, given.nperseg * 3 / 4);
        given.averages = between(1, 4);
        given.nyquist = false;
        if (one_in(4)) {
            given.detectors = { psd_detector::max, psd_detector::mean };
        }
        add(welch_psd::make(given), { index }, false);
    }

    void add_clip_meter(std::size_t index)
    {
        auto given = qa::options_of<clip_meter>(options_for(d_branches[index]));
        given.samples = between(500, 20'000);
        add(clip_meter::make(given), { index }, false);
    }

    void add_channelizer(std::size_t index)
    {
        auto given = qa::options_of<channelizer>(options_for(d_branches[index]));
        given.channels = one_of({ 2, 4, 4, 16, 16, 10 });
        given.decimation =
            one_in(2) ? given.channels : between(given.channels / 2, given.channels);
        if (one_in(2)) {
            given.output = channelizer_output::streams;
            given.channel_map = { between(0, given.channels - 1), 0 };
            given.channel_map->resize(between(1, 2));
        }
        // Paths of unequal delay that rejoin can deadlock any flowgraph, so a second
        // input comes from the same block as the first.
        std::vector<std::size_t> inputs = { index };
        if (one_in(4)) {
            const bool has_sibling = d_branches[index].edge->port > 0;
            inputs.push_back(has_sibling ? index - 1 : index);
        }
        given.batch = std::int64_t(inputs.size());
        add(channelizer::make(given), inputs, true);
    }

    void add_transform(std::size_t index)
    {
        const branch& from = d_branches[index];
        const block_options common = options_for(from);
        if (from.length() % 4 == 0 && from.length() > 4 && one_in(3)) {
            auto given = qa::options_of<fft2d>(common);
            given.rows = 4;
            given.cols = from.length() / 4;
            given.shift = one_in(2);
            add(fft2d::make(given), { index }, true);
        } else {
            add(qa::make_fft(common, from.length()), { index }, true);
        }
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

    void add(const gr::block_sptr& reader,
             const std::vector<std::size_t>& inputs,
             bool gives_complex)
    {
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
        const bool is_power = ours ? !gives_complex : d_branches[inputs[0]].is_power;
        for (const auto* output :
             d_net.add(reader, from, one_in(4) ? between(1, 2) : 0)) {
            d_branches.push_back({ output, gives_complex, is_power, device, {} });
        }
    }

    qa::random_source d_random;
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
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const std::string name = "seed " + std::to_string(seed) + " on " + device;
        const qa::watchdog dog(name);
        BOOST_TEST_MESSAGE(name);
        BOOST_TEST_CONTEXT(name)
        {
            random_flowgraph graph(seed, device);
            BOOST_TEST_MESSAGE(graph.description());
            BOOST_TEST_CONTEXT(graph.description()) { graph.run(); }
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
