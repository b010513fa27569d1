# SPDX-License-Identifier: GPL-3.0-or-later
"""The samples of a stream that can still be read."""

from typing import Protocol

from ...sources import Samples
from ..buffer import Buffer, Mark


class Recording(Protocol):
    """The file that a stream comes from, counted in the stream's samples."""

    def stretches(self) -> list[tuple[int, int]]:
        """The start and the stop of each run of samples that it has."""

    def read(self, start: int, stop: int) -> Samples | None:
        """As `Archive.read`."""


class Archive:
    """The buffer, and behind it any recording. Any thread may call it."""

    def __init__(self, buffer: Buffer, recording: Recording | None = None) -> None:
        self.sample_type = buffer.sample_type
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
