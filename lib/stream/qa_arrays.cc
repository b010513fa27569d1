// SPDX-License-Identifier: GPL-3.0-or-later
// process(): its streams, its memory and its errors. The random flowgraphs hold each
// family's results on arrays to those in a flowgraph.

#include "stream/qa_array_support.h"
#include "stream/qa_test_block.h"

namespace gr::gpudsp::stream {
namespace {

using floats_of_port = std::vector<float>;

/// For a block with one port of single floats on each side.
floats_of_port process_floats(gpudsp::block& subject,
                              const floats_of_port& in,
                              const process_options& how = {})
{
    floats_of_port out;
    out.resize(subject.process(
        { in.data() },
        in.size(),
        [&out](std::size_t room) {
            out.resize(room);
            return std::vector<void*>{ out.data() };
        },
        how));
    return out;
}

auto every_third(const std::string& device)
{
    return qa::test_block::make(qa::on(device), { { 1 }, { 1 }, { 1, 3 } });
}

auto mentions(const std::string& text)
{
    return [text](const std::exception& fault) {
        return std::string(fault.what()).find(text) != std::string::npos;
    };
}

const process_options more_to_come{ false };

} // namespace

BOOST_AUTO_TEST_SUITE(arrays)

GPUDSP_TEST_ON_DEVICES(any_rate_and_ports_give_what_a_flowgraph_does)
{
    const qa::watchdog dog;
    qa::random_source random(1);
    for (const qa::test_layout& shape : std::vector<qa::test_layout>{
             { { 1 }, { 1 }, { 1, 1 } },
             { { 2, 2, 2 }, { 4, 4, 4 }, { 2, 3 } },
             { { 1, 3 }, { 2, 1, 5 }, { 147, 160 } },
             { { 1 }, { 1, 1 }, { 41, 7 }, 10 },
             { { 3 }, { 2 }, { 3, 2 }, 3000, true },
             { { 1 }, { 1 }, { 1, 40'000 } },
             { { 1, 1 }, {}, { 1, 1 } },
         }) {
        std::vector<qa::bytes> inputs;
        inputs.reserve(shape.in_lengths.size());
        for (const std::size_t length : shape.in_lengths) {
            inputs.push_back(qa::random_floats(inputs.size(), 100'003 * length));
        }
        const auto subject = qa::test_block::make(qa::on(device), shape);
        const std::vector<qa::bytes> expected = qa::run_alone(subject, inputs);
        for (const std::size_t cuts : { 0, 0, 3, 12 }) {
            BOOST_CHECK(qa::run_on_arrays(*subject, inputs, cuts, random) == expected);
        }
    }
}

GPUDSP_TEST_ON_DEVICES(a_stream_goes_on_until_its_last_call)
{
    const auto subject = every_third(device);
    BOOST_TEST(process_floats(*subject, { 1, 2, 3, 4 }, more_to_come) ==
               floats_of_port{ 3 });
    BOOST_TEST(process_floats(*subject, {}, more_to_come).empty());
    subject->set_gain(10);
    BOOST_TEST(process_floats(*subject, { 5, 6, 7 }) == floats_of_port{ 60 });
    BOOST_TEST(process_floats(*subject, { 1, 2, 3 }) == floats_of_port{ 30 });
}

GPUDSP_TEST_ON_DEVICES(a_flowgraph_and_arrays_share_no_stream)
{
    const qa::watchdog dog;
    const auto subject = every_third(device);
    const qa::bytes values = qa::random_floats(1, 3001);
    const auto expected = qa::run_alone(every_third(device), { values });
    process_floats(*subject, { 1 }, more_to_come);
    BOOST_CHECK(qa::run_alone(subject, { values }) == expected);
    BOOST_TEST(process_floats(*subject, { 1, 2, 3 }) == floats_of_port{ 3 });
}

GPUDSP_TEST_ON_DEVICES(a_block_that_runs_in_a_flowgraph_refuses_arrays)
{
    const qa::watchdog dog;
    const auto subject = every_third(device);
    const auto top = gr::make_top_block("running");
    const auto source = qa::feed_for(subject, qa::random_floats(1, 600));
    source->limit = 301;
    top->connect(source, 0, subject, 0);
    const auto sink = qa::tap(*top, subject);
    top->start();
    BOOST_CHECK_EXCEPTION(process_floats(*subject, { 1, 2, 3 }),
                          std::runtime_error,
                          mentions("is running in a flowgraph"));
    source->limit = SIZE_MAX;
    top->wait();
    BOOST_TEST(sink->count == 200U);
    BOOST_TEST(process_floats(*subject, { 1, 2, 3 }) == floats_of_port{ 3 });
}

GPUDSP_TEST_ON_DEVICES(only_the_hosts_arrays_cross_the_bus)
{
    if (device == "cpu") {
        const auto subject = every_third(device);
        process_floats(*subject, floats_of_port(3000));
        BOOST_TEST(subject->bytes_uploaded() + subject->bytes_downloaded() == 0U);
        return;
    }
    qa::random_source random(1);
    qa::device_with_queue card(device);
    const auto subject = every_third(device);
    const std::vector<qa::bytes> inputs = { qa::random_floats(1, 300'000) };
    std::vector<qa::bytes> outputs;
    qa::process_piece(*subject, &card, inputs, 0, 300'000, true, outputs, random);
    BOOST_TEST(subject->bytes_uploaded() + subject->bytes_downloaded() == 0U);
    qa::process_piece(*subject, nullptr, inputs, 0, 300'000, true, outputs, random);
    BOOST_TEST(subject->bytes_uploaded() == 1'200'000U);
    BOOST_TEST(subject->bytes_downloaded() == 400'000U);
    BOOST_TEST(subject->items_out() == 200'000U);
}

BOOST_AUTO_TEST_CASE(an_array_may_be_larger_than_the_device)
{
    floats_of_port ramp(3'000'000);
    std::iota(ramp.begin(), ramp.end(), 0.0F);
    floats_of_port expected(ramp.size() / 3);
    for (std::size_t n = 0; n < expected.size(); ++n) {
        expected[n] = float(3 * n + 2);
    }
    BOOST_CHECK(process_floats(*every_third("test:memory=1000000"), ramp) == expected);
}

GPUDSP_TEST_ON_DEVICES(unsuitable_arrays_are_named_and_lose_nothing)
{
    const auto subject = every_third(device);
    process_floats(*subject, { 1, 2 }, more_to_come);
    const float value = 3;
    const auto none = [](std::size_t /*room*/) { return std::vector<void*>(); };
    const auto refuses =
        [&](const std::vector<const void*>& in, bool on_device, const std::string& text) {
            BOOST_CHECK_EXCEPTION(subject->process(in, 1, none, { true, on_device }),
                                  std::invalid_argument,
                                  mentions(text));
        };
    refuses({ &value, &value }, false, "needs 1 input arrays, and got 2");
    refuses({ nullptr }, false, "input 0 is not in host memory");
    refuses({ &value }, true, "input 0 is not in the device memory of " + device);
    refuses({ &value }, false, "needs 1 output arrays, and got 0");
    if (device != "cpu") {
        qa::device_with_queue card(device);
        const device_array<float> theirs(*card.queue, 1);
        refuses({ theirs.data() }, false, "input 0 is not in host memory");
    }
    BOOST_TEST(process_floats(*subject, { value }) == floats_of_port{ 3 });
}

GPUDSP_TEST_ON_DEVICES(a_call_that_is_given_up_ends_its_stream)
{
    const auto subject = every_third(device);
    process_options impatient = more_to_come;
    impatient.between_slices = [] { throw std::runtime_error("enough"); };
    BOOST_CHECK_EXCEPTION(process_floats(*subject, floats_of_port(10'000'001), impatient),
                          std::runtime_error,
                          mentions("enough"));
    BOOST_TEST(subject->items_in() < 10'000'000U);
    BOOST_TEST(process_floats(*subject, { 1, 2, 3 }) == floats_of_port{ 3 });
    BOOST_TEST(subject->error() == "");
}

BOOST_AUTO_TEST_CASE(a_fault_is_thrown_and_kept)
{
    const auto subject = every_third("test:fault=20");
    BOOST_CHECK_EXCEPTION(process_floats(*subject, floats_of_port(1'000'000)),
                          std::runtime_error,
                          mentions("a simulated fault"));
    BOOST_TEST(subject->error() == "test device: a simulated fault");
}

GPUDSP_TEST_ON_DEVICES(calls_from_two_threads_take_turns)
{
    const auto subject = every_third(device);
    const auto count_right = [&subject](float value) {
        int right = 0;
        for (int call = 0; call < 20; ++call) {
            right += int(process_floats(*subject, floats_of_port(30'001, value)) ==
                         floats_of_port(10'000, value));
        }
        return right;
    };
    auto other = std::async(std::launch::async, count_right, 1);
    BOOST_TEST(count_right(2) == 20);
    BOOST_TEST(other.get() == 20);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::stream
