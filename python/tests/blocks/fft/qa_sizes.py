# SPDX-License-Identifier: GPL-3.0-or-later
"""fft against NumPy, size by size.

On a GPU a plain transform is cuFFT's, while a window or a shift brings in our kernels.
"""

from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.fft.reference import Transform, TransformTestCase


@qa.on_every_device
class Sizes(TransformTestCase):
    def check_size(self, size, count):
        plain = Transform((size,), buffer_bytes=0)
        self.check(plain, count)
        for forward in (True, False):
            self.check(plain.but(forward=forward, shift=True, windowed=True), count)

    def test_every_size_to_130(self):
        for size in range(1, 131):
            self.check_size(size, count=21)

    def test_powers_of_two(self):
        for power in range(8, 17):
            self.check_size(2**power, count=5)

    def test_small_factors(self):
        for size in (1000, 2187, 2401, 4800, 15625):
            self.check_size(size, count=7)

    def test_primes(self):
        for size in (1021, 4099, 65537):
            self.check_size(size, count=3)


if __name__ == "__main__":
    gr_unittest.main()
