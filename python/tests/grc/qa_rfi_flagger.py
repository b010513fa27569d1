# SPDX-License-Identifier: GPL-3.0-or-later
"""rfi_flagger in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, defaults, place


@qa.needs_grc
class RfiFlagger(BlockTestCase):
    name = "rfi_flagger"

    def test_defaults_are_the_blocks_own(self):
        own = defaults(gpudsp.rfi_flagger)
        self.assertEqual(self.arguments(), own | {"channels": 1024, "protect": []})

    def test_every_parameter_reaches_its_argument(self):
        given = {"channels": 100, "block": 50, "sensitivity": 1.5, "sir": 0.0}
        given |= {"replace": "zero", "protect": [(0, 3), (99, 99)], "restart_tag": "it's"}
        given |= {"device": "cuda:1", "buffer_bytes": 0}
        given |= {"threshold": 6.0, "ratio": 1.25, "windows": 5, "passes": 3}
        given |= {"transients": True, "zero_is_data": True}
        self.assertEqual(self.arguments(**given), given)

    def test_blank_entries_mean_the_defaults(self):
        self.assertEqual(self.arguments(protect="", buffer_bytes=""), self.arguments())

    def test_every_listed_choice_gives_the_real_ports(self):
        for choice in place(self.name).params["replace"].options:
            with self.subTest(replace=choice):
                self.assertEqual(self.arguments(replace=choice)["replace"], choice)
                block = place(self.name, channels=77, replace=choice, device="cpu")
                self.assert_ports_match(block)

    def test_mask_and_stats_are_optional(self):
        ports = [(port.key, bool(port.optional)) for port in place(self.name).sources]
        self.assertEqual(ports, [("0", False), ("1", True), ("stats", True)])

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"channels": 15},
            {"channels": 2**20 + 1},
            {"block": 15},
            {"block": 257, "channels": 2**20},
            {"sensitivity": 0},
            {"sir": 1},
            {"replace": "median"},
            {"protect": (5, 9)},
            {"protect": [(9, 5)]},
            {"protect": [(-1, 5)]},
            {"protect": [(0, 5), (1000, 1024)]},
            {"device": "gpu"},
            {"threshold": 0},
            {"ratio": 0.5},
            {"windows": 10},
            {"passes": 0},
            {"buffer_bytes": -1},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)

    def test_callback_passes_a_variable_to_the_setter(self):
        real = gpudsp.rfi_flagger(16, device="cpu")
        self.assert_callbacks_set(real, {"sensitivity": 1.5})
        self.assertEqual(real.sensitivity(), 1.5)


if __name__ == "__main__":
    gr_unittest.main()
