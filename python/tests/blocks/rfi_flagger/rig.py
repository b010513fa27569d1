# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of rfi_flagger share: spectra to flag, and flowgraphs that flag them."""

import functools
from collections import namedtuple

import numpy as np
from gnuradio import gpudsp

from tests import support as qa
from tests.blocks.rfi_flagger import reference, scenes

AGREEMENT = 0.9999  # of pixels, between masks that differ only by rounding
CLEAN = 0.001  # the most that is flagged of pure noise

Flagged = namedtuple("Flagged", "spectra mask")


def noise(spectra, channels, seed=0, averages=16):
    """Noise power of mean 1. After 16 averages its deviation is 0.25."""
    rng = np.random.default_rng(seed)
    return rng.standard_gamma(averages, (spectra, channels), np.float32) / averages


@functools.cache
def scene(name, spectra, channels, averages=16):
    """The power of one labelled scene."""
    every = scenes.scenes(3, spectra, channels)
    power = next(one.power for one in every if one[:2] == (name, averages))
    power.flags.writeable = False
    return power


def busy(spectra, channels):
    """Interference of every kind behind a bandpass, in any shape."""
    shape = (max(side, scenes.MIN_SIZE) for side in (spectra, channels))
    return scene("mixed_bandpass", *shape)[:spectra, :channels].copy()


class FlaggerRig(qa.Rig):
    def __init__(self, block, **options):
        super().__init__(block, dtype=np.uint8, **options)

    @property
    def flagged(self):
        spectra, mask = (port.items for port in self.ports)
        assert mask.max(initial=0) <= 1
        return Flagged(spectra.view(np.float32), mask.view(bool))


def flag(power, device, tags=(), cuts=(), **options):
    """Runs a finite stream of spectra through a flagger."""
    with FlaggerRig(gpudsp.rfi_flagger(power.shape[1], device=device, **options)) as rig:
        rig.push(power, tags, cuts)
    return rig.flagged


class FlaggerTestCase(qa.TestCase):
    def block(self, channels, **options):
        return gpudsp.rfi_flagger(channels, device=self.device, **options)

    def flag(self, power, **options):
        flagged = flag(power, self.device, **options)
        self.assertEqual(flagged.mask.shape, power.shape)
        return flagged

    def assert_agree(self, mask, expected):
        self.assertEqual(mask.shape, expected.shape)
        self.assertGreaterEqual(np.mean(mask == expected), AGREEMENT)

    def assert_flagged(self, flagged, *streams, **options):
        """The ports hold what the oracle makes of each stream from a clean state."""
        masks = [reference.flag(power, **options)[0] for power in streams]
        self.assert_agree(flagged.mask, np.concatenate(masks))
        wanted = np.where(flagged.mask, np.nan, np.concatenate(streams))
        np.testing.assert_array_equal(flagged.spectra, wanted)

    def check(self, power, **options):
        flagged = self.flag(power, **options)
        self.assert_flagged(flagged, power, **options)
        return flagged.mask
