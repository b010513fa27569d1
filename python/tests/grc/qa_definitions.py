# SPDX-License-Identifier: GPL-3.0-or-later
"""What holds for every file in grc/, and the source that the examples use."""

import numpy as np
from gnuradio import blocks, gr, gr_unittest
from gnuradio.gpudsp.sources import synthetic
from gnuradio.gpudsp.sources.formats.sample_types import NATIVE

from tests import support as qa
from tests.support.grc import DEFINITIONS, BlockTestCase, make, place
from tests.support.recordings import FileCase


@qa.needs_grc
class EveryBlock(BlockTestCase, FileCase):
    def test_is_in_the_category_and_works_with_its_defaults(self):
        paths = list(DEFINITIONS.glob("*.block.yml"))
        self.assertTrue(paths)
        required = {"recording_source": {"path": str(self.write("x_1k.cf32"))}}
        required["filterbank_sink"] = {"path": str(self.folder / "x.fil")}
        required["packet_source"] = {"address": "udp://127.0.0.1:0", "format": "ci16"}
        for path in paths:
            with self.subTest(path.name):
                name = path.name.removeprefix("gpudsp_").partition(".")[0]
                block = place(name, **required.get(name, {}))
                self.assertEqual(block.category, ["GPU DSP"])
                self.assert_ports_match(block)

    def test_offers_every_sample_type_or_none(self):
        import yaml  # GRC's own dependency

        lists = [
            parameter["options"]
            for path in DEFINITIONS.glob("*.block.yml")
            for parameter in yaml.safe_load(path.read_text())["parameters"]
            if "cu8" in parameter.get("options", ())
        ]
        self.assertEqual({tuple(options) for options in lists}, {NATIVE})


@qa.needs_grc
class SyntheticBand(BlockTestCase):
    name = "synthetic_band"

    def test_gives_the_band_for_its_seconds_and_seed(self):
        source, sink = (
            make(place(self.name, seconds=0.03, seed=7)),
            blocks.vector_sink_c(),
        )
        top = gr.top_block()
        top.connect(source, sink)
        top.run()
        np.testing.assert_array_equal(sink.data(), synthetic.band(72_000, seed=7))

    def test_bad_values_are_marked_on_the_canvas(self):
        self.assert_marked({"seconds": 0})
        self.assert_marked({"seed": -1})


if __name__ == "__main__":
    gr_unittest.main()
