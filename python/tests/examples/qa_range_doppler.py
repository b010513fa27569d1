# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/range_doppler.py finds each of its targets in the right cell."""

import re

import numpy as np
from gnuradio import gr_unittest

from tests.support import needs_matplotlib
from tests.support.examples import ExampleCase

# Range in metres, speed in metres a second, and the echo's level in dB.
TARGETS = np.array([(12, 0, 0), (35, -11, -10), (35, 6.5, -20), (90, 15.2, -35)])

# The radar sweeps 300 MHz around 77 GHz, 128 times, once in 40 µs.
LIGHT = 299_792_458
CELL = np.array([LIGHT / (2 * 300e6), LIGHT / 77e9 / (2 * 128 * 40e-6)])


class RangeDoppler(ExampleCase):
    def test_finds_each_target_in_its_cell_and_nothing_else(self):
        output = self.run_python("range_doppler")
        found = np.array(re.findall(r"(\S+) m +(\S+) m/s +(\S+) dB", output), float)
        np.testing.assert_array_equal(
            np.rint(found[:, :2] / CELL), np.rint(TARGETS[:, :2] / CELL), output
        )
        # A Hann window loses up to 1.42 dB between two cells, on each axis.
        np.testing.assert_allclose(found[:, 2], TARGETS[:, 2] - 1.42, atol=1.5)
        self.assertEqual(list(self.folder.iterdir()), [])

    @needs_matplotlib
    def test_saves_a_picture_on_request(self):
        from matplotlib import image

        self.run_python("range_doppler", "--picture", "map.png")
        self.assertGreater(image.imread(self.folder / "map.png")[..., :3].std(), 0.1)


if __name__ == "__main__":
    gr_unittest.main()
