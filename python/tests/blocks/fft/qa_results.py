# SPDX-License-Identifier: GPL-3.0-or-later
"""What fft and fft2d compute: directions, shifts, input types and invalid samples."""

from itertools import product

import numpy as np
from gnuradio import fft, gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.fft.reference import Transform, TransformTestCase

BOTH = (True, False)

# One for each way through the GPU's engine: a power of two on chip, small factors on
# chip, a pass before cuFFT, and a matrix.
WAYS = (
    Transform((256,), shift=True, windowed=True),
    Transform((105,), shift=True, windowed=True),
    Transform((131,), shift=True, windowed=True),
    Transform((6, 15), shift=True),
)


@qa.on_every_device
class Vectors(TransformTestCase):
    def test_every_combination_of_direction_shift_and_window(self):
        for size, forward, shift, windowed in product((64, 45, 262), BOTH, BOTH, BOTH):
            self.check(Transform((size,), forward, shift, windowed))

    def test_odd_sizes_with_shift_in_both_directions(self):
        for size, forward, kind in product((3, 7, 135, 1021), BOTH, ("cf32", "rf32")):
            self.check(Transform((size,), forward, shift=True, input=kind))

    def test_double_precision(self):
        for size, forward in product((1, 2, 63, 1000, 1021, 4096), BOTH):
            plain = Transform((size,), forward, input="cf64")
            self.check(plain, count=5)
            self.check(plain.but(shift=True, windowed=True), count=5)

    def test_defaults_are_a_plain_forward_transform(self):
        for block, plain in (
            (gpudsp.fft(12, device=self.device), Transform((12,))),
            (gpudsp.fft2d(3, 4, device=self.device), Transform((3, 4))),
        ):
            items, exact = plain.noise(5)
            (port,) = qa.run(block, items, dtype=np.complex64)
            self.assert_close(port.items, plain.expect(exact), plain.tolerance)

    def assert_replaces(self, in_tree, ours):
        """The same positional arguments give the same vectors."""
        with self.subTest(ours):
            window = ours.window.tolist() if ours.windowed else []
            arguments = (ours.points, ours.forward, window, ours.shift)
            items, _ = ours.noise(10)
            rig = qa.Rig(
                gpudsp.fft(*arguments, ours.input, self.device), dtype=ours.dtype
            )
            theirs = in_tree(*arguments)
            rig.top.connect(rig.feed, theirs)
            (wanted,) = rig.capture(theirs, dtype=ours.dtype)
            with rig:
                rig.push(items)
            self.assertEqual(len(wanted), 10)
            self.assert_close(rig.ports[0].items, wanted.items, ours.tolerance)

    def test_equals_fft_vcc(self):
        for size, forward, shift, windowed in product((128, 15), BOTH, BOTH, BOTH):
            ours = Transform((size,), forward, shift, windowed)
            self.assert_replaces(fft.fft_vcc, ours)

    def test_equals_fft_vfc_where_that_is_right(self):
        for size, forward, shift, windowed in product((128, 15), BOTH, BOTH, BOTH):
            if forward or not shift or size % 2 == 0:
                ours = Transform((size,), forward, shift, windowed, "rf32")
                self.assert_replaces(fft.fft_vfc, ours)


@qa.on_every_device
class Matrices(TransformTestCase):
    def test_several_real_matrices_in_one_stream(self):
        for kind in ("rf32", "rf64"):
            self.check(Transform((16, 32), input=kind), count=9)

    def test_square_oblong_and_odd_in_both_directions(self):
        shapes = ((2, 2), (4, 64), (64, 4), (5, 8), (8, 5), (9, 7), (1, 9), (9, 1))
        for shape, forward, shift in product(shapes, BOTH, BOTH):
            self.check(Transform(shape, forward, shift))

    def test_larger_matrices_in_both_precisions(self):
        for shape, kind in product(((256, 256), (100, 243), (131, 37)), ("cf32", "cf64")):
            self.check(Transform(shape, input=kind), count=3)
            self.check(Transform(shape, False, shift=True, input=kind), count=3)

    def test_plane_wave_lands_in_its_row_and_column(self):
        row, column = np.indices((5, 8))
        wave = np.exp(2j * np.pi * (-2 * row / 5 + 3 * column / 8))
        for shift, cell in ((False, (3, 3)), (True, (0, 7))):
            wanted = np.zeros((5, 8))
            wanted[cell] = 40
            items = wave.astype(np.complex64).reshape(1, -1)
            port = self.stream(Transform((5, 8), shift=shift), items)
            self.assert_close(port.items.reshape(5, 8), wanted, 2e-6)


@qa.on_every_device
class BothBlocks(TransformTestCase):
    def test_every_input_type(self):
        for way, kind in product(WAYS, qa.COMPONENT_TYPES):
            self.check(way.but(input=kind))

    def test_every_input_type_with_nothing_but_conversion(self):
        for kind in qa.COMPONENT_TYPES:
            self.check(Transform((131,), forward=False, input=kind))

    def test_round_trip_gives_the_samples_times_their_number(self):
        for way, kind in product(WAYS, ("cf32", "cf64")):
            there = way.but(windowed=False, input=kind)
            with self.subTest(there):
                items, exact = there.noise(50)
                rig = self.rig(there)
                back = there.but(forward=False).block(self.device)
                rig.top.connect(rig.block, back)
                (port,) = rig.capture(back, dtype=there.dtype)
                with rig:
                    rig.push(items, cuts=qa.random_cuts(50, seed=1))
                self.assert_close(port.items, there.points * exact, there.tolerance)

    def test_nan_or_inf_spoils_only_its_own_vector(self):
        spoilt = [0, 17, 18, 39]
        for way in (*WAYS, Transform((32,), shift=True), Transform((32,))):
            with self.subTest(way):
                items, exact = way.noise(40)
                items[spoilt, [0, -1, 5, -2]] = np.nan, np.nan, np.inf, -np.inf
                with self.rig(way) as rig:
                    rig.push(items)
                actual = rig.ports[0].items
                self.assertFalse(np.isfinite(actual[spoilt]).any())
                self.assert_close(
                    np.delete(actual, spoilt, 0),
                    np.delete(way.expect(exact), spoilt, 0),
                    way.tolerance,
                )


if __name__ == "__main__":
    gr_unittest.main()
