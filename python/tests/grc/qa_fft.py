# SPDX-License-Identifier: GPL-3.0-or-later
"""fft and fft2d in GNU Radio Companion."""

from typing import ClassVar

import numpy as np
from gnuradio import fft, gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.fft.reference import Transform
from tests.support.grc import BlockTestCase, make, place

COMMON = {"forward": False, "shift": True, "input": "cu8", "device": "cuda:1"}
COMMON |= {"buffer_bytes": 0}


class EitherBlock:
    defaults: Transform
    own: dict  # good values of the parameters that only this block has
    bad: tuple

    def test_defaults_are_the_blocks_own(self):
        items, exact = self.defaults.noise(3)
        (port,) = qa.run(make(place(self.name, device="cpu")), items, dtype=np.complex64)
        self.assert_close(port.items, self.defaults.expect(exact), 2e-6)

    def test_every_parameter_reaches_its_argument(self):
        self.assertEqual(self.arguments(**self.own, **COMMON), self.own | COMMON)

    def test_every_input_type_gives_the_real_ports(self):
        options = place(self.name).params["input"].options
        self.assertCountEqual(options, qa.COMPONENT_TYPES)
        for choice in options:
            with self.subTest(choice):
                block = place(self.name, input=choice, device="cpu", **self.own)
                self.assert_ports_match(block)

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (*self.bad, {"device": "gpu"}, {"buffer_bytes": -1}):
            with self.subTest(**parameters):
                self.assert_marked(parameters)

    def test_blank_ring_size_means_the_default(self):
        self.assertEqual(self.arguments(buffer_bytes=""), self.arguments())


@qa.needs_grc
class Fft(EitherBlock, BlockTestCase):
    name = "fft"
    defaults = Transform((1024,))
    own: ClassVar = {"size": 3, "window": [1, 0.5, 2]}
    bad = ({"size": 0}, {"size": 2**24 + 1}, {"window": [1, 2, 3]})

    def test_window_may_be_blank_empty_or_designed_in_the_dialog(self):
        self.assertIsNone(self.arguments(window="")["window"])
        self.assertEqual(self.arguments(window="[]")["window"], [])
        designed = self.arguments(window="window.blackmanharris(1024)")["window"]
        self.assertEqual(designed, fft.window.blackmanharris(1024))

    def test_size_may_be_rounded_up_in_the_dialog(self):
        block = place(self.name, size="gpudsp.next_fast_size(997)", device="cpu")
        self.assert_ports_match(block)
        self.assertEqual(block.sources[0].vlen, 1000)

    def test_callback_passes_a_variable_to_set_window(self):
        real = gpudsp.fft(2, device="cpu")
        self.assert_callbacks_set(real, {"window": [1.0, 2.0]}, size=2)


@qa.needs_grc
class Fft2d(EitherBlock, BlockTestCase):
    name = "fft2d"
    defaults = Transform((64, 256))
    own: ClassVar = {"rows": 3, "cols": 10}
    bad = ({"rows": 0}, {"cols": 0}, {"rows": 8192, "cols": 4097})


if __name__ == "__main__":
    gr_unittest.main()
