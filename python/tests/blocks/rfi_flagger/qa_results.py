# SPDX-License-Identifier: GPL-3.0-or-later
"""rfi_flagger's two ports, against the NumPy oracle and the other engine."""

import functools

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger import reference, telescope_scenes
from tests.blocks.rfi_flagger.rig import AGREEMENT, FlaggerTestCase, busy, flag, scene
from tests.blocks.rfi_flagger.scenes import scenes


@functools.cache
def scenes_with_masks():
    return [(one, reference.flag(one.power)[0]) for one in scenes(3, 600, 300)]


@functools.cache
def telescope_scenes_with_masks():
    every = telescope_scenes.scenes(3, 600, 300)
    return [(one, reference.flag(one.power)[0]) for one in every]


@qa.on_every_device
class Results(FlaggerTestCase):
    def test_every_scene_agrees_with_the_oracle(self):
        for one, expected in scenes_with_masks():
            with self.subTest(scene=one.name, averages=one.n_avg):
                self.assert_agree(self.flag(one.power).mask, expected)

    def test_the_telescope_scenes_agree_with_the_oracle(self):
        # Where a bandpass bends by many sigmas, rounding can decide a whole carrier.
        every = telescope_scenes_with_masks()
        agreed = [np.mean(self.flag(one.power).mask == mask) for one, mask in every]
        self.assertGreaterEqual(np.quantile(agreed, 0.1), AGREEMENT)
        self.assertGreaterEqual(min(agreed), 0.99)

    def test_zero_as_data_agrees_with_the_oracle(self):
        power = np.digitize(busy(600, 300), (0.4, 0.8, 1.2, 2)).astype("f4")
        mask, background = reference.flag(power, zero_is_data=True)
        spectra, found = self.flag(power, zero_is_data=True, replace="background")
        self.assert_agree(found, mask)
        np.testing.assert_allclose(spectra, np.where(found, background, power), atol=0.01)

    def test_any_channel_count_and_block(self):
        for spectra, channels, block in (
            (700, 16, 16),
            (700, 17, 17),
            (500, 33, 63),
            (500, 77, 65),
            (333, 255, 100),
            (100, 4099, 31),
            (5000, 48, 4100),
        ):
            with self.subTest(channels=channels, block=block):
                self.check(busy(spectra, channels), block=block)

    def test_every_setting_agrees_with_the_oracle(self):
        power = busy(400, 300)
        usual = self.check(power)
        for name, values in {
            "sensitivity": (0.01, 0.5, 1.5),
            "sir": (0, 0.4, 0.9),
            "threshold": (3, 6),
            "ratio": (1, 1.5),
            "windows": (1, 4, 9),
            "passes": (1, 3, 8),
            "transients": (True,),
            "protect": ([(0, 0), (40, 120), (100, 130), (299, 299)], [(0, 299)]),
        }.items():
            for value in values:
                with self.subTest(name=name, value=value):
                    self.assertTrue((self.check(power, **{name: value}) != usual).any())

    def test_scale_of_the_input_does_not_matter(self):
        for name in ("mixed_bandpass", "dropouts", "heavy"):
            for averages in (1, 16):
                power = scene(name, 600, 300, averages)
                usual = self.flag(power).mask
                for scale in (1e-18, 1e12):
                    with self.subTest(scene=name, averages=averages, scale=scale):
                        scaled = self.flag(power * np.float32(scale))
                        self.assert_agree(scaled.mask, usual)

    def test_replace_changes_only_flagged_pixels(self):
        power = scene("dropouts", 600, 300)
        mask, background = reference.flag(power)
        for replace, substitute, tolerance in (
            ("nan", np.nan, 0),
            ("zero", 0, 0),
            ("keep", power, 0),
            ("background", background, 1e-3),
        ):
            with self.subTest(replace=replace):
                spectra, found = self.flag(power, replace=replace)
                self.assert_agree(found, mask)
                np.testing.assert_array_equal(spectra[~found], power[~found])
                wanted = np.where(found, substitute, power)
                np.testing.assert_allclose(spectra, wanted, rtol=tolerance)


class EnginesCuda(FlaggerTestCase):
    device = "cuda"

    def test_every_scene_agrees_with_the_cpu(self):
        for one in scenes(4):
            with self.subTest(scene=one.name, averages=one.n_avg):
                self.assert_agree(self.flag(one.power).mask, flag(one.power, "cpu").mask)


if __name__ == "__main__":
    gr_unittest.main()
