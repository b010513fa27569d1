# SPDX-License-Identifier: GPL-3.0-or-later
"""What the analyzer does with a recording that has ended, or that it has played."""

from contextlib import closing
from dataclasses import replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp import survey
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Mask, Trigger
from gnuradio.gpudsp.analyzer.played import Played
from gnuradio.gpudsp.sources import open_source

from tests import support as qa
from tests.support.feeds import FeedCase, frames_until, next_frame, tone, wait_for_status

AS_SCAN = Settings(nfft=1024, window="hann", flagger=True, signals=True)


def busy_band(length):
    """A carrier at -250 kHz of 1 MS/s, and five bursts at 100 kHz: 10% of the time."""
    samples = 0.01 * qa.noise(length) + tone(length, -0.25, 0.03)
    for start in length // 10 + length // 6 * np.arange(5):
        samples[start : start + length // 50] += tone(length // 50, 0.1, 0.1)
    return samples.astype(np.complex64)


@qa.on_every_device
class Ended(FeedCase):
    def whole(self, feed):
        wait_for_status(feed, lambda status: status.ended)
        return feed.take()

    def test_a_change_of_settings_is_computed_again(self):
        # A minute, of which the last moment is played.
        path = self.write("x_5M_16k.cf32", tone(959_000, -0.25, 0.5), tone(1000, 0.25))
        feed = self.open(path, loop=False)
        feed.control("position", 59.9)
        wait_for_status(feed, lambda status: status.ended)
        feed.take()
        feed.configure(Settings(nfft=64, window="hann"))
        frames = frames_until(feed, lambda frame: frame.maximum[48] > 0.9)
        wait_for_status(feed, lambda status: status.ended)
        frames += filter(None, [feed.take()])
        self.assertEqual(sum(f.segments for f in frames), 960_000 // 32 - 1)
        self.assertAlmostEqual(frames[0].maximum[16], 0.25, 2)

        feed.control("loop", 1)
        next_frame(feed)
        self.assertLess(feed.status().position, 30)  # at its own pace again

    def test_computing_again_does_not_fire_again(self):
        feed = self.open(self.write("x_5M_1000k.cf32", busy_band(200_000)), loop=False)
        self.whole(feed)
        mask = Mask(np.array([5.05e6, 5.15e6]), np.full(2, -23.0))
        feed.order(Trigger(mask, armed=True, repeats=True, hold_off=0, saves=False))
        wait_for_status(feed, lambda status: status.capturing.armed)
        feed.configure(Settings(nfft=256))
        next_frame(feed)
        self.whole(feed)
        self.assertEqual(feed.status().capturing.firings, 0)
        feed.control("position", 0)
        wait_for_status(feed, lambda status: status.capturing.firings == 5)

    def test_a_short_files_occupancy_agrees_with_scan(self):
        for length in (60_000, 900_000):
            with self.subTest(length):
                path = self.write("x_5M_1000k.cf32", busy_band(length))
                frame = self.whole(self.open(path, settings=AS_SCAN, loop=False))
                with closing(open_source(str(path))) as source:
                    asked = survey.Settings(sensitivity=1.0, device=self.device)
                    expected = survey.measure(source, asked).flags.occupancy
                self.assertGreater(expected[256], 0.99)
                self.assertTrue(0.1 <= expected[614] < 0.4)  # whole segments count
                np.testing.assert_allclose(frame.occupancy, expected, atol=0.005)

    def test_signals_are_listed_by_band(self):
        path = self.write("x_5M_1000k.cf32", busy_band(600_000))
        feed = self.open(path, settings=replace(AS_SCAN, flagger=False), loop=False)
        self.whole(feed)
        carrier, bursts = feed.status().signals
        for found, hertz, level, count in (
            (carrier, 4.75e6, 0.03, 1),
            (bursts, 5.1e6, 0.1, 5),
        ):
            self.assertTrue(hertz - 5e3 < found.low < hertz < found.high < hertz + 5e3)
            self.assertAlmostEqual(10 * np.log10(found.power / level**2), 0, delta=1)
            self.assertEqual((found.count, found.ongoing), (count, False))


class PlayedSamples(FeedCase):
    def test_follow_seeks_and_loops(self):
        path = self.write("x_5M_1k.cf32", np.arange(1000).astype(np.complex64))
        with closing(open_source(str(path))) as source:
            end = 700
            played = Played(source, lambda: end)
            source.control("position", 0.9)
            played.note_seek()
            end = 3000
            values = played.read(650, 3000).view(np.complex64)[:, 0]
            self.assertIsNone(played.read(2000, 3001))
        expected = [*range(650, 700), *(np.arange(900, 3200) % 1000)]
        np.testing.assert_array_equal(values, expected)


if __name__ == "__main__":
    gr_unittest.main()
