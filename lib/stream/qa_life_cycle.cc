// SPDX-License-Identifier: GPL-3.0-or-later
// Flowgraphs that are stopped, locked, rewired and retuned while they run.

#include "stream/qa_flowgraph_support.h"

#include <gnuradio/blocks/head.h>
#include <gnuradio/blocks/null_sink.h>

using namespace gr::gpudsp;

namespace {

constexpr std::size_t points = 64;
constexpr std::size_t vector_bytes = points * 8;

/// A sink that compares an endless stream of vectors with a cycle of right ones.
class verifier final : public gr::sync_block
{
public:
    std::size_t seek = 0;                ///< where in the cycle the next run begins
    std::atomic<std::size_t> count = 0;  ///< of this run
    std::atomic<std::size_t> faults = 0; ///< of all runs

    explicit verifier(qa::bytes cycle)
        : gr::sync_block("verifier", qa::one_port(vector_bytes), qa::no_port()),
          d_cycle(std::move(cycle))
    {}

    bool start() override
    {
        d_first = seek;
        count = 0;
        return true;
    }

    int work(int offered, gr_vector_const_void_star& in, gr_vector_void_star&) override
    {
        const std::size_t at = (d_first + count) * vector_bytes % d_cycle.size();
        const std::size_t size = std::min(offered * vector_bytes, d_cycle.size() - at);
        faults +=
            !qa::same_floats(static_cast<const std::byte*>(in[0]), &d_cycle[at], size);
        count += size / vector_bytes;
        return int(size / vector_bytes);
    }

private:
    const qa::bytes d_cycle;
    std::size_t d_first = 0;
};

/// Two FFTs in a row on an endless source, with rings of eight of the device's slices.
/// They keep no state, so their outputs are known whatever unlock() discards.
struct busy_chain {
    const std::string device;
    const std::size_t ring_bytes =
        8 * qa::device_with_queue(device).device->staging().slice_bytes;
    const fft::sptr first = make_stage();
    const fft::sptr second = make_stage();
    // A prime number of vectors, so that no ring holds the right ones from an earlier
    // turn.
    const qa::bytes input;
    const qa::bytes between = transformed(input);
    const std::shared_ptr<qa::feed> source = qa::feed_for(first, input);
    const std::shared_ptr<verifier> middle = gnuradio::make_block_sptr<verifier>(between);
    const std::shared_ptr<verifier> end =
        gnuradio::make_block_sptr<verifier>(transformed(between));
    const gr::top_block_sptr top = gr::make_top_block("busy");

    explicit busy_chain(std::string name, std::uint64_t seed = 1)
        : device(std::move(name)), input(qa::random_floats(seed, 1009 * 2 * points))
    {
        source->endless = true;
        top->connect(source, 0, first, 0);
        top->connect(first, 0, second, 0);
        top->connect(second, 0, end, 0);
    }

    ~busy_chain()
    {
        halt();
        BOOST_TEST(middle->faults + end->faults == 0U);
    }

    fft::sptr make_stage() const
    {
        return qa::make_fft({ sample_type::cf32, device, ring_bytes }, points);
    }

    static qa::bytes transformed(const qa::bytes& vectors)
    {
        return qa::run_alone(qa::make_fft(qa::on("cpu"), points), { vectors })[0];
    }

    /// Has the next run begin elsewhere, so that what is left of the last one is wrong.
    void move_on() { source->seek = middle->seek = end->seek += 101; }

    /// Waits until the rings have wrapped.
    void wait_for(const verifier& sink) const
    {
        qa::wait_until([&] {
            BOOST_REQUIRE_EQUAL(first->error() + second->error(), "");
            return sink.count * vector_bytes > ring_bytes * 3 / 2;
        });
    }

    void halt() const
    {
        top->stop();
        top->wait();
    }

    template <typename Change>
    void rewire(const Change& change)
    {
        top->lock();
        change();
        move_on();
        top->unlock();
        wait_for(*end);
    }
};

/// Which of the streams has the same item as `actual` at each place; -1 where none has.
std::vector<int> origins(const qa::capture& actual, const std::vector<qa::bytes>& streams)
{
    BOOST_REQUIRE_EQUAL(actual.items.size(), streams[0].size());
    const std::size_t size = actual.items.size() / actual.count;
    std::vector<int> found(actual.count, -1);
    for (std::size_t item = 0; item < found.size(); ++item) {
        for (std::size_t n = 0; n < streams.size(); ++n) {
            if (qa::same_floats(
                    &actual.items[item * size], &streams[n][item * size], size)) {
                found[item] = int(n);
            }
        }
    }
    return found;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(life_cycle, qa::watchdog)

GPUDSP_TEST_ON_DEVICES(start_stop_and_start_under_load)
{
    busy_chain chain(device);
    for (int run = 0; run < 6; ++run) {
        chain.move_on();
        chain.top->start();
        if (run % 2 == 1) { // the others stop before much has happened
            chain.wait_for(*chain.end);
        }
        chain.halt();
    }
    BOOST_TEST(chain.first->bytes_downloaded() + chain.second->bytes_uploaded() == 0U);
}

GPUDSP_TEST_ON_DEVICES(a_chain_that_was_stopped_midway_starts_afresh)
{
    const qa::bytes input = qa::random_floats(1, 200'000);
    const auto psd = qa::make_psd(qa::on(device), 64);
    const auto flagger = qa::make_flagger(qa::on(device), 64);
    const auto spectra = qa::run_alone(qa::make_psd(qa::on("cpu"), 64), { input })[0];
    const auto top = gr::make_top_block("again");
    const auto source = qa::feed_for(psd, input);
    top->connect(source, 0, psd, 0);
    top->connect(psd, 0, flagger, 0);
    const auto sink = qa::tap(*top, flagger);

    source->limit = 33'333;
    top->start();
    qa::wait_until([&] { return psd->items_in() == 33'333 && sink->count > 0; });
    top->stop();
    top->wait();

    sink->items.clear();
    source->seek = 0;
    source->limit = SIZE_MAX;
    top->run();
    BOOST_TEST(qa::same_floats(sink->items, spectra));
}

GPUDSP_TEST_ON_DEVICES(a_host_tap_joins_and_leaves_a_resident_edge_under_load)
{
    busy_chain chain(device);
    chain.top->start();
    chain.wait_for(*chain.end);
    for (int round = 0; round < 3; ++round) {
        const std::uint64_t before = chain.first->bytes_downloaded();
        chain.rewire([&] { chain.top->connect(chain.first, 0, chain.middle, 0); });
        chain.wait_for(*chain.middle);
        BOOST_TEST((chain.first->bytes_downloaded() > before) == (device != "cpu"));

        chain.rewire([&] { chain.top->disconnect(chain.first, 0, chain.middle, 0); });
        const std::uint64_t after = chain.first->bytes_downloaded();
        chain.rewire([] {});
        BOOST_TEST(chain.first->bytes_downloaded() == after);
    }
    BOOST_TEST(chain.second->bytes_uploaded() == 0U);
}

GPUDSP_TEST_ON_DEVICES(blocks_join_leave_and_are_replaced_under_load)
{
    busy_chain chain(device);
    gr::top_block& top = *chain.top;
    top.start();
    chain.wait_for(*chain.end);

    const fft::sptr beside = chain.make_stage(); // shares the source's upload
    chain.rewire([&] {
        top.connect(chain.source, 0, beside, 0);
        top.connect(beside, 0, chain.middle, 0);
    });
    chain.wait_for(*chain.middle);
    chain.rewire([&] { // takes the first stage's place
        top.disconnect(chain.source, 0, chain.first, 0);
        top.disconnect(chain.first, 0, chain.second, 0);
        top.connect(beside, 0, chain.second, 0);
    });
    BOOST_TEST(chain.second->bytes_uploaded() == 0U);

    fft::sptr stage = chain.second;
    for (const fft::sptr& next :
         { qa::make_fft(qa::on("test:1"), points), chain.second }) {
        chain.rewire([&] {
            top.disconnect(beside, 0, stage, 0);
            top.disconnect(stage, 0, chain.end, 0);
            top.connect(beside, 0, next, 0);
            top.connect(next, 0, chain.end, 0);
        });
        stage = next;
    }
    BOOST_TEST(chain.second->bytes_uploaded() == 0U);
}

GPUDSP_TEST_ON_DEVICES(a_resident_chain_keeps_its_state_while_a_tap_comes_and_goes)
{
    const qa::bytes input = qa::random_floats(1, 600'000);
    const auto splitter = qa::make_channelizer(qa::on(device), 2, { 1 });
    const auto psd = qa::make_psd(qa::on(device), 64);
    const auto channel =
        qa::run_alone(qa::make_channelizer(qa::on("cpu"), 2, { 1 }), { input })[0];
    const auto spectra = qa::run_alone(qa::make_psd(qa::on("cpu"), 64), { channel })[0];
    const auto top = gr::make_top_block("tapped");
    const auto source = qa::feed_for(splitter, input);
    top->connect(source, 0, splitter, 0);
    top->connect(splitter, 0, psd, 0);
    const auto sink = qa::tap(*top, psd);

    // unlock() discards unread items, so the rings are left to drain first.
    const auto run_to = [&](std::size_t samples) {
        source->limit = samples;
        qa::wait_until([&] {
            return psd->items_in() == samples / 2 &&
                   sink->count == (samples / 2 - 32) / 96;
        });
    };
    source->limit = 0;
    top->start();
    run_to(100'002);
    top->lock();
    const auto tap = qa::tap(*top, splitter);
    top->unlock();
    run_to(200'004);
    qa::wait_until([&] { return tap->count == 50'001; });
    top->lock();
    top->disconnect(splitter, 0, tap, 0);
    top->unlock();
    source->limit = SIZE_MAX;
    top->wait();

    BOOST_TEST(qa::same_floats(sink->items, spectra));
    BOOST_TEST(
        qa::same_floats(tap->items, { &channel[8 * 50'001], &channel[8 * 100'002] }));
    BOOST_TEST(splitter->bytes_downloaded() == (device == "cpu" ? 0 : tap->items.size()));
    BOOST_TEST(psd->bytes_uploaded() == 0U);
}

GPUDSP_TEST_ON_DEVICES(setters_on_another_thread_change_whole_items)
{
    const std::size_t samples = 100'000;
    const qa::bytes input = qa::random_floats(1, 2 * samples);
    const std::array taps = { channelizer_taps(16), channelizer_taps(16, 17, 40) };
    const std::array windows = { std::vector<double>(), std::vector(16, 3.0) };
    const auto splitter = qa::make_channelizer(qa::on(device), 16);
    const auto transform = qa::make_fft(qa::on(device), 16);
    const auto psd = qa::make_psd(qa::on(device), 64);
    const auto flagger = qa::make_flagger(qa::on(device), 64, 32);
    const auto choose = [&](int setting) { // from 0 to 3
        splitter->set_taps(taps[setting / 2]);
        transform->set_window(windows[setting % 2]);
        psd->set_samp_rate(1 + setting);
        flagger->set_sensitivity(1 + setting);
    };
    std::vector<qa::bytes> vectors, spectra;
    for (int setting = 0; setting < 4; ++setting) {
        choose(setting);
        vectors.push_back(
            qa::run_alone(transform, qa::run_alone(splitter, { input }))[0]);
        spectra.push_back(qa::run_alone(psd, { input })[0]);
    }

    const auto top = gr::make_top_block("retuned");
    const auto source = qa::feed_for(psd, input);
    top->connect(source, 0, splitter, 0);
    top->connect(splitter, 0, transform, 0);
    top->connect(source, 0, psd, 0);
    top->connect(psd, 0, flagger, 0);
    const std::array sinks = { qa::tap(*top, transform), qa::tap(*top, flagger) };
    choose(0);
    source->limit = samples / 10;
    top->start();
    qa::wait_until([&] { return sinks[0]->count > 0 && sinks[1]->count > 0; });
    for (int turn = 0; source->limit < samples * 9 / 10; ++turn) {
        source->limit += 397;
        choose(turn % 4);
        BOOST_REQUIRE_EQUAL(psd->frequencies()[0], -0.5 * (1 + turn % 4));
        BOOST_REQUIRE_EQUAL(splitter->error() + flagger->error(), "");
        qa::sleep_briefly();
    }
    choose(3);
    source->limit = SIZE_MAX;
    top->wait();

    for (const auto& found :
         { origins(*sinks[0], vectors), origins(*sinks[1], spectra) }) {
        BOOST_TEST(std::count(found.begin(), found.end(), -1) == 0);
        BOOST_TEST(found.front() == 0);
        BOOST_TEST(found.back() == 3);
    }
}

GPUDSP_TEST_ON_DEVICES(two_flowgraphs_in_a_process_leave_each_other_alone)
{
    busy_chain steady(device);
    steady.top->start();
    for (std::uint64_t seed = 2; seed < 4; ++seed) {
        busy_chain passing(device, seed);
        passing.top->start();
        steady.rewire([] {});
        passing.rewire([] {});
    }
    const std::size_t before = steady.end->count;
    qa::wait_until([&] { return steady.end->count > before + 1009; });
}

// A reader that ends marks its ring as done, though the writer may go on.
GPUDSP_TEST_ON_DEVICES(no_input_follows_the_flush_that_another_reader_causes)
{
    const qa::bytes power = qa::random_floats(1, 64 * 400, true);
    const auto flagger = qa::make_flagger(qa::on(device), 64, 100);
    flagger->set_max_output_buffer(0, 16);
    const auto top = gr::make_top_block("cut short");
    const auto source = qa::feed_for(flagger, power);
    const auto head = gr::blocks::head::make(256, 90);
    top->connect(source, 0, flagger, 0);
    top->connect(source, 0, head, 0);
    top->connect(head, 0, gr::blocks::null_sink::make(256), 0);
    const auto sink = qa::tap(*top, flagger);

    source->limit = 91;
    sink->limit = 1;
    top->start();
    qa::wait_until([&] { return sink->count == 1; }); // only a flush gives it that one
    source->limit = SIZE_MAX;
    qa::wait_until([&] { return source->position == 400; });
    sink->limit = SIZE_MAX;
    top->wait();
    BOOST_TEST(sink->count == 91U);
}

BOOST_AUTO_TEST_SUITE_END()
