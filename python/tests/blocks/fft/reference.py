# SPDX-License-Identifier: GPL-3.0-or-later
"""The float64 reference that the FFT blocks' tests share."""

import math
from dataclasses import dataclass, replace

import numpy as np
from gnuradio import gpudsp

from tests import support as qa


def random_window(size, seed=1):
    """It has no symmetry, so it shows being reversed or applied after a shift."""
    return np.random.default_rng(seed).uniform(0.2, 1.5, size)


@dataclass(frozen=True)
class Transform:
    """The arguments of an fft, whose shape is (size,), or of an fft2d."""

    shape: tuple
    forward: bool = True
    shift: bool = False
    windowed: bool = False
    input: str = "cf32"
    buffer_bytes: int | None = None

    but = replace

    @property
    def points(self):
        return math.prod(self.shape)

    @property
    def window(self):
        return random_window(self.points) if self.windowed else None

    @property
    def dtype(self):
        return np.complex128 if self.input.endswith("64") else np.complex64

    @property
    def tolerance(self):
        if self.dtype == np.complex128:
            return 1e-12
        return qa.single_precision_tolerance(self.points)

    def block(self, device):
        names = ("forward", "shift", "input", "buffer_bytes")
        arguments = {name: getattr(self, name) for name in names} | {"device": device}
        if len(self.shape) == 2:
            return gpudsp.fft2d(*self.shape, **arguments)
        return gpudsp.fft(*self.shape, window=self.window, **arguments)

    def noise(self, count):
        """Returns `count` stream items, and the samples that they stand for."""
        items, exact = qa.encode(qa.noise(count * self.points), self.input)
        return items.reshape(count, -1), exact.reshape(count, -1)

    def expect(self, exact):
        axes = range(-len(self.shape), 0)
        x = (exact * self.window if self.windowed else exact).reshape(-1, *self.shape)
        if self.forward:
            y = np.fft.fftn(x, axes=axes)
            y = np.fft.fftshift(y, axes) if self.shift else y
        else:
            x = np.fft.ifftshift(x, axes) if self.shift else x
            y = self.points * np.fft.ifftn(x, axes=axes)
        return y.reshape(exact.shape)


class TransformTestCase(qa.TestCase):
    def rig(self, transform, **options):
        return qa.Rig(transform.block(self.device), dtype=transform.dtype, **options)

    def stream(self, transform, items, tags=()):
        """Runs items through a block in random pieces, and returns its port."""
        block = transform.block(self.device)
        return qa.run(block, items, tags, dtype=transform.dtype)[0]

    def check(self, transform, count=20):
        """Holds `count` vectors of noise to NumPy."""
        with self.subTest(transform):
            items, exact = transform.noise(count)
            actual = self.stream(transform, items).items
            self.assert_close(actual, transform.expect(exact), transform.tolerance)
