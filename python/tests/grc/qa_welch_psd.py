# SPDX-License-Identifier: GPL-3.0-or-later
"""welch_psd in GNU Radio Companion."""

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, make, place


@qa.needs_grc
class WelchPsd(BlockTestCase):
    name = "welch_psd"

    def test_defaults_are_the_blocks_own(self):
        items, _ = qa.encode(qa.noise(20_000))
        (from_grc,) = qa.run(make(place("welch_psd", device="cpu")), items)
        (direct,) = qa.run(gpudsp.welch_psd(samp_rate=32000, device="cpu"), items)
        self.assert_close(from_grc.items, direct.items, 2e-6)

    def test_every_parameter_reaches_its_argument(self):
        numbers = {"nperseg": 100, "noverlap": 0, "nfft": 128, "averages": 3}
        numbers |= {"db": True, "samp_rate": 1e6, "shift": False, "nyquist": False}
        numbers |= {"window": ("kaiser", 7), "buffer_bytes": 0}
        texts = {"scaling": "none", "restart_tag": "rx_freq"}
        texts |= {"input": "ri16", "device": "cuda:1"}
        self.assertEqual(
            self.arguments(**numbers, **texts, detectors="max,min", detrend="'constant'"),
            numbers | texts | {"detectors": ["max", "min"], "detrend": "constant"},
        )

    def test_text_stays_text(self):
        for text in ("rx_freq", "123", "max", "it's", ""):
            with self.subTest(text=text):
                variables = {"rx_freq": "1e6", "density": "2", "auto": "3"}
                arguments = self.arguments(variables, restart_tag=text, detectors="max")
                self.assertEqual(
                    [arguments[key] for key in ("restart_tag", "scaling", "device")],
                    [text, "density", "auto"],
                )
                self.assertEqual(arguments["detectors"], ["max"])

    def test_blank_sizes_mean_the_defaults(self):
        arguments = self.arguments(noverlap="", nfft="", buffer_bytes="")
        self.assertEqual(arguments, self.arguments())

    def test_every_listed_choice_gives_the_real_ports(self):
        listed = place("welch_psd").params
        for key in ("input", "window", "scaling", "detectors", "detrend"):
            for choice in listed[key].options:
                with self.subTest(key=key, choice=choice):
                    block = place("welch_psd", device="cpu", **{key: choice})
                    self.assert_ports_match(block)

    def test_vector_length_follows_the_size_and_the_input(self):
        for parameters, length in (
            ({"nperseg": 100}, 100),
            ({"nperseg": 100, "nfft": 135, "nyquist": False}, 135),
            ({"nperseg": 100, "input": "rf32"}, 51),
            ({"nperseg": 100, "nfft": 135, "input": "ri8", "nyquist": False}, 67),
            ({"nperseg": 3, "window": [0.5, 1, 0.5], "detectors": "min, mean"}, 3),
        ):
            with self.subTest(**parameters):
                block = place("welch_psd", device="cpu", **parameters)
                self.assert_ports_match(block)
                self.assertEqual({port.vlen for port in block.sources}, {length})

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"nperseg": 0},
            {"noverlap": 1024},
            {"nfft": 1023},
            {"nfft": 2**24 + 1},
            {"averages": 0},
            {"averages": 1, "detectors": "mean, kurtosis"},
            {"samp_rate": 0},
            {"window": [1.0] * 3},
            {"scaling": "power"},
            {"detectors": "mean, median"},
            {"detectors": "max, max"},
            {"detectors": ""},
            {"device": "gpu"},
            {"buffer_bytes": -1},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)

    def test_callbacks_pass_variables_to_the_setters(self):
        values = {"averages": 5, "window": "boxcar", "samp_rate": 8.0}
        values |= {"scaling": "spectrum", "db": True}
        real = gpudsp.welch_psd(8, device="cpu")
        self.assert_callbacks_set(real, values, nperseg=8)
        np.testing.assert_allclose(real.rbw(), 1)


if __name__ == "__main__":
    gr_unittest.main()
