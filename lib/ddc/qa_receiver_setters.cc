// SPDX-License-Identifier: GPL-3.0-or-later
// A tuner and a demodulator whose settings change on another thread.

#include "stream/qa_flowgraph_support.h"

#include <gr-gpudsp/demodulator.h>
#include <gr-gpudsp/tuner.h>

using namespace gr::gpudsp;

BOOST_AUTO_TEST_SUITE(receiver_setters)

GPUDSP_TEST_ON_DEVICES(leave_the_other_channel_as_it_was)
{
    constexpr std::size_t samples = 200'000;
    const qa::bytes input = qa::random_floats(1, 2 * samples);
    auto tuning = qa::options_of<tuner>(qa::on(device));
    tuning.samp_rate = 96e3;
    tuning.frequencies = { 1e3, 2e3 };
    auto sound = qa::options_of<demodulator>(qa::on(device));
    sound.channels = 2;
    sound.samp_rate = tuning.out_rate = 12e3;
    sound.mode = { demodulator_mode::usb };
    sound.output = channel_output::streams;
    const tuner::sptr bank = tuner::make(tuning);
    const demodulator::sptr audio = demodulator::make(sound);
    const qa::bytes expected = qa::run_alone(audio, qa::run_alone(bank, { input }))[0];

    const auto top = gr::make_top_block("retuned");
    const auto source = qa::feed_for(bank, input);
    top->connect(source, 0, bank, 0);
    top->connect(bank, 0, audio, 0);
    const std::array sinks = { qa::tap(*top, audio, 0), qa::tap(*top, audio, 1) };
    source->limit = 0;
    top->start();
    for (int turn = 0; source->limit < samples; ++turn) {
        source->limit += 997;
        bank->set_frequency(1, 100.0 * turn);
        audio->set_mode({ demodulator_mode::usb, demodulator_mode(turn % 5) });
        audio->set_squelch_db({ std::nullopt, turn % 40 < 20 ? -100 : 100 });
        BOOST_REQUIRE_EQUAL(bank->frequencies()[1], 100.0 * turn);
        BOOST_REQUIRE_EQUAL(audio->delays().size(), 2U);
        qa::sleep_briefly();
    }
    source->limit = SIZE_MAX;
    top->wait();

    BOOST_TEST(bank->error() + audio->error() == "");
    BOOST_TEST(qa::same_floats(sinks[0]->items, expected));
    BOOST_TEST(sinks[1]->items.size() == expected.size());
}

BOOST_AUTO_TEST_SUITE_END()
