# SPDX-License-Identifier: GPL-3.0-or-later
"""rfi_flagger at its largest channel count."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger.rig import CLEAN, FlaggerTestCase, noise


@qa.on_every_device
class Largest(FlaggerTestCase):
    def test_2_to_the_20_channels(self):
        power = noise(32, 2**20)  # one block in mid-stream, and one at the end
        truth = np.zeros(power.shape, bool)
        truth[:, [3, 2**19, 2**20 - 3]] = truth[20] = truth[5:8, -1000:-900] = True
        power[truth] += 5
        spectra, mask = self.flag(power, block=16)
        self.assertTrue(mask[truth].all())
        self.assertLessEqual(mask[~truth].mean(), CLEAN)
        self.assertTrue(np.array_equal(np.isnan(spectra), mask))
        self.assertTrue(np.array_equal(spectra[~mask], power[~mask]))


if __name__ == "__main__":
    gr_unittest.main()
