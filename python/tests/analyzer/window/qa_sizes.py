# SPDX-License-Identifier: GPL-3.0-or-later
"""The FFT size changes while the window runs."""

import numpy as np
from gnuradio import blocks, gr_unittest

from tests.support.window import CENTRE, RATE, WindowCase, tone, wait_for


class Sizes(WindowCase):
    device = "auto"

    def step(self, key):
        """Every size must take effect, and read the tone."""
        nfft = self.feed.settings().nfft
        nfft = 2 * nfft if key == "]" else nfft // 2
        self.press(key)
        wait_for(lambda: len(self.model.frame.mean) == nfft, f"a frame of {nfft}")
        self.press("p")
        hz, level, _ = self.reading("M1")
        self.assertAlmostEqual(hz, CENTRE + RATE / 8, delta=RATE / nfft / 2)
        self.assertAlmostEqual(level, -20, delta=0.1)
        self.assertEqual(self.feed.status().problem, "")

    def test_100_changes(self):
        self.analyze(tone(RATE / 8, -20, 8192), nfft=64)
        self.wait_for_segments(1)
        for key in ("]" * 5 + "[" * 5) * 10:
            self.step(key)

    def test_the_largest(self):
        samples = tone(RATE / 8, -20, 8192).astype(np.complex64)
        self.analyze(blocks.vector_source_c(samples, True), nfft=2**19)
        self.wait_for_segments(1)
        self.step("]")
        self.press("]")
        self.assertEqual(self.feed.settings().nfft, 2**20)


if __name__ == "__main__":
    gr_unittest.main()
