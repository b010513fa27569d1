# SPDX-License-Identifier: GPL-3.0-or-later
"""signal_detector in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, defaults, place


@qa.needs_grc
class SignalDetector(BlockTestCase):
    name = "signal_detector"

    def test_defaults_are_the_blocks_own(self):
        own = defaults(gpudsp.signal_detector)
        self.assertEqual(self.arguments(), own | {"channels": 1024})

    def test_every_parameter_reaches_its_argument(self):
        given = {"channels": 100, "sensitivity": 1.5, "first_freq": -5e5, "spacing": 1e4}
        given |= {"period": 9, "restart_tag": "it's", "looks": 4.5, "block": 32}
        given |= {"device": "cuda:1", "buffer_bytes": 0}
        self.assertEqual(self.arguments(**given), given)

    def test_its_outputs_are_optional_messages(self):
        ports = [(port.key, bool(port.optional)) for port in place(self.name).sources]
        self.assertEqual(ports, [("signals", True), ("occupancy", True)])

    def test_bad_values_are_marked_on_the_canvas(self):
        bad = {"channels": 15, "sensitivity": 0, "spacing": 0, "period": -1}
        for name, value in (bad | {"looks": -1, "block": 65, "device": "gpu"}).items():
            with self.subTest(name):
                self.assert_marked({name: value})

    def test_callback_passes_a_variable_to_the_setter(self):
        real = gpudsp.signal_detector(16, device="cpu")
        self.assert_callbacks_set(real, {"sensitivity": 1.5})
        self.assertEqual(real.sensitivity(), 1.5)


if __name__ == "__main__":
    gr_unittest.main()
