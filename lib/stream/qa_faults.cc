// SPDX-License-Identifier: GPL-3.0-or-later
// Devices that run out of memory, or fail in mid-stream.

#include "stream/qa_flowgraph_support.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>

#include <regex>

using namespace gr::gpudsp;

namespace {

const std::string simulated_fault = "test device: a simulated fault";

/// A source that feeds a channelizer, a PSD and a flagger in a row, and a second PSD.
/// All but the edge into the flagger have a tap.
struct two_branches {
    const std::vector<std::shared_ptr<block>> blocks;
    const std::shared_ptr<qa::feed> source;
    const gr::top_block_sptr top = gr::make_top_block("two branches");
    std::vector<std::shared_ptr<qa::capture>> taps;

    two_branches(const std::array<std::string, 4>& devices, const qa::bytes& input)
        : blocks{ qa::make_channelizer(qa::on(devices[0]), 2, { 1 }),
                  qa::make_psd(qa::on(devices[1]), 16),
                  qa::make_flagger(qa::on(devices[2]), 16, 400),
                  qa::make_psd(qa::on(devices[3]), 64) },
          source(qa::feed_for(blocks[0], input))
    {
        top->connect(source, 0, blocks[0], 0);
        top->connect(blocks[0], 0, blocks[1], 0);
        top->connect(blocks[1], 0, blocks[2], 0);
        top->connect(source, 0, blocks[3], 0);
        taps = { qa::tap(*top, source),
                 qa::tap(*top, blocks[0]),
                 qa::tap(*top, blocks[2]),
                 qa::tap(*top, blocks[3]) };
    }
};

/// The size that an error says was wanted; 0 if it names none.
std::size_t size_wanted(const std::string& error)
{
    BOOST_TEST_MESSAGE(error);
    std::smatch number;
    const bool named = error.find("out of memory") != std::string::npos &&
                       std::regex_search(error, number, std::regex("([0-9]+) bytes"));
    return named ? std::stoull(number[1]) : 0;
}

std::size_t size_wanted_by_a_new_block(const std::string& device)
{
    try {
        auto padded = qa::options_of<welch_psd>({ sample_type::cf32, device, {} });
        padded.nfft = 1 << 17;
        welch_psd::make(padded);
    } catch (const std::runtime_error& error) {
        return size_wanted(error.what());
    }
    return 0;
}

/// A PSD and a flagger with the usual rings, whose mirror is allocated at the start.
struct resident_pair {
    const qa::bytes input = qa::random_floats(1, 50'000);
    const welch_psd::sptr psd;
    const rfi_flagger::sptr flagger;
    const std::shared_ptr<qa::feed> source = qa::feed_for(psd, input);
    const gr::top_block_sptr top = gr::make_top_block("pair");
    const std::shared_ptr<qa::capture> sink = qa::tap(*top, flagger);

    explicit resident_pair(const std::string& device)
        : psd(qa::make_psd({ sample_type::cf32, device, {} }, 64)),
          flagger(qa::make_flagger({ sample_type::rf32, device, {} }, 64))
    {
        top->connect(source, 0, psd, 0);
        top->connect(psd, 0, flagger, 0);
    }

    void run(bool endless)
    {
        source->endless = endless;
        source->seek = 0;
        sink->items.clear();
        top->run();
    }

    /// The size that the start's exception names; 0 if there is none.
    std::size_t size_wanted_at_the_start()
    {
        try {
            run(false);
        } catch (const std::runtime_error& error) {
            return size_wanted(error.what());
        }
        return 0;
    }

    std::size_t ring_bytes() const
    {
        return psd->detail()->output(0)->bufsize() * std::size_t(256);
    }

    void check_that_the_mirror_fails()
    {
        run(true);
        BOOST_TEST(size_wanted(psd->error()) == ring_bytes());
        BOOST_TEST(size_wanted(flagger->error()) == ring_bytes());
        BOOST_TEST(sink->items.empty());
    }

    void check_that_it_works()
    {
        run(false);
        BOOST_TEST(psd->error() + flagger->error() == "");
        BOOST_TEST(qa::same_floats(
            sink->items, qa::run_alone(qa::make_psd(qa::on("cpu"), 64), { input })[0]));
    }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(faults, qa::watchdog)

BOOST_AUTO_TEST_CASE(no_memory_at_construction_names_the_size)
{
    // Each limit lets through the allocation that the last one refused: the inputs', and
    // then the larger outputs'.
    std::size_t limit = 0;
    std::size_t refusals = 0;
    while (const auto wanted =
               size_wanted_by_a_new_block("test:memory=" + std::to_string(limit))) {
        BOOST_REQUIRE_GT(wanted, limit);
        limit = wanted;
        ++refusals;
    }
    BOOST_TEST(refusals >= 2U);
    resident_pair("test").check_that_it_works();
}

BOOST_AUTO_TEST_CASE(no_memory_at_the_start_reaches_the_caller_and_names_the_size)
{
    resident_pair sound("test");
    sound.check_that_it_works();
    resident_pair starved("test:memory=10000000");
    for (int attempt = 0; attempt < 2; ++attempt) {
        BOOST_TEST(starved.size_wanted_at_the_start() == sound.ring_bytes());
        BOOST_TEST(starved.sink->items.empty());
    }

    // The same blocks work once they need no mirror.
    starved.top->disconnect_all();
    const auto spectra = qa::run_alone(starved.psd, { starved.input });
    BOOST_TEST(!spectra[0].empty());
    BOOST_TEST(qa::same_floats(qa::run_alone(starved.flagger, spectra)[0], spectra[0]));
    BOOST_TEST(starved.psd->error() + starved.flagger->error() == "");
}

BOOST_AUTO_TEST_CASE(no_memory_for_a_shared_upload_reaches_the_caller_of_unlock)
{
    const block_options starved{ sample_type::cf32, "test:memory=10000000", {} };
    const std::array psds = { qa::make_psd(starved, 64), qa::make_psd(starved, 16) };
    const auto source = qa::feed_for(psds[0], qa::random_floats(1, 1000));
    const auto top = gr::make_top_block("two readers");
    top->connect(source, 0, psds[0], 0);
    const auto sink = qa::tap(*top, psds[0]);
    source->endless = true;
    top->start();
    top->lock();
    top->connect(source, 0, psds[1], 0);
    qa::tap(*top, psds[1]);
    BOOST_CHECK_THROW(top->unlock(), stream::out_of_memory);
    top->stop();
    top->wait();
}

BOOST_AUTO_TEST_CASE(blocks_that_cannot_share_a_ring_need_no_room_for_one)
{
    const block_options starved{ sample_type::cf32, "test:memory=10000000", {} };
    const auto top = gr::make_top_block("apart");
    std::vector<std::shared_ptr<qa::capture>> sinks;
    for (const std::int64_t size : { 16, 64 }) {
        const auto transform = qa::make_fft(starved, size);
        top->connect(
            qa::feed_for(transform, qa::random_floats(1, 1280)), 0, transform, 0);
        sinks.push_back(qa::tap(*top, transform));
    }
    top->run();
    BOOST_TEST(sinks[0]->count == 40U);
    BOOST_TEST(sinks[1]->count == 10U);
}

// No block can know of this before it starts.
BOOST_AUTO_TEST_CASE(no_memory_for_a_ring_that_a_stock_reader_enlarges_ends_the_stream)
{
    resident_pair starved("test:memory=40000000");
    const auto greedy = qa::tap(*starved.top, starved.psd);
    greedy->set_output_multiple(100'000);
    starved.check_that_the_mirror_fails();
}

BOOST_AUTO_TEST_CASE(a_fault_at_any_copy_ends_every_branch_after_a_correct_prefix)
{
    const qa::bytes input = qa::random_floats(1, 1'000'000);
    two_branches sound({ "cpu", "cpu", "cpu", "cpu" }, input);
    sound.top->run();

    for (std::size_t victim = 0; victim < 4; ++victim) {
        for (int copy = 1; copy < 50; copy += 1 + copy / 12) {
            std::array<std::string, 4> devices;
            devices.fill(copy % 3 == 0 ? "test:unpinned" : "test");
            devices[victim] += ":fault=" + std::to_string(copy);
            BOOST_TEST_INFO_SCOPE("block " << victim << " on " << devices[victim]);
            two_branches graph(devices, input);
            graph.source->endless = true;
            graph.top->run();

            // The first and the last share an upload, so either may meet a fault in it.
            const bool shares = victim == 0 || victim == 3;
            BOOST_TEST(
                (graph.blocks[victim]->error() == simulated_fault ||
                 (shares && graph.blocks[3 - victim]->error() == simulated_fault)));
            for (std::size_t other = 0; other < 4; ++other) {
                if (other != victim && !(shares && other == 3 - victim)) {
                    BOOST_TEST(graph.blocks[other]->error() == "");
                }
            }
            for (std::size_t n = 0; n < graph.taps.size(); ++n) {
                const qa::bytes& got = graph.taps[n]->items;
                const qa::bytes& all = sound.taps[n]->items;
                BOOST_REQUIRE_LT(got.size(), all.size());
                BOOST_TEST(qa::same_floats(got.data(), all.data(), got.size()));
            }
        }
    }
}

// unlock() starts every block again, even one that has ended.
BOOST_AUTO_TEST_CASE(a_lasting_fault_ends_the_flowgraph_again_after_unlock)
{
    two_branches graph({ "test", "test:fault=5", "test", "test" },
                       qa::random_floats(1, 100'000));
    graph.source->endless = true;
    graph.top->start();
    qa::wait_until([&] { return !graph.blocks[1]->error().empty(); });
    graph.top->lock();
    graph.top->unlock();
    graph.top->wait();
    BOOST_TEST(graph.blocks[1]->error() == simulated_fault);
}

BOOST_AUTO_TEST_SUITE_END()

// This takes all of a GPU's memory for a moment, so it runs only if it is named. It is in
// no suite, since naming a suite would enable it too.
BOOST_AUTO_TEST_CASE(a_full_gpu, *boost::unit_test::disabled())
{
    const qa::watchdog dog;
    resident_pair pair("cuda");
    pair.check_that_it_works(); // loads the kernels

    const qa::device_with_queue place("cuda");
    stream::memory spare = place.device->allocate(16 * mebibyte);
    std::vector<stream::memory> taken;
    for (std::size_t bytes = 16384 * mebibyte; bytes >= 2 * mebibyte;) {
        try {
            taken.push_back(place.device->allocate(bytes));
        } catch (const stream::out_of_memory&) {
            bytes /= 2;
        }
    }
    spare.reset(); // enough for the driver's own needs, but for no block or mirror
    BOOST_TEST(size_wanted_by_a_new_block("cuda") > 0U);
    const std::size_t ring = pair.ring_bytes();
    BOOST_TEST(pair.size_wanted_at_the_start() == ring);

    taken.clear();
    pair.check_that_it_works();
    resident_pair("cuda").check_that_it_works();
}
