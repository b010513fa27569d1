# SPDX-License-Identifier: GPL-3.0-or-later
"""tuner in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, place


@qa.needs_grc
class Tuner(BlockTestCase):
    name = "tuner"

    def test_every_parameter_reaches_its_argument(self):
        given = {"samp_rate": 1e6, "frequencies": [5e6, 5.1e6], "out_rate": 48e3}
        given |= {"bandwidth": [1e4, 2e4], "transition": 3e3, "center_freq": 5.2e6}
        given |= {"output": "streams", "freq_tag": "", "input": "cu8", "device": "cuda:1"}
        given |= {"buffer_bytes": 0}
        self.assertEqual(self.arguments(**given), given)

    def test_blank_entries_mean_the_defaults(self):
        blank = dict.fromkeys(("bandwidth", "transition", "buffer_bytes"), "")
        self.assertEqual(self.arguments(**blank), self.arguments())

    def test_ports_follow_the_frequencies_and_the_input(self):
        for parameters in (
            {"frequencies": "1e3"},
            {"frequencies": "1e3, 2e3", "output": "streams"},
            {"frequencies": "[100 * n for n in range(30)]"},
            *({"input": choice} for choice in qa.COMPONENT_TYPES),
        ):
            with self.subTest(**parameters):
                self.assert_ports_match(place(self.name, device="cpu", **parameters))

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"out_rate": 0},
            {"frequencies": [17e3]},
            {"frequencies": [0, -17e3]},
            {"bandwidth": 16e3},
            {"device": "gpu"},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)

    def test_callbacks_move_the_centre_and_then_the_channels(self):
        real = gpudsp.tuner(32e3, [0, 1], 16e3, device="cpu")
        self.assert_callbacks_set(
            real, {"center_freq": 1e6, "frequencies": [1e6, 1.01e6]}
        )
        self.assertEqual((real.center_freq(), real.frequencies()), (1e6, [1e6, 1.01e6]))


if __name__ == "__main__":
    gr_unittest.main()
