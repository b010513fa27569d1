# SPDX-License-Identifier: GPL-3.0-or-later
"""The samples of a stream that can still be read."""

import time
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, Protocol

from ...sources import Samples
from ..buffer import Buffer, Mark


class Recording(Protocol):
    """The file that a stream comes from, counted in the stream's samples."""

    def stretches(self) -> list[tuple[int, int]]:
        """The start and the stop of each run of samples that it has."""

    def read(self, start: int, stop: int) -> Samples | None:
        """As `Archive.read`."""

    def position(self, sample: int) -> int:
        """Which of the file's samples it is."""


class Archive:
    """The buffer, and behind it any recording. Any thread may call it."""

    def __init__(self, buffer: Buffer, recording: Recording | None = None) -> None:
        self.sample_type = buffer.sample_type
        self.is_live = not recording  # so that the computer's clock can date samples
        self._buffer, self._recording = buffer, recording

    def stretches(self) -> list[tuple[int, int]]:
        """The start and the stop of each run of samples that it has, oldest first."""
        recorded = self._recording.stretches() if self._recording else []
        joined: list[tuple[int, int]] = []
        for start, stop in sorted([*self._buffer.stretches(), *recorded]):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(joined[-1][1], stop)
            elif start < stop:
                joined.append((start, stop))
        return joined

    def read(self, start: int, stop: int) -> Samples | None:
        """A copy, as bytes [sample, byte], or None unless all of them are there."""
        hold = self._buffer.hold(start, stop)
        if hold.start() == start < stop <= hold.end():
            return hold.read(start, stop)
        del hold  # the disk may take long
        return self._recording.read(start, stop) if self._recording else None

    def marks(self, start: int, stop: int) -> list[Mark]:
        """The tunings and times of a stretch, with the first moved to its start."""
        return self._buffer.marks(start, stop)

    def time_at(self, sample: int) -> float | None:
        """In seconds since 1970: as stated, or for a live stream by the clock."""
        mark = self._buffer.mark_at(sample)
        if mark.time or not self.is_live:
            return mark.time
        return time.time() - max(self._buffer.end() - sample, 0) / mark.samp_rate

    def position(self, sample: int) -> int:
        """Where a sample lies in the recording, or else in the stream."""
        return self._recording.position(sample) if self._recording else sample


class Run(NamedTuple):
    """Samples that follow each other at one tuning."""

    start: int
    stop: int
    centre: float
    rate: float

    @property
    def length(self) -> int:
        """In samples."""
        return self.stop - self.start


def runs(archive: Archive, start: int = 0, stop: int = 2**63) -> Iterator[Run]:
    """Those that it has of a stretch, oldest first."""
    for first, end in archive.stretches():
        if (first := max(first, start)) < (end := min(end, stop)):
            by_tuning = groupby(archive.marks(first, end), lambda mark: mark[1:3])
            marks = [next(same) for _, same in by_tuning]
            ends = [*(mark.sample for mark in marks[1:]), end]
            for mark, until in zip(marks, ends, strict=True):
                yield Run(mark.sample, until, mark.center_freq, mark.samp_rate)
