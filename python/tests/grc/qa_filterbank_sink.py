# SPDX-License-Identifier: GPL-3.0-or-later
"""filterbank_sink in GNU Radio Companion."""

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, defaults, place
from tests.support.recordings import FileCase


@qa.needs_grc
class FilterbankSink(BlockTestCase, FileCase):
    name = "filterbank_sink"

    def test_defaults_are_the_blocks_own(self):
        axes = {
            "channels": 1024,
            "first_freq": -16e3,
            "spacing": 31.25,
            "interval": 8.192,
        }
        own = defaults(gpudsp.filterbank_sink)
        self.assertEqual(self.arguments(path="x.fil"), own | axes | {"path": "x.fil"})

    def test_every_parameter_reaches_its_argument(self):
        given = {"path": "it's.fil", "channels": 16, "first_freq": 1e9, "spacing": -2.0}
        given |= {"interval": 0.5, "ifs": 4, "bits": 2, "scale": 3.0, "offset": -1.0}
        given |= {"descending": False, "center_freq": None, "start_time": 7}
        given |= {
            "source_name": "Cas A",
            "src_raj": 1.5,
            "src_dej": -2.5,
            "telescope_id": 8,
        }
        self.assertEqual(self.arguments(**given), given)

    def test_it_has_an_input_for_each_if(self):
        path = str(self.folder / "x.fil")
        self.assert_ports_match(place(self.name, path=path, ifs=4, channels=100))

    def test_bad_values_are_marked_on_the_canvas(self):
        bad = {
            "channels": 0,
            "spacing": 0,
            "interval": 0,
            "ifs": 65,
            "bits": 3,
            "scale": 0,
        }
        for name, value in bad.items():
            with self.subTest(name):
                self.assert_marked({name: value, "path": "x.fil"})
        self.assert_marked({"path": ""})


if __name__ == "__main__":
    gr_unittest.main()
