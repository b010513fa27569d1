# SPDX-License-Identifier: GPL-3.0-or-later
"""When the mask fires."""

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Mask, Trigger
from scipy import signal

from tests import support as qa
from tests.support.feeds import RATE, SMALL, AnalyzerCase, tone, wait_for_status

CENTRE, HOP = 1e6, 128
TONE_HZ = CENTRE + RATE / 4


def flat(level, low=0.0, high=2e6, density=False):
    return Mask(np.array([low, high], float), np.full(2, float(level)), density)


def bursts(length, *stretches, level=0.1):
    samples = np.zeros(length, np.complex64)
    for start, stop in stretches:
        samples[start:stop] = tone(stop - start, 0.25, level)
    return samples


@qa.on_every_device
class Firing(AnalyzerCase):
    def armed(self, mask, settings=SMALL, **options):
        usual = {"armed": True, "repeats": True, "hold_off": 0.0, "saves": False}
        trigger = Trigger(mask, before=0.0, after=0.0, **usual | options)
        return self.make(settings, orders=[trigger])

    def firings(self, analyzer, samples, tags=()):
        self.analyze(analyzer, samples, tags)
        return analyzer.status().capturing.firings

    def last_firing(self, analyzer):
        wait_for_status(analyzer, lambda status: status.capturing.latest)
        return analyzer.status().capturing.latest

    def caught_of_1000(self, settings, length, seed):
        """The mask is 0.0001 dB under the burst, so only its full level fires it."""
        nfft, random = settings.nfft, np.random.default_rng(seed)
        starts = 5 * nfft * np.arange(1000) + random.integers(0, 2 * nfft, 1000)
        samples = bursts(5000 * nfft, *((s, s + length) for s in starts))
        return self.firings(self.armed(flat(-20.0001), settings), samples)

    def test_the_shortest_signal_is_caught_at_full_level_1000_times_of_1000(self):
        for nfft, overlap, window in (
            (256, 0.5, "hann"),
            (1024, 0.75, "blackmanharris"),
            (100, 0, "boxcar"),
        ):
            with self.subTest(window):
                settings = Settings(nfft, window, overlap, persistence=False)
                shortest = 2 * nfft - int(nfft * overlap) - 1
                self.assertEqual(self.caught_of_1000(settings, shortest, nfft), 1000)

    def test_one_sample_less_is_sometimes_missed(self):
        settings = Settings(64, "boxcar", 0.5, persistence=False)
        self.assertTrue(940 < self.caught_of_1000(settings, 2 * 64 - 32 - 2, 1) < 990)

    def test_enter_and_leave_fire_at_their_segments(self):
        samples = bursts(40 * HOP, (10 * HOP, 20 * HOP))
        for condition, segment in (("enter", 10), ("leave", 19)):
            with self.subTest(condition):
                analyzer = self.armed(flat(-21), condition=condition)
                self.assertEqual(self.firings(analyzer, samples), 1)
                latest = self.last_firing(analyzer)
                self.assertEqual(latest.sample, segment * HOP)
                self.assertEqual(latest.band, (TONE_HZ - 150, TONE_HZ + 150))

    def test_hold_off_and_single(self):
        every = [(n * 10 * HOP, (n * 10 + 3) * HOP) for n in range(12)]
        samples = bursts(130 * HOP, *every)
        for options, count in (
            ({}, 12),
            ({"hold_off": 10 * HOP / RATE}, 12),
            ({"hold_off": 25 * HOP / RATE}, 4),
            ({"repeats": False}, 1),
            ({"armed": False}, 0),
        ):
            with self.subTest(options):
                analyzer = self.armed(flat(-21), **options)
                self.assertEqual(self.firings(analyzer, samples), count)

    def test_the_mask_is_straight_lines_and_ends_at_its_points(self):
        samples = bursts(20 * HOP, (0, 10 * HOP))
        slope = np.array([TONE_HZ - 3000, TONE_HZ + 1000])
        step = np.array([0, TONE_HZ - 10, TONE_HZ - 10, 2e6])
        for mask, count in (
            (Mask(slope, np.array([10, -30.1])), 1),
            (Mask(slope, np.array([10, -29.9])), 0),
            (Mask(step, np.array([0.0, 0, -21, -21])), 1),
            (Mask(step, np.array([-21.0, -21, 0, 0])), 0),
            (flat(-100, high=TONE_HZ - 9000), 1),  # the burst's end splatters
            (flat(-40, high=TONE_HZ - 9000), 0),
            (flat(-100, 5e6, 6e6), 0),
        ):
            with self.subTest(mask):
                self.assertEqual(self.firings(self.armed(mask), samples), count)

    def test_a_mask_of_density_has_the_levels_of_scipy(self):
        samples = qa.noise(100 * HOP).astype(np.complex64)
        *_, psd = signal.spectrogram(
            samples.astype(complex), RATE, "hann", 256, HOP, None, False, False
        )
        for excess, count in ((-0.01, 1), (0.01, 0)):
            mask = flat(10 * np.log10(psd.max()) + excess, density=True)
            self.assertEqual(self.firings(self.armed(mask), samples), count)

    def test_the_mask_keeps_its_frequencies_through_a_retune(self):
        samples, at = tone(40 * HOP, 0.25, 0.1), 20 * HOP + 5
        analyzer = self.armed(flat(-21, 3e6, 4e6))
        self.assertEqual(self.firings(analyzer, samples, [qa.Tag(at, "rx_freq", 3e6)]), 1)
        self.assertEqual(self.last_firing(analyzer).sample, at)

    def test_bad_samples_do_not_fire_it_or_stop_it(self):
        samples = bursts(40 * HOP, (30 * HOP, 34 * HOP))
        samples[5 * HOP + 3] = np.nan
        analyzer = self.armed(flat(-21))
        self.assertEqual(self.firings(analyzer, samples), 1)
        self.assertEqual(self.last_firing(analyzer).sample, 30 * HOP)


if __name__ == "__main__":
    gr_unittest.main()
