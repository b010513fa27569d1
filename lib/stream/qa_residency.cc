// SPDX-License-Identifier: GPL-3.0-or-later
// Which edges of a flowgraph cross the bus. network::run() checks the data.

#include "stream/qa_network_support.h"

#include <gnuradio/blocks/multiply_const.h>

using namespace gr::gpudsp;

namespace {

struct noisy_network : qa::network {
    const qa::watchdog dog;
    const edge* const noise = add_source(8, qa::random_floats(1, 400'000));

    /// Nothing counts as crossing the bus on the CPU.
    static std::size_t on_bus(const std::shared_ptr<block>& ours, std::size_t bytes)
    {
        return ours->device() == "cpu" ? 0 : bytes;
    }

    void check_bus(const std::shared_ptr<block>& ours, std::size_t up, std::size_t down)
    {
        BOOST_TEST_CONTEXT(ours->alias() << " on " << ours->device())
        {
            BOOST_TEST(uploaded(ours) == on_bus(ours, up));
            BOOST_TEST(downloaded(ours) == on_bus(ours, down));
        }
    }
};

/// Noise, a channelizer, a PSD, a flagger and an FFT in a row.
struct chain : noisy_network {
    std::vector<std::shared_ptr<block>> stages;
    edges links = { noise }; ///< stage n reads link n, and writes link n + 1
    const edge* mask = nullptr;

    explicit chain(const std::array<std::string, 4>& devices, std::size_t depth = 0)
        : stages{ qa::make_channelizer(qa::on(devices[0]), 2, { 1 }),
                  qa::make_psd(qa::on(devices[1]), 64),
                  qa::make_flagger(qa::on(devices[2]), 64),
                  qa::make_fft(qa::on(devices[3], sample_type::rf32), 64) }
    {
        for (const auto& stage : stages) {
            const edges outputs = add(stage, { links.back() }, depth);
            links.push_back(outputs[0]);
            if (outputs.size() > 1 && depth > 0) {
                tap(mask = outputs[1]); // a hierarchical block's ports are not optional
            }
        }
        tap(links.back());
        BOOST_REQUIRE(links.back()->size() > 0);
    }

    explicit chain(const std::string& device, std::size_t depth = 0)
        : chain({ device, device, device, device }, depth)
    {}

    /// Runs it. Each link has a letter: u, d, b for both ways, or - if it stays put.
    void expect(const std::string& crossings)
    {
        run();
        const auto crosses = [&](std::size_t link, char way) {
            return crossings[link] == way || crossings[link] == 'b' ? links[link]->size()
                                                                    : 0;
        };
        for (std::size_t n = 0; n < stages.size(); ++n) {
            const std::size_t more = n == 2 && mask != nullptr ? mask->size() : 0;
            check_bus(stages[n], crosses(n, 'u'), crosses(n + 1, 'd') + more);
        }
    }
};

void feed_three_blocks(const std::string& device)
{
    noisy_network net;
    const std::vector<std::shared_ptr<block>> readers = {
        qa::make_psd(qa::on(device), 256),
        qa::make_psd(qa::on(device), 64),
        qa::make_channelizer(qa::on(device), 64, { 5 })
    };
    for (const auto& reader : readers) {
        net.tap(net.add(reader, { net.noise })[0]);
    }
    net.tap(net.noise).items_a_call = 5000;
    net.run();
    BOOST_TEST(net.uploaded(readers[0]) + net.uploaded(readers[1]) +
                   net.uploaded(readers[2]) ==
               net.on_bus(readers[0], net.noise->size()));
}

void feed_two_ports(const std::string& device)
{
    noisy_network net;
    const auto other = net.add_source(8, qa::random_floats(2, 400'000));
    const auto batch = qa::make_channelizer(qa::on(device), 16, {}, 3);
    const auto outputs = net.add(batch, { net.noise, other, net.noise });
    for (const auto* output : outputs) {
        net.tap(output);
    }
    net.run();
    net.check_bus(batch, net.noise->size() + other->size(), 3 * outputs[0]->size());
}

} // namespace

BOOST_AUTO_TEST_SUITE(residency)

GPUDSP_TEST_ON_DEVICES(a_chain_crosses_the_bus_only_at_its_ends)
{
    chain(device).expect("u---d");
}

GPUDSP_TEST_ON_DEVICES(hierarchical_blocks_do_not_break_a_chain)
{
    chain(device, 2).expect("u---d");
}

GPUDSP_TEST_ON_DEVICES(a_stock_tap_costs_one_download_and_no_upload)
{
    for (std::size_t link = 0; link < 4; ++link) {
        chain line(device);
        const auto stock =
            gr::blocks::multiply_const_ff::make(2, line.links[link]->item_bytes() / 4);
        line.tap(line.add(stock, { line.links[link] })[0]);
        line.expect(std::array{ "u---d", "ud--d", "u-d-d", "u--dd" }[link]);
    }
}

GPUDSP_TEST_ON_DEVICES(a_chain_crosses_the_bus_between_devices)
{
    const std::string other = "test:1";
    chain({ device, device, other, other }).expect("u-b-d");
    chain({ device, "cpu", device, device }).expect("ubb-d");
    chain({ other, device, other, device }).expect("ubbbd");
}

GPUDSP_TEST_ON_DEVICES(one_source_is_uploaded_once_for_several_blocks)
{
    feed_three_blocks(device);
}

GPUDSP_TEST_ON_DEVICES(one_source_is_uploaded_once_for_two_ports_of_a_block)
{
    feed_two_ports(device);
}

GPUDSP_TEST_ON_DEVICES(an_edge_is_uploaded_once_to_each_other_device)
{
    noisy_network net;
    const auto writer = qa::make_psd(qa::on(device), 64);
    const auto spectra = net.add(writer, { net.noise })[0];
    std::vector<fft::sptr> readers;
    for (const std::string& place : { device, { "test:1" }, { "test:1" }, { "cpu" } }) {
        readers.push_back(qa::make_fft(qa::on(place, sample_type::rf32), 64));
        net.tap(net.add(readers.back(), { spectra })[0]);
    }
    net.run();
    net.check_bus(writer, net.noise->size(), spectra->size());
    net.check_bus(readers[0], 0, 2 * spectra->size());
    BOOST_TEST(net.uploaded(readers[1]) + net.uploaded(readers[2]) == spectra->size());
}

GPUDSP_TEST_ON_DEVICES(each_port_of_the_flagger_has_its_own_route)
{
    for (const int resident : { 0, 1 }) {
        noisy_network net;
        qa::bytes power = qa::random_floats(3, 64 * 5000, true);
        for (std::size_t pixel = 0; pixel < 64 * 5000; pixel += 37 + pixel % 101) {
            reinterpret_cast<float*>(power.data())[pixel] = 1000;
        }
        const auto flagger =
            qa::make_flagger(qa::on(device), 64, 250, flagger_replace::zero);
        const auto ports = net.add(flagger, { net.add_source(256, power) });
        const qa::bytes& mask = ports[1]->expected;
        BOOST_TEST(std::count(mask.begin(), mask.end(), std::byte(1)) > 1000);

        const auto reader = qa::make_fft(
            qa::on(device, resident == 0 ? sample_type::rf32 : sample_type::ri8), 64);
        const auto result = net.add(reader, { ports[resident] })[0];
        net.tap(result);
        net.tap(ports[1 - resident]);
        net.run();
        net.check_bus(flagger, power.size(), ports[1 - resident]->size());
        net.check_bus(reader, 0, result->size());
    }
}

BOOST_AUTO_TEST_CASE(rings_that_cannot_be_pinned_change_no_count)
{
    chain line("test:unpinned");
    line.tap(line.links[2]);
    line.expect("u-d-d");
    feed_three_blocks("test:unpinned");
    feed_two_ports("test:unpinned");
}

BOOST_AUTO_TEST_SUITE_END()
