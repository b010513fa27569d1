# SPDX-License-Identifier: GPL-3.0-or-later
"""recording_source in GNU Radio Companion."""

import inspect
from types import SimpleNamespace

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, make, place
from tests.support.recordings import RAMP, FileCase, drain


@qa.needs_grc
class RecordingSource(BlockTestCase, FileCase):
    name = "recording_source"

    def test_defaults_are_the_blocks_own(self):
        parameters = inspect.signature(gpudsp.recording_source).parameters
        own = {name: parameter.default for name, parameter in parameters.items()}
        own |= {"path": "x.cf32", "expect": "cf32"}
        self.assertEqual(self.arguments(path="x.cf32"), own)
        blank = dict.fromkeys(
            ["rate", "freq", "channel", "capture_index", "buffer_bytes"], ""
        )
        self.assertEqual(self.arguments(path="x.cf32", **blank), own)

    def test_every_parameter_reaches_its_argument(self):
        given = {"path": "/a b/it's.bin", "realtime": True, "iq": True}
        given |= {"format": "ri16_be", "rate": 2.4e6, "freq": 0, "channel": 0}
        given |= {"buffer_bytes": 0, "expect": "ci8"}
        passed = self.arguments(repeat=True, capture_index=0, **given)
        self.assertEqual(passed, given | {"loop": True, "capture": 0, "output": None})

    def test_conversion_gives_the_chosen_type(self):
        block = place(self.name, path=str(self.write("x_1k.cs16")), convert=True)
        self.assert_ports_match(block)
        self.assertEqual(
            drain(make(block)).items.tobytes(), (RAMP / 32768).astype("<f4").tobytes()
        )
        self.assert_marked({"convert": True, "expect": "ci8"})

    def test_every_listed_type_gives_the_real_port(self):
        types = list(place(self.name).params["expect"].options)
        self.assertCountEqual(types, qa.COMPONENT_TYPES)
        for name in types:
            block = place(self.name, path=str(self.pair(datatype=name)), expect=name)
            self.assert_ports_match(block)
            self.assertEqual(drain(make(block)).items.tobytes(), RAMP.tobytes())
            self.assertEqual(
                block.sources[0].dtype, place("fft", input=name).sinks[0].dtype
            )

    def test_a_file_of_another_type_is_named_so(self):
        # Both have items of 2 bytes, so the runtime would not notice.
        block = place(self.name, path=str(self.write("x_1k.cu8")), expect="ci8")
        with self.assertRaisesRegex(
            ValueError, "x_1k.cu8 gives cu8; set the output type"
        ):
            make(block)

    def test_bad_values_are_marked_on_the_canvas(self):
        for key, value in [
            ("path", ""),
            ("rate", 0),
            ("channel", -1),
            ("capture_index", -1),
            ("buffer_bytes", -1),
        ]:
            with self.subTest(key):
                self.assert_marked({key: value})

    def test_callback_passes_a_variable_to_the_setter(self):
        real = gpudsp.recording_source(self.write("x_1k.cs16"), loop=True)
        block = place(self.name, {"again": "False"}, path="x", repeat="again")
        (callback,) = block.get_callbacks()
        eval(callback, {"again": False, "self": SimpleNamespace(placed=real)})
        self.assertEqual(len(drain(real)), 1000)


if __name__ == "__main__":
    gr_unittest.main()
