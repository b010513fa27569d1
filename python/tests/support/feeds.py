# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of the analyzer's feeds share."""

import time

import numpy as np
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.session import Session
from gnuradio.gpudsp.sources import Mode, open_source

from tests import support as qa
from tests.support.commands import CommandCase

FLAT = Settings(nfft=1024, window="flattop")


def tone(length, turns, level=1.0):
    """`turns` is the frequency over the sample rate."""
    return (level * np.exp(2j * np.pi * turns * np.arange(length))).astype(np.complex64)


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


class FeedCase(CommandCase):
    def open(self, source, options=None, settings=FLAT, **more):
        feed = open_feed(str(source), options, settings, self.device, **more)
        self.addCleanup(feed.close)
        return feed

    def write(self, name, *pieces):
        np.concatenate(pieces).tofile(self.folder / name)
        return self.folder / name
