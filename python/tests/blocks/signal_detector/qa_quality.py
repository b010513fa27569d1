# SPDX-License-Identifier: GPL-3.0-or-later
"""How much the detector finds, and how little in noise.

Its constants were chosen on the seeds below 100. With `--report`, this prints the figures
of docs/signal_detector.md.
"""

import sys

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.signal_detector import scenes
from tests.support.transmitters import hiss


def found_share(seeds, averages, snr_db=10, **options):
    """Of how many signals, and the events that are none."""
    signals = misses = strays = 0
    for seed in seeds:
        qa.TestCase.note_progress()
        spectra, truths = scenes.band(seed, (0, 0.4, 0.8)[seed % 3], averages, snr_db)
        missed, stray = scenes.score(truths, scenes.detect(spectra, **options))
        signals, misses, strays = (
            signals + len(truths),
            misses + len(missed),
            strays + len(stray),
        )
    return 1 - misses / signals, signals, strays


def false_events(pixels, averages, **options):
    random = np.random.default_rng(100)
    psd = gpudsp.welch_psd(1024, averages=averages, **options)
    slope = np.logspace(0, 0.6, 1024, dtype=np.float32)
    seen = events = 0
    while seen < pixels:
        qa.TestCase.note_progress()
        spectra = psd.process(
            random.standard_normal(1 << 25, np.float32).view(np.complex64)
        )
        seen, events = (
            seen + spectra.size,
            events + len(scenes.detect(spectra * slope, **options)),
        )
    return events


@qa.on_every_device
class Quality(qa.TestCase):
    def setUp(self):
        super().setUp()
        if self.device == "test":
            self.skipTest("it runs the CPU's stages")

    def test_signals_of_10_db_are_found_once(self):
        share, signals, strays = found_share(range(100, 112), 4, device=self.device)
        self.assertGreaterEqual(share, 0.98)
        self.assertLess(strays, signals / 50)

    def test_speech_does_not_break_up_a_transmission(self):
        random, time = np.random.default_rng(101), np.arange(3_000_000) / 1e6
        syllables = np.maximum(np.sin(np.arange(24_000) / 300), 0)
        speech = np.convolve(random.standard_normal(24_000), np.hanning(9) / 4, "same")
        audio = np.interp(time, np.arange(24_000) / 8000, speech * syllables)
        wave = np.exp(2j * np.pi * np.cumsum(2e5 + 3e3 * audio) / 1e6) * (
            abs(time - 1.5) < 1
        )
        psd = gpudsp.welch_psd(1024, averages=16, device=self.device)
        for amplitude in (0.005, 0.05, 0.3):
            samples = np.complex64(amplitude * wave + hiss(len(time), -40))
            (found,) = scenes.detect(psd.process(samples), device=self.device)
            np.testing.assert_allclose((found.start, found.length), (61, 244), 0, 2)

    def test_noise_has_no_events(self):
        self.assertEqual(false_events(2e8, 1, device=self.device), 0)


def report():
    for averages, snr_db in ((1, 10), (2, 10), (4, 10), (8, 10), (16, 10), (4, 20)):
        share, signals, strays = found_share(range(100, 130), averages, snr_db)
        print(
            f"{averages} averages, {snr_db} dB: {share:.2%} of {signals}, {strays} more"
        )
    for averages, pixels in ((1, 1e9), (4, 1e9), (16, 3e8)):
        print(
            f"{averages} averages: {false_events(pixels, averages)} in {pixels:g} pixels"
        )


if __name__ == "__main__":
    report() if "--report" in sys.argv else gr_unittest.main()
