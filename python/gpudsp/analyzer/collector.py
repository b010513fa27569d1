# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns the results of the analyzer's block into frames, until it is closed."""

import atexit
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence

from .. import clipping
from ..sources import Source
from .capture import Archive
from .feed import Frame, Status
from .mailbox import Mailbox
from .news import News, Thread
from .overlays import Overlays
from .plans import Planner
from .readings import frame_of
from .stitching import Stitcher

_POLL_S = 0.01
_METER_POLLS = 150  # over which the rate is measured
_CLOSE_S = 5.0


class Collector:
    """Its thread also has the planner follow. `at_end` is called as a stream ends.

    It closes by itself at exit, or once `owner` is dropped, and then calls `closers`.
    None of those functions may refer to the owner.
    """

    def __init__(
        self,
        owner: object,
        planner: Planner,
        archive: Archive,
        source: Source | None,
        news: News,
        at_end: Callable[[], None],
        closers: Sequence[Callable[[], None]],
    ) -> None:
        self.mailbox = Mailbox()
        self.turn = threading.RLock()  # while it is held, nothing is collected
        self._owner, self._at_end, self._closers = weakref.ref(owner), at_end, closers
        self._planner, self._block = planner, planner.block
        self._archive, self._news = archive, news
        self._stitcher = None
        if source and source.tunings:
            self._stitcher = Stitcher(source.tunings, source.span, source.pass_seconds)
        keeps = self._stitcher.keeps if self._stitcher else None
        self._overlays = Overlays(self._block.device(), keeps, archive.is_live)
        self._rate = self._clipped = 0.0
        self._has_ended = False
        self._releasing = threading.Lock()
        self._thread = Thread("analyzer", self._work, news)
        atexit.register(self.close)
        self._thread.start()

    def status(self) -> Status:
        """It has `ended` once the last frame can be taken."""
        error = self._block.error()
        problems = error, self._news.fault, self._planner.problem, self._overlays.problem
        return Status(
            device=self._block.device(),
            samples_per_second=self._rate,
            problem=next(filter(None, problems), ""),
            ended=self._has_ended or self._thread.has_failed,
            clipped=self._clipped,
            failed=bool(error) or self._thread.has_failed,
            signals=self._overlays.signals(),
        )

    def restart(self) -> None:
        """Begin an epoch behind what is in flight, in a sweep too."""
        with self.turn:
            self._block.retune(None, None)
            if self._stitcher:
                self._stitcher.finish()
            self._has_ended = False

    def catch_up(self) -> None:
        """Apply the settings, and collect what has come."""
        with self.turn:
            self._planner.follow()
            self._collect()

    def close(self) -> None:
        """Wait for the thread and for `closers`."""
        self._thread.close(_CLOSE_S)
        self._release()

    def _work(self) -> None:
        counts: deque[tuple[float, int]] = deque(maxlen=_METER_POLLS)
        try:
            while self._thread.rest(_POLL_S) and self._owner() is not None:
                counts.append((time.monotonic(), self._block.items_in()))
                (then, earlier), (now, count) = counts[0], counts[-1]
                self._rate = (count - earlier) / (now - then) if now > then else 0.0
                self.catch_up()
        finally:
            self._release()

    def _release(self) -> None:
        with self._releasing:
            closers, self._closers = self._closers, ()
            for close in closers:
                close()
        atexit.unregister(self.close)

    def _collect(self) -> None:
        is_over = self._block.has_ended() or bool(self._block.error())
        readings = self._block.take_readings()
        for reading in readings:
            settings = self._planner.settings_of(reading.serial)
            frame = frame_of(reading, settings, self._archive)
            self._put(self._overlays.add(frame, reading.first_spectrum, reading.spectra))
        if counts := self._block.take_clip_counts():
            self._clipped = clipping.share_of(counts)
        if is_over and (readings or not self._has_ended):
            self._put(self._overlays.finish())
            if self._stitcher and (last := self._stitcher.finish()):
                self.mailbox.put(last)
            self._at_end()
        self._has_ended = is_over

    def _put(self, frames: list[Frame]) -> None:
        for frame in frames:
            if shown := (self._stitcher.add(frame) if self._stitcher else frame):
                self.mailbox.put(shown)
