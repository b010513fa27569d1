# SPDX-License-Identifier: GPL-3.0-or-later
"""What the analyzer does with a recording that has ended, or that it has played."""

import time
from contextlib import closing
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp import survey
from gnuradio.gpudsp.analyzer import listening
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import (
    Listen,
    Look,
    Mask,
    Record,
    SaveBox,
    Storage,
    Trigger,
)
from gnuradio.gpudsp.analyzer.played import Played
from gnuradio.gpudsp.analyzer.remote.checks import check_detail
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

    def test_so_is_one_that_was_undone_while_it_played(self):
        first = Settings(nfft=64)
        feed = self.open(self.write("x_5M_16k.cf32", tone(3200, 0.25)), settings=first)
        for settings in (Settings(nfft=128), first):
            feed.configure(settings)
            last = next_frame(feed, lambda frame, s=settings: frame.settings == s)
        feed.control("loop", 0)
        again = frames_until(feed, lambda f: f.epoch != last.epoch and f.segments)[-1]
        rest = self.whole(feed)
        self.assertEqual(again.segments + (rest.segments if rest else 0), 3200 // 32 - 1)

    def test_computing_again_is_silent(self):
        feed = self.open(self.write("x_5M_1000k.cf32", busy_band(400_000)), loop=False)
        self.whole(feed)
        card = mock.Mock(rate=8000, **{"is_stuck.return_value": False})
        with mock.patch.object(listening, "Speaker", return_value=card):
            feed.order(Listen(5.1e6))
            wait_for_status(feed, lambda _: card.is_stuck.call_count > 2)
            feed.configure(Settings(nfft=256))
            next_frame(feed)
            self.whole(feed)
            time.sleep(0.05)
            self.assertFalse(card.play.called)
            feed.control("loop", 1)
            wait_for_status(feed, lambda _: card.play.called)

    def test_a_recording_that_begins_at_its_end_gets_the_next_run(self):
        samples = busy_band(30_000)
        feed = self.open(self.write("x_5M_1000k.cf32", samples), loop=False)
        feed.order(Storage(str(self.out)))
        for runs in range(1, 11):
            wait_for_status(feed, lambda status: status.ended)
            feed.order(Record(True))
            feed.control("position", 0.01)
            wait_for_status(feed, lambda status, n=runs: len(status.news) == min(n, 8))
            wait_for_status(feed, lambda status: status.capturing.recording is None)
        wait_for_status(feed, lambda status: status.capturing.files == 10)
        for path in self.out.glob("*-data"):
            self.assertRegex(path.name, "^000000.010s_")
            np.testing.assert_array_equal(np.fromfile(path, "c8"), samples[10_000:])

    def test_one_with_no_date_has_only_its_own_seconds(self):
        feed = self.open(self.write("x_5M_1000k.cf32", busy_band(100_000)))
        frame = next_frame(feed, lambda f: f.first_row * f.row_samples > 300_000)
        self.assertIsNone(frame.time)
        feed.order(Storage(str(self.out)))
        feed.order(SaveBox(225_000, 250_000, (5.0e6, 5.2e6)))
        wait_for_status(feed, lambda status: status.capturing.files)
        self.assertRegex(self.results()[0], "^000000.025s_")

    def test_a_viewer_takes_rows_that_were_made_longer(self):
        path = self.write("x_5M_1000k.cf32", busy_band(250_000))
        feed = self.open(path, settings=Settings(nfft=64), loop=False)
        self.whole(feed)
        feed.order(Look(0, 250_000, 1, (4e6, 6e6)))
        answers = []
        wait_for_status(feed, lambda _: answers.append(feed.take_detail()) or answers[-1])
        self.assertEqual(answers[-1].row_samples, 4 * 32)
        check_detail(answers[-1])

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
    def test_follow_a_loop_that_cuts_into_computing_again(self):
        # Only its first second has the upper tone.
        path = self.write("x_5M_100k.cf32", tone(100_000, 0.25), tone(5_900_000, -0.25))
        feed = self.open(path, loop=False)
        feed.order(Storage(buffer=0))
        feed.control("position", 59.99)
        wait_for_status(feed, lambda status: status.ended)
        feed.configure(slow := Settings(nfft=4096, overlap=0.99))
        hurried = next_frame(feed, lambda frame: frame.settings == slow)
        feed.control("loop", 1)
        frame = next_frame(feed, lambda frame: frame.epoch != hurried.epoch)
        start = frame.first_sample
        feed.order(Look(start, start + 4096, 1, (4e6, 6e6)))
        answers = []
        wait_for_status(feed, lambda _: answers.append(feed.take_detail()) or answers[-1])
        self.assertEqual(frame.rows[0].argmax(), 3072)
        self.assertEqual(answers[-1].rows[0].argmax(), 3072 // 2)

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
