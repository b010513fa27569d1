# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of the analyzer's feeds share."""

import contextlib
import time

import numpy as np
from gnuradio import gr
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.processing import Analyzer
from gnuradio.gpudsp.analyzer.session import Session
from gnuradio.gpudsp.sources import Mode, open_source

from tests import support as qa
from tests.support.commands import CommandCase

FLAT = Settings(nfft=1024, window="flattop")
# At this rate a row is 10 segments, or 1280 samples, and a histogram is two rows.
SMALL = Settings(nfft=256, window="hann", averages=2)
RATE, ROW = 76_800, 1280


def tone(length, turns, level=1.0):
    """`turns` is the frequency over the sample rate."""
    return (level * np.exp(2j * np.pi * turns * np.arange(length))).astype(np.complex64)


def segment_powers(samples, nfft=256):
    window = np.hanning(nfft + 1)[:-1]
    segments = np.lib.stride_tricks.sliding_window_view(samples, nfft)[:: nfft // 2]
    return np.fft.fftshift(abs(np.fft.fft(segments * window) / window.sum()) ** 2, 1)


def peak_hz(frame):
    return frame.first_hz + frame.maximum.argmax() * frame.bin_hz


def open_feed(source, options=None, settings=FLAT, device="auto", loop=True):
    mode = Mode(realtime=True, loop=loop, follows_changes=True)
    return Session(open_source(source, options, mode), settings, device)


def frames_until(feed, condition):
    """All frames, up to the first that meets the condition."""
    frames = []

    def has_come():
        time.sleep(0.002)
        frame = feed.take()
        frames.extend([frame] if frame else [])
        return frame and condition(frame)

    qa.wait_until(has_come, "a frame")
    return frames


def next_frame(feed, condition=bool):
    return frames_until(feed, condition)[-1]


def wait_for_status(feed, condition):
    qa.wait_until(lambda: time.sleep(0.005) or condition(feed.status()), "a status")


class AnalyzerCase(qa.TestCase):
    def make(self, settings=SMALL, rate=RATE, **options):
        analyzer = Analyzer(rate, 1e6, settings, device=self.device, **options)
        self.addCleanup(analyzer.close)
        return analyzer

    @contextlib.contextmanager
    def running(self, *path):
        top = gr.top_block()
        top.connect(*path)
        top.start()
        try:
            yield top
        finally:
            top.stop()
            top.wait()

    def analyze(self, analyzer, items, tags=()):
        """The one frame of a whole stream."""
        feed = qa.Feed(items[0].nbytes)
        feed.push(items, tags)
        feed.end()
        with self.running(feed, analyzer) as top:
            top.wait()
            wait_for_status(analyzer, lambda status: status.ended)
        self.assertEqual(analyzer.status().problem, "")
        return analyzer.take()


class FeedCase(CommandCase):
    def open(self, source, options=None, settings=FLAT, **more):
        feed = open_feed(str(source), options, settings, self.device, **more)
        self.addCleanup(feed.close)
        return feed

    def write(self, name, *pieces):
        np.concatenate(pieces).tofile(self.folder / name)
        return self.folder / name
