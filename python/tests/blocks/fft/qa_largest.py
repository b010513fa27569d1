# SPDX-License-Identifier: GPL-3.0-or-later
"""The largest vector of fft, and a matrix of as many points."""

from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.fft.reference import Transform, TransformTestCase


@qa.on_every_device
class Largest(TransformTestCase):
    def test_vector_of_2_to_the_24(self):
        self.check(Transform((2**24,), shift=True, windowed=True), count=1)

    def test_matrix_of_4096_by_4096(self):
        self.check(Transform((4096, 4096)), count=1)


if __name__ == "__main__":
    gr_unittest.main()
