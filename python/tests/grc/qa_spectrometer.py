# SPDX-License-Identifier: GPL-3.0-or-later
"""The spectrometer in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, defaults, place


@qa.needs_grc
class Spectrometer(BlockTestCase):
    name = "spectrometer"

    def test_defaults_are_the_blocks_own(self):
        self.assertEqual(
            self.arguments(samp_rate="1.0"),
            {"nfft": 1024, **defaults(gpudsp.spectrometer)},
        )

    def test_every_parameter_reaches_its_argument(self):
        given = {"nfft": 100, "taps": 8, "averages": 3, "inputs": 5, "samp_rate": 1e6}
        given |= {"window": ("kaiser", 7), "shift": False, "nyquist": False}
        given |= {"products": "cross", "restart_tag": "rx_freq", "input": "ri16"}
        given |= {"device": "cuda:1", "buffer_bytes": 0}
        self.assertEqual(self.arguments(**given), given)

    def test_every_listed_choice_gives_the_real_ports(self):
        listed = place(self.name).params
        for key in ("input", "window", "products"):
            for choice in listed[key].options:
                with self.subTest(key=key, choice=choice):
                    block = place(self.name, device="cpu", inputs=2, **{key: choice})
                    self.assert_ports_match(block)

    def test_ports_follow_the_sizes(self):
        for parameters in (
            {"inputs": 8, "products": "cross", "nfft": 135},
            {"inputs": 3, "nfft": 135, "input": "ri8", "nyquist": False},
            {"nfft": 2, "taps": 2, "window": [1, 2, 2, 1], "input": "rf32"},
        ):
            with self.subTest(**parameters):
                self.assert_ports_match(place(self.name, device="cpu", **parameters))

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"nfft": 0},
            {"taps": 33},
            {"taps": 9, "nfft": 2**24},
            {"averages": 0},
            {"inputs": 9},
            {"inputs": 1, "products": "stokes"},
            {"samp_rate": 0},
            {"window": [1.0] * 1024},
            {"device": "gpu"},
            {"buffer_bytes": -1},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)


if __name__ == "__main__":
    gr_unittest.main()
