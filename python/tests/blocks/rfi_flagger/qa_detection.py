# SPDX-License-Identifier: GPL-3.0-or-later
"""What rfi_flagger finds and what it spares, in spectra whose truth is known."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger.rig import CLEAN, FlaggerTestCase, busy, noise

INVALID = (np.nan, np.inf, -np.inf, 0.0, -0.0, -1.0)


@qa.on_every_device
class Detection(FlaggerTestCase):
    def assert_finds(self, mask, truth):
        self.assertTrue(mask[truth].all())
        self.assertLessEqual(mask[~truth].mean(), CLEAN)

    def test_protected_line_survives(self):
        power = noise(600, 256)
        power[:, 100:103] += 3
        power[:, 200] += 3
        power[300] += 3
        power[50, 101] = np.nan
        self.assertTrue(self.flag(power).mask[:, 100:103].all())
        spectra, mask = self.flag(power, protect=[(100, 102)], sir=0.2)
        np.testing.assert_array_equal(spectra[:, 100:103], power[:, 100:103])
        np.testing.assert_array_equal(mask[:, 100:103], np.isnan(power[:, 100:103]))
        self.assertTrue(mask[:, 200].all())
        self.assertTrue(mask[300, :100].all() and mask[300, 103:].all())

    def test_gaps_and_dead_channels_cost_no_neighbours(self):
        gaps = np.zeros((800, 512), bool)
        gaps[100:140] = gaps[230:400] = gaps[:, 7] = gaps[:, 300:340] = True
        gaps[np.random.default_rng(0).random(gaps.shape) < 1e-3] = True
        beside = np.zeros_like(gaps)
        beside[[99, 140, 229, 400]] = beside[:, [6, 8, 299, 340]] = True
        masks = []
        for value in INVALID:
            with self.subTest(value=value):
                power = np.where(gaps, np.float32(value), noise(*gaps.shape))
                masks.append(self.flag(power, sir=0.2).mask)
                self.assert_finds(masks[-1], gaps)
                self.assertLessEqual(masks[-1][beside & ~gaps].mean(), CLEAN)
                # No value of theirs reaches a statistic.
                np.testing.assert_array_equal(masks[-1], masks[0])

    def test_a_faint_lasting_burst_across_the_band_is_not_taken_for_gain(self):
        truth = np.zeros((768, 512), bool)
        truth[330:350] = True
        power = noise(*truth.shape)
        power[truth] *= 1.7
        self.assert_finds(self.flag(power, sir=0).mask, truth)

    def test_a_lone_spectrum_is_judged_by_its_neighbouring_bins(self):
        truth = np.arange(4096)[None] == 1000
        power = noise(1, 4096)
        power[truth] += 10
        self.assert_finds(self.flag(power).mask, truth)

    def test_constant_input_is_not_flagged(self):
        for level in (1e-30, 1.0, 128.0, 1e30):
            with self.subTest(level=level):
                power = np.full((600, 100), level, np.float32)
                spectra, mask = self.flag(power)
                self.assertFalse(mask.any())
                np.testing.assert_array_equal(spectra, power)

    def test_blocks_of_nan_come_out_whole_and_spoil_no_others(self):
        for gap in (slice(0, 256), slice(256, 512), slice(100, 900)):
            with self.subTest(gap=gap):
                power = noise(1200, 256)
                power[:, 77] += 2
                power[gap] = np.nan
                truth = np.isnan(power) | (np.arange(256) == 77)
                self.assert_finds(self.check(power), truth)

    def test_stream_of_nan_has_a_background_of_zero(self):
        power = np.full((300, 64), np.nan, np.float32)
        spectra, mask = self.flag(power, replace="background")
        self.assertTrue(mask.all())
        np.testing.assert_array_equal(spectra, 0)

    def test_gain_step_with_a_restart_tag_is_not_flagged(self):
        for gain in (0.01, 1.5, 100):
            with self.subTest(gain=gain):
                power = noise(1200, 256)
                power[600:] *= gain
                tags = [qa.Tag(600, "rx_gain", gain)]
                flagged = self.flag(power, tags=tags, restart_tag="rx_gain")
                self.assert_flagged(flagged, power[:600], power[600:])
                self.assertLessEqual(flagged.mask.mean(), CLEAN)

    def test_gain_step_without_a_tag_is_followed(self):
        for gain in (0.01, 1.5, 100):
            with self.subTest(gain=gain):
                power = noise(1200, 256)
                power[600:] *= gain
                self.assertLessEqual(self.check(power).mean(), CLEAN)

    def test_background_is_the_level_without_the_interference(self):
        level = np.outer(np.linspace(1, 1.2, 600), np.geomspace(1e-9, 1e-8, 512))
        power = noise(600, 512)
        power[:, 100] += 10
        power[300] += 10
        power[400:450, 200:210] += 10
        spectra, mask = self.flag((power * level).astype("f4"), replace="background")
        self.assertTrue(mask[power > 10].all())
        # Within half of one pixel's noise.
        np.testing.assert_allclose(spectra[power > 10], level[power > 10], rtol=0.125)

    def test_memory_finds_carriers_too_weak_for_one_block(self):
        # A block with its margins has 96 spectra, where 0.4 deviations are 3.9 sigma.
        power, carriers = noise(4096, 256), [30, 100, 101, 222]
        power[:, carriers] += 0.4 * 0.25
        mask = self.flag(power, block=16).mask
        self.assertGreater(mask[2048:, carriers].mean(), 0.95)
        self.assertLessEqual(np.delete(mask, carriers, 1).mean(), CLEAN)

        tags = [qa.Tag(offset, "forget", 0) for offset in range(0, 4096, 96)]
        mask = self.flag(power, tags=tags, block=16, restart_tag="forget").mask
        self.assertLess(mask[2048:, carriers].mean(), 0.2)

    def test_carrier_that_stops_is_released(self):
        power = noise(2048, 256)
        power[:1024, 100] += 10
        mask = self.flag(power).mask[:, 100]
        self.assertTrue(mask[:1024].all())
        self.assertLess(mask[1024 + 256 :].mean(), 0.01)

    def test_block_edges_leave_no_seams(self):
        # Faint bursts, found only by long windows, start at every place in a block.
        block, length, channels = 128, 32, 2048
        power = noise(17 * block, channels)
        starts = np.arange(block, 16 * block, 2 * block)[:, None] + np.arange(512) // 4
        rows = starts[..., None] + np.arange(length)
        columns = 4 * np.random.default_rng(0).permutation(512)[:, None]
        power[rows, columns] += 0.25
        mask = self.flag(power, block=block).mask

        found = mask[rows, columns].mean(-1)
        cut = abs(starts % block + length / 2 - block) <= length / 4
        whole = starts % block + length <= block
        self.assertTrue(0.3 < found[whole].mean() < 0.9)
        self.assertAlmostEqual(found[cut].mean(), found[whole].mean(), delta=0.06)

    def test_false_alarms_are_as_common_at_block_edges_as_inside(self):
        for block in (16, 100, 256):
            with self.subTest(block=block):
                mask = self.flag(noise(4096, 512), block=block, sensitivity=1.4).mask
                rate = mask.mean(1)
                at_edge = (np.arange(4096) + 4) % block < 8
                self.assertGreater(rate.mean(), 0.005)
                ratio = rate[at_edge].mean() / rate[~at_edge].mean()
                self.assertAlmostEqual(ratio, 1, delta=0.1)

    def test_larger_sensitivity_flags_more(self):
        power = busy(600, 300)
        rates = [self.flag(power, sensitivity=s).mask.mean() for s in (0.2, 0.7, 1, 2)]
        self.assertTrue((np.diff(rates) > 0).all(), rates)

    def test_rank_operator_widens_a_burst_by_its_eta(self):
        power = np.ones((256, 256), np.float32)
        power[100:130, 50] = power[200, 100:130] = 100
        np.testing.assert_array_equal(self.flag(power, sir=0).mask, power > 1)
        # 30 flags are three quarters of 40 pixels.
        wanted = np.zeros(power.shape, bool)
        wanted[90:140, 50] = wanted[200, 90:140] = True
        np.testing.assert_array_equal(self.flag(power, sir=0.25).mask, wanted)


if __name__ == "__main__":
    gr_unittest.main()
