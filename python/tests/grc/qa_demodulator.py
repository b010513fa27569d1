# SPDX-License-Identifier: GPL-3.0-or-later
"""demodulator in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, defaults, place


@qa.needs_grc
class Demodulator(BlockTestCase):
    name = "demodulator"

    def test_defaults_are_the_blocks_own(self):
        wanted = defaults(gpudsp.demodulator) | {"channels": 1, "samp_rate": 16000}
        self.assertEqual(self.arguments(), {"audio_rate": None} | wanted)

    def test_every_parameter_reaches_its_argument(self):
        given = {
            "channels": 2,
            "samp_rate": 48e3,
            "mode": ["am", "nfm"],
            "audio_rate": 8e3,
        }
        given |= {"deviation": 5e3, "deemphasis": 0, "squelch_db": 0, "ctcss": [None, 67]}
        given |= {"highpass": 300, "output": "streams", "agc": True, "hang": 1}
        given |= {
            "floor_channels": [1],
            "mute": False,
            "device": "cpu",
            "buffer_bytes": 0,
        }
        self.assertEqual(self.arguments(**given), given)
        self.assert_ports_match(place(self.name, **given))

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"channels": 0},
            {"audio_rate": 7000},
            {"mode": "'cw'"},
            {"ctcss": 1750},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)

    def test_callbacks_pass_variables_to_the_setters(self):
        real = gpudsp.demodulator(1, 16e3, device="cpu")
        self.assert_callbacks_set(real, {"mode": "wfm", "squelch_db": -50, "ctcss": 88.5})


if __name__ == "__main__":
    gr_unittest.main()
