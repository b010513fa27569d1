# SPDX-License-Identifier: GPL-3.0-or-later
"""An analyzer's threads and memory: when they end, and what is told if one fails."""

import gc
import sys
import threading
import time
import weakref
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer import collector, details, listening
from gnuradio.gpudsp.analyzer.capture import jobs, sizing
from gnuradio.gpudsp.analyzer.orders import Listen, Look, Record, Storage
from gnuradio.gpudsp.analyzer.processing import Analyzer
from gnuradio.gpudsp.sources.formats import describe
from gnuradio.gpudsp.sources.recorded import File

from tests import support as qa
from tests.support.examples import ExampleCase
from tests.support.feeds import (
    RATE,
    ROW,
    SMALL,
    AnalyzerCase,
    FeedCase,
    tone,
    wait_for_status,
)

# From Python 3.12 on, no thread can be started at exit.
LEFT_OPEN = """
import atexit, sys, threading, time
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Record, Storage
from gnuradio.gpudsp.analyzer.session import Session
from gnuradio.gpudsp.sources import Mode, open_source
sys.stderr = sys.stdout
atexit.register(lambda: print(len(other.read(0, 5)), threading.active_count()))
source, other = (open_source(sys.argv[1], None, Mode(True, True)) for _ in "ab")
feed = Session(source, Settings(), "cpu", [Storage("."), Record(True)])
while not feed.status().capturing.recording:
    time.sleep(0.01)
atexit.register(setattr, threading.Thread, "start", None)
"""


def wait_for(condition, what):
    qa.wait_until(lambda: time.sleep(0.005) or condition(), what)


class Memory(AnalyzerCase):
    def test_one_that_is_dropped_gives_back_its_threads_and_its_block(self):
        before = set(threading.enumerate())
        made = [Analyzer(RATE, device=self.device) for _ in range(5)]
        blocks = [weakref.ref(each.sink) for each in made]
        del made
        wait_for(lambda: set(threading.enumerate()) <= before, "the threads' end")
        gc.collect()
        self.assertEqual([block() for block in blocks], [None] * 5)

    def test_rows_that_nobody_takes_keep_no_histogram(self):
        alive, frame_of = weakref.WeakSet(), collector.frame_of

        def noted(reading, *others):
            alive.add(reading)
            return frame_of(reading, *others)

        analyzer, feed = self.make(), qa.Feed(8)
        with (
            mock.patch.object(collector, "frame_of", noted),
            self.running(feed, analyzer),
        ):
            for _ in range(30):
                feed.push(tone(2 * ROW, 0.25))
                time.sleep(0.015)
            feed.end()
            wait_for_status(analyzer, lambda status: status.ended)
        self.assertLess(len(alive), 5)
        self.assertEqual(len(analyzer.take().rows), 60)


class Faults(FeedCase):
    def test_a_thread_that_fails_is_a_problem(self):
        path = self.write("x_5M_100k.cf32", tone(10_000, 0.25))
        for name, owner, function, order, is_fatal in (
            ("analyzer", collector, "frame_of", None, True),
            ("session", File, "poll", None, True),
            ("captures", sizing, "resize", Storage(buffer=3), False),
            ("capture writer", jobs.Job, "step", Record(True), False),
            ("details", details, "runs", Look(0, 9000, 1, (0, 1e7)), False),
            ("listener", listening, "_Stream", Listen(5e6), False),
        ):
            with self.subTest(name):
                feed = self.open(path)
                feed.order(Storage(str(self.out)))
                with (
                    self.assertLogs("gnuradio.gpudsp", "ERROR"),
                    mock.patch.object(owner, function, side_effect=KeyError("x")),
                ):
                    if order:
                        feed.order(order)
                    wait_for_status(
                        feed, lambda s, f=is_fatal: s.problem and s.failed == f
                    )
                text = f"the thread {name!r} has failed: KeyError: 'x'"
                self.assertEqual(feed.status().problem, text)
                feed.close()
                self.assertEqual(threading.active_count(), 1)


class OddNumbers(AnalyzerCase):
    def test_a_size_must_be_whole(self):
        analyzer = self.make()
        for name in ("nfft", "averages"):
            analyzer.configure(replace(SMALL, **{name: 1024.0}))
            self.assertRegex(analyzer.status().problem, f"^{name}=.*a whole number")
            self.assertEqual(analyzer.settings(), SMALL)

    def test_a_rate_must_give_an_axis(self):
        analyzer = self.make()
        for rate in (1e-300, 1e300, np.nan):
            with self.assertRaisesRegex(ValueError, "samp_rate"):
                analyzer.set_samp_rate(rate)

    def test_signals_may_be_too_narrow_for_their_centre(self):
        samples = 0.01 * qa.noise(100 * ROW).astype(np.complex64)
        samples += tone(100 * ROW, 0.25, 0.1) + tone(100 * ROW, -0.1, 0.1)
        analyzer = self.make(replace(SMALL, signals=True), 1e-3)
        self.analyze(analyzer, samples, [qa.Tag(0, "rx_freq", 1e15)])
        self.assertEqual([each.low for each in analyzer.status().signals], [1e15])

    def test_a_time_beyond_the_calendar_is_no_date(self):
        before, tags = time.time(), [qa.Tag(0, "rx_time", (2**62, 0.0))]
        frame = self.analyze(self.make(), tone(4 * ROW, 0.25), tags)
        self.assertTrue(before - 1 < frame.time <= time.time())


class Exit(ExampleCase):
    def test_a_session_that_is_left_open_ends_with_no_new_thread(self):
        tone(10_000, 0.25).tofile(self.folder / "x_5M_100k.cf32")
        output = self.execute(sys.executable, "-c", LEFT_OPEN, "x_5M_100k.cf32")
        self.assertEqual(output, "5 1\n")
        (path,) = self.folder.glob("*.sigmf-meta")
        self.assertNotIn("Unfinished", path.read_text())
        self.assertGreater(describe(str(path)).samples, 0)


if __name__ == "__main__":
    gr_unittest.main()
