# SPDX-License-Identifier: GPL-3.0-or-later
"""persistence in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, defaults, place


@qa.needs_grc
class Persistence(BlockTestCase):
    name = "persistence"

    def test_defaults_are_the_blocks_own(self):
        own = defaults(gpudsp.persistence)
        self.assertEqual(self.arguments(), own | {"channels": 1024})
        self.assertEqual(self.arguments(columns="", buffer_bytes=""), self.arguments())

    def test_every_parameter_reaches_its_argument(self):
        given = {"channels": 100, "levels": 50, "min_db": -90.5, "max_db": 3.0}
        given |= {"spectra": 7, "columns": 20, "restart_tag": "it's"}
        given |= {"device": "cuda:1", "buffer_bytes": 0}
        self.assertEqual(self.arguments(**given), given)

    def test_columns_size_the_output(self):
        self.assert_ports_match(place(self.name, levels=9, columns=77, device="cpu"))

    def test_callbacks(self):
        block = place(self.name, {"low": "-80", "n": "5"}, min_db="low", spectra="n")
        self.assertEqual(
            block.get_callbacks(),
            ["self.placed.set_range(low, 0.0)", "self.placed.set_spectra(n)"],
        )

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"channels": 0},
            {"levels": 65537},
            {"levels": 1024, "channels": 2**20},
            {"min_db": 0},
            {"max_db": 371},
            {"spectra": 0},
            {"columns": 1025},
            {"device": "gpu"},
            {"buffer_bytes": -1},
        ):
            with self.subTest(parameters):
                self.assert_marked(parameters)


if __name__ == "__main__":
    gr_unittest.main()
