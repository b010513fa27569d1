// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/demodulator.h>

namespace gr::gpudsp::demod {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (!at.first.is_complex) {
        return {};
    }
    auto given = qa::options_of<demodulator>(at.common);
    given.channels = at.first.length();
    given.samp_rate = 12e3;
    given.audio_rate = draw.one_of({ 12e3, 6e3 });
    given.agc = draw.one_in(2);
    // Rounding upstream could take FM's angle across its cut, or a power across its
    // level.
    given.mode.resize(given.channels);
    for (demodulator_mode& mode : given.mode) {
        mode = at.first.is_exact
                   ? demodulator_mode(draw.between(0, 4))
                   : draw.one_of({ demodulator_mode::am, demodulator_mode::usb });
    }
    if (draw.one_in(2)) {
        given.squelch_db = { -250 };
    }
    given.output = given.channels <= 3 && draw.one_in(2) ? channel_output::streams
                                                         : channel_output::vector;
    const auto made = demodulator::make(given);
    const std::vector mode = { demodulator_mode(draw.between(0, 4)) };
    qa::random_block drawn{ made };
    // Only FM can have a tone.
    drawn.setters = {
        [=](bool other) {
            made->set_ctcss(given.ctcss);
            made->set_mode(other ? mode : given.mode);
        },
        [=](bool other) {
            made->set_squelch_db(other ? channel_numbers{ -3.0 } : given.squelch_db);
        },
        [=](bool other) {
            if (other) {
                made->set_mode({ demodulator_mode::nfm });
            }
            made->set_ctcss(other ? channel_numbers{ 100.0 } : given.ctcss);
        },
    };
    return drawn;
}

const qa::random_kind kind("demodulator", random_block);

} // namespace
} // namespace gr::gpudsp::demod
