# SPDX-License-Identifier: GPL-3.0-or-later
"""channelizer in GNU Radio Companion."""

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.channelizer.reference import Bank, ChannelizerTestCase
from tests.support.grc import BlockTestCase, make, place


@qa.needs_grc
class Channelizer(BlockTestCase, ChannelizerTestCase):
    name = "channelizer"

    def test_defaults_are_the_blocks_own(self):
        bank = Bank(8)
        (items,), exact = bank.noise(1000)
        ports = qa.run(make(place(self.name, device="cpu")), items, dtype=np.complex64)
        self.assert_ports(bank, ports, bank.expect(exact))

    def test_every_parameter_reaches_its_argument(self):
        given = {"channels": 10, "decimation": 4, "taps": [1, 2j], "channel_map": [3, -1]}
        given |= {"output": "streams", "batch": 2, "input": "cu8", "device": "cuda:1"}
        given |= {"buffer_bytes": 0}
        self.assertEqual(self.arguments(**given), given)

    def test_blank_entries_mean_the_defaults(self):
        blank = dict.fromkeys(("decimation", "taps", "channel_map", "buffer_bytes"), "")
        self.assertEqual(self.arguments(**blank), self.arguments())

    def test_taps_can_be_designed_in_the_dialog(self):
        for text, length in (
            ("gpudsp.channelizer_taps(8, 5)", 40),
            ("firdes.root_raised_cosine(1, 8, 1, 0.35, 33)", 33),
        ):
            with self.subTest(text):
                block = place(self.name, taps=text, device="cpu")
                self.assert_ports_match(block)
                self.assertEqual(len(make(block).taps()), length)

    def test_ports_follow_the_channel_map_and_the_batch(self):
        for parameters, lengths in (
            ({"output": "streams", "channel_map": [1, 3]}, [1, 1]),
            ({"output": "streams"}, [1] * 8),
            ({"output": "streams", "channel_map": "range(3)", "batch": 2}, [1] * 6),
            ({"channel_map": [1, 3]}, [2]),
            ({"channel_map": (1, -8, 1), "batch": 2}, [3, 3]),
            ({"channels": 5}, [5]),
        ):
            with self.subTest(**parameters):
                block = place(self.name, device="cpu", **parameters)
                self.assert_ports_match(block)
                self.assertEqual([port.vlen for port in block.sources], lengths)

    def test_every_input_type_gives_the_real_ports(self):
        self.assertCountEqual(
            place(self.name).params["input"].options, qa.COMPONENT_TYPES
        )
        for choice in qa.COMPONENT_TYPES:
            with self.subTest(choice):
                self.assert_ports_match(place(self.name, input=choice, device="cpu"))

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"channels": 1},
            {"channels": 65537},
            {"decimation": 0},
            {"decimation": 9},
            {"taps": []},
            {"channel_map": []},
            {"channel_map": [8]},
            {"channel_map": [0, -9]},
            {"batch": 0},
            {"device": "gpu"},
            {"buffer_bytes": -1},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)

    def test_callbacks_pass_variables_to_the_setters(self):
        real = gpudsp.channelizer(8, channel_map=[0, 1], device="cpu")
        self.assert_callbacks_set(real, {"taps": [1.0, 2.0], "channel_map": [5, -1]})
        self.assertEqual((list(real.taps()), list(real.channel_map())), ([1, 2], [5, 7]))


if __name__ == "__main__":
    gr_unittest.main()
