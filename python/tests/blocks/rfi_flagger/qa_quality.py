# SPDX-License-Identifier: GPL-3.0-or-later
"""rfi_flagger's scores with its defaults, on a seed that they were not tuned on."""

import functools

import numpy as np
from gnuradio import blocks, gpudsp, gr, gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger import telescope_scenes
from tests.blocks.rfi_flagger.rig import CLEAN, FlaggerTestCase
from tests.blocks.rfi_flagger.scenes import scenes, score

SEED = 3

# F1 by scene and averages, of AOFlagger 3.1.0 (Debian 12) with generic-default.lua. Each
# scene of this seed, 1024 by 1024, went to its C++ API as one image of amplitudes.
AOFLAGGER = {
    "lines": {1: 0.9666, 16: 0.9737},
    "broadband": {1: 0.9003, 16: 0.9582},
    "fading": {1: 0.8404, 16: 0.8414},
    "chirps": {1: 0.6668, 16: 0.6938},
    "blips": {1: 0.7759, 16: 0.8116},
    "heavy": {1: 0.6215, 16: 0.5855},
    "mixed_bandpass": {1: 0.8582, 16: 0.8339},
    "dropouts": {1: 0.5650, 16: 0.9256},
}


@functools.cache
def labelled():
    return list(scenes(SEED))


@qa.on_every_device
class Quality(FlaggerTestCase):
    def test_scenes_with_interference(self):
        scores = []
        for name, averages, power, truth in labelled():
            if truth.any():
                scores.append(score(self.flag(power).mask, truth).f1)
                with self.subTest(scene=name, averages=averages):
                    self.assertGreaterEqual(scores[-1], AOFLAGGER[name][averages] - 0.03)
        self.assertEqual(len(scores), 16)
        self.assertGreaterEqual(np.mean(scores), 0.95)

    def test_clean_scenes(self):
        clean = [scene for scene in labelled() if not scene.truth.any()]
        self.assertEqual(len(clean), 4)
        for name, averages, power, _ in clean:
            with self.subTest(scene=name, averages=averages):
                self.assertLessEqual(self.flag(power).mask.mean(), CLEAN)

    def test_deep_integrations(self):
        scores = []
        for name, averages, power, truth in telescope_scenes.scenes(SEED):
            found = score(self.flag(power).mask, truth)
            with self.subTest(scene=name, averages=averages):
                if truth.any():
                    scores.append(found.f1)
                    self.assertGreaterEqual(found.f1, 0.7)
                else:
                    self.assertLessEqual(found.false_positive, CLEAN)
        self.assertEqual(len(scores), 32)
        self.assertGreaterEqual(np.mean(scores), 0.90)

    def test_noise_through_welch_psd(self):
        for channels, noverlap, averages, spectra in (
            (1024, 512, 1, 1024),
            (1024, 768, 1, 1024),
            (1024, 512, 4, 1024),
            (1024, 768, 4, 1024),
            (256, 128, 256, 400),
        ):
            with self.subTest(noverlap=noverlap, averages=averages):
                length = spectra * averages * (channels - noverlap) + noverlap
                rng = np.random.default_rng(SEED)
                feed, mask = qa.Feed(8), qa.Capture(channels, np.uint8)
                feed.push(rng.standard_normal((length, 2), np.float32))
                feed.end()
                psd = gpudsp.welch_psd(
                    channels, noverlap, averages=averages, device=self.device
                )
                top, flagger = gr.top_block(), self.block(channels)
                top.connect(feed, psd, flagger, blocks.null_sink(4 * channels))
                top.connect((flagger, 1), mask)
                top.run()
                self.assertEqual(len(mask), spectra)
                self.assertLessEqual(mask.items.mean(), 0.002)


if __name__ == "__main__":
    gr_unittest.main()
