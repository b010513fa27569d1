# SPDX-License-Identifier: GPL-3.0-or-later
"""rfi_flagger on what telescopes give: dips, skirts, drift, few bits and bursts."""

from pathlib import Path

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger.rig import CLEAN, FlaggerTestCase, noise
from tests.blocks.rfi_flagger.telescope_scenes import AVERAGES, dongle, hydrogen


class TelescopeTestCase(FlaggerTestCase):
    def mask(self, power, **options):
        return self.flag(power.astype("f4"), **options).mask


@qa.on_every_device
class Dips(TelescopeTestCase):
    def test_one_low_pixel_is_flagged_alone(self):
        power = noise(64, 16, averages=1000)
        power[20, 8] *= 0.01
        np.testing.assert_array_equal(self.mask(power), power < 0.1)

    def test_a_dip_is_flagged_and_its_channels_are_kept(self):
        for averages, kept, spectra, channels in (
            (16, 0.5, 32, 8),
            (16, 0.1, 100, 24),
            (1000, 0.5, 32, 32),
            (1000, 0.5, 32, 64),
            (10**5, 0.97, 32, 64),
            (10**5, 0.5, 150, 16),
            (10**6, 0.99, 1, 64),
        ):
            with self.subTest(averages=averages, spectra=spectra, channels=channels):
                first = (64 - channels) // 2
                dip = np.zeros((256, 64), bool)
                dip[60 : 60 + spectra, first : first + channels] = True
                mask = self.mask(noise(256, 64, 0, averages) * np.where(dip, kept, 1))
                self.assertGreater(mask[dip].mean(), 0.9)
                self.assertLess(mask[~dip & dip.any(0)].mean(), 0.05)

    def test_a_gain_that_wanders_has_no_dips(self):
        steps = np.random.default_rng(0).normal(0, 0.003, (4096, 1))
        for averages in AVERAGES:
            with self.subTest(averages=averages):
                power = noise(4096, 128, 0, averages) * np.exp(np.cumsum(steps, 0))
                # Its sharpest turns look like faint sparks, but none lasts.
                spectra = self.mask(power).mean(1) > 0.5
                self.assertLess(spectra.mean(), 0.005)
                self.assertLess(np.convolve(spectra, np.ones(8)).max(), 8)

    def test_a_switched_noise_source_is_no_dip(self):
        for spectra in (16, 32, 64, 100):
            with self.subTest(spectra=spectra):
                on = np.arange(1024)[:, None] // spectra % 2
                power = noise(1024, 128, averages=10**4) * (1 + 0.1 * on)
                self.assertLessEqual(self.mask(power).mean(), CLEAN)


@qa.on_every_device
class Bandpasses(TelescopeTestCase):
    def test_a_carrier_is_found_on_any_slope(self):
        carriers = [1, 10, 64, 120, 126]
        for averages, sigmas in ((10**4, 10), (10**6, 100), (10**6, 3)):
            for db in (0, 0.05, -0.05, 0.2):
                with self.subTest(averages=averages, sigmas=sigmas, db=db):
                    power = noise(64, 128, 0, averages) * 10 ** (db * np.arange(128) / 10)
                    power[:, carriers] *= 1 + sigmas / averages**0.5
                    mask = self.mask(power)
                    self.assertTrue(mask[:, carriers].all())
                    self.assertLess(np.delete(mask, carriers, 1).mean(), 0.003)

    def test_carriers_are_found_on_a_filters_skirts(self):
        carriers = np.r_[10:200:20, 830:1024:20]
        bandpass = dongle(np.random.default_rng(0), (256, 1024))
        for averages in AVERAGES:
            with self.subTest(averages=averages):
                power = noise(256, 1024, 0, averages) * bandpass
                power[:, carriers] *= 1 + 5 / averages**0.5
                mask = self.mask(power)
                self.assertTrue(mask[:, carriers].all())
                self.assertLessEqual(np.delete(mask, carriers, 1).mean(), CLEAN)

    def test_the_ends_of_a_filters_skirts_are_kept(self):
        for channels in (256, 512):
            bandpass = dongle(np.random.default_rng(0), (600, channels))
            for averages in AVERAGES:
                with self.subTest(channels=channels, averages=averages):
                    power = noise(600, channels, 0, averages) * bandpass
                    self.assertLessEqual(self.mask(power).mean(), CLEAN)

    def test_many_bursts_are_not_taken_for_drift(self):
        for seed in range(8):
            rng, level = np.random.default_rng(seed), np.zeros((140, 64))
            for row, first in rng.integers((132, 52), size=(25, 2)):
                level[row : row + 8, first : first + 12] += 2 ** rng.uniform(-1, 5)
            with self.subTest(seed=seed):
                mask = self.mask(noise(140, 64, seed, 64) * (1 + level))
                self.assertLess(mask[level == 0].mean(), 0.05)

    def test_a_hydrogen_line_is_kept(self):
        widths = (5, 6, 8, 12, 20, 40)
        lines = sum(hydrogen(800, 60.3 + 130 * n, wide) for n, wide in enumerate(widths))
        for averages in (100, 10**4, 10**6):
            for height in (0.003, 0.03, 0.3, 0.9):
                with self.subTest(averages=averages, height=height):
                    power = noise(256, 800, 0, averages) * (1 + height * lines)
                    self.assertLessEqual(self.mask(power)[:, lines > 0.01].mean(), CLEAN)

    def test_a_line_that_drifts_through_the_beam_is_kept(self):
        line = 0.2 * np.outer(hydrogen(1024, 500, 1000), hydrogen(512, 250, 60))
        power = noise(1024, 512, averages=10**5) * (1 + line)
        self.assertLessEqual(self.mask(power).mean(), CLEAN)

    def test_a_drifting_tilt_is_followed(self):
        tilt = np.outer(np.linspace(0, 1, 600), np.linspace(-1, 1, 128))
        for averages in AVERAGES:
            for size in (0.01, 0.05):
                with self.subTest(averages=averages, size=size):
                    power = noise(600, 128, 0, averages) * (1 + size * tilt)
                    self.assertLessEqual(self.mask(power).mean(), CLEAN)

    def test_background_follows_the_drift(self):
        level = 1 + 0.05 * np.outer(np.linspace(0, 1, 600), np.linspace(-1, 1, 128))
        power = noise(600, 128, averages=10**4) * level
        power[:, [5, 120]] *= 2
        spectra, _ = self.flag(power.astype("f4"), replace="background")
        np.testing.assert_allclose(spectra[:, [5, 120]], level[:, [5, 120]], rtol=0.005)


@qa.on_every_device
class FewBits(TelescopeTestCase):
    def test_rounded_noise_is_clean_at_any_scale(self):
        gaussian = np.random.default_rng(0).standard_normal((600, 128))
        means = (128, 128.3, 128.5, np.linspace(100, 109, 128), np.c_[128:130:600j])
        for deviation in (0.1, 0.25, 0.4, 1):
            for index, mean in enumerate(means):
                with self.subTest(deviation=deviation, mean=index):
                    power = np.rint(mean + deviation * gaussian) * (1, 1 / 256)[index % 2]
                    self.assertLessEqual(self.mask(power).mean(), CLEAN)

    def test_zero_is_a_level_when_asked(self):
        gaussian = np.random.default_rng(0).standard_normal((600, 128))
        gaussian[:, 40] += 2
        for edges in ((0,), (-1, 0, 1), np.arange(-7, 8) / 3):
            with self.subTest(levels=len(edges) + 1):
                power = np.digitize(gaussian, edges)
                self.assertTrue(self.mask(power)[power == 0].all())
                mask = self.mask(power, zero_is_data=True)
                self.assertTrue(mask[:, 40].all())
                self.assertLessEqual(np.delete(mask, 40, 1).mean(), CLEAN)
                self.assert_agree(mask, self.mask(power + 1))

    def test_other_invalid_values_stay_invalid(self):
        power = np.zeros((300, 64))
        power[10, :4] = -1, np.nan, np.inf, -0.0
        mask = self.mask(power, zero_is_data=True)
        np.testing.assert_array_equal(mask, power != 0)


def burst(measure, width):
    """Where a burst of this dispersion measure lies, from 1465 MHz down at 1.27 ms."""
    megahertz = 1465.0 - np.arange(336)
    delay = np.rint(4148.808 * measure * (megahertz**-2 - megahertz[0] ** -2) / 1.27e-3)
    since = np.arange(768)[:, None] - 64 - delay
    return (since >= 0) & (since < width)


@qa.on_every_device
class Transients(TelescopeTestCase):
    def test_a_burst_of_any_strength_is_kept_and_interference_is_not(self):
        truth = np.zeros((768, 336), bool)
        truth[:, 100] = truth[700] = truth[300:400, 200] = True
        for measure, width in ((475, 1), (475, 32), (100, 8), (20, 2)):
            inside = burst(measure, width)
            for ratio in (20, 300, 10**4):
                with self.subTest(measure=measure, width=width, ratio=ratio):
                    power = noise(768, 336, averages=50) + 0.6 * truth
                    power += inside * ratio / (50 * inside.sum()) ** 0.5
                    mask = self.mask(power, transients=True)
                    self.assertLess(mask[inside & ~truth].mean(), 0.03)
                    self.assertGreater(mask[truth].mean(), 0.99)

    def test_the_default_erases_a_bright_one(self):
        inside = burst(475, 1)
        self.assertTrue(self.mask(noise(768, 336, 0, 50) + 2.3 * inside)[inside].all())

    def test_a_dip_is_still_flagged(self):
        power = noise(600, 128, averages=1000)
        power[100:110, 30:40] *= 0.5
        self.assertTrue(self.mask(power, transients=True)[100:110, 30:40].all())


def changes_at_seams(mask, block=256):
    """How much oftener the mask changes at the worst place of a block than it usually
    does."""
    changes = np.count_nonzero(mask[1:] != mask[:-1], axis=1)
    by_place = np.bincount(np.arange(1, len(mask)) % block, changes)
    return by_place[[0, 64]].max() / by_place.mean()


@qa.on_every_device
class Seams(TelescopeTestCase):
    def test_carriers_near_the_limit_start_and_stop_anywhere(self):
        rng = np.random.default_rng(0)
        power = noise(8192, 2048, averages=10**4)
        for channel in range(8, 2048, 16):
            start = rng.integers(7000)
            power[start : start + rng.integers(200, 1200), channel] += 0.004
        mask = self.mask(power)
        self.assertGreater(mask[:, 8::16].mean(), 0.03)
        self.assertLess(changes_at_seams(mask), 2)

    @qa.needs_recordings
    def test_data_from_parkes(self):
        # The recorder levelled them anew every 1024 spectra, which is a true seam.
        power = np.load(Path(qa.RECORDINGS) / "parkes_spectrogram.npy")[100:]
        self.assertLess(changes_at_seams(self.mask(power)), 2)


if __name__ == "__main__":
    gr_unittest.main()
