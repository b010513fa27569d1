# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves a stretch of the stream bit for bit, as its samples come."""

import math
import time
from collections.abc import Sequence

from ...errors import GpudspError
from ...sources.formats.sigmf_writer import Annotation
from ..buffer import Buffer, Firing, Hold, Mark
from ..orders import Span
from .files import SigmfFile
from .jobs import MOST_MARKS, PIECE_BYTES, Destination, Job, Steps

_MASK_LAG_S = 0.25  # the mask is checked a little behind the buffer


class Take:
    """The samples of a recording or a capture, of which some may be still to come."""

    def __init__(self, hold: Hold, sample: int, firing: Firing | None = None) -> None:
        self.hold, self.sample = hold, sample
        self.start, self.stop = hold.start(), hold.stop()
        self._firing = firing
        self._whole_at = math.inf

    def end_at(self, sample: int) -> None:
        """Wait for none from here on."""
        self.stop = min(self.stop, sample)

    def is_complete(self) -> bool:
        """Whether all has come that will, and the mask has been checked that far."""
        if not self.hold.is_cut() and self.hold.end() < self.stop:
            return False
        if not self._firing:
            return True
        self._whole_at = min(self._whole_at, time.monotonic())
        excursion = self._firing.excursion()
        is_known = excursion.is_over or excursion.stop >= self.stop
        return is_known or time.monotonic() > self._whole_at + _MASK_LAG_S

    def band(self) -> Span | None:
        """What was over the mask."""
        excursion = self._firing and self._firing.excursion()
        return (excursion.low, excursion.high) if excursion else None

    def annotations(self, start: int, stop: int) -> Sequence[Annotation]:
        """For a file of these samples: the excursion, or else the moment of the order."""
        first = last = self.sample
        label, more = "capture", {}
        if self._firing:
            first, last, _, _, excess_db, _ = self._firing.excursion()
            label = "trigger"
            more = {
                "trigger_sample": self.sample - start if self.sample >= start else None,
                "excess_db": round(excess_db, 2) if math.isfinite(excess_db) else None,
            }
        if max(last, self.sample) < start or min(first, self.sample) > stop:
            return ()
        first = min(max(first, start), stop - 1)
        count = max(min(last, stop) - first, 1)
        low, high = self.band() or (None, None)
        return [Annotation(first - start, count, low, high, label, more)]


class Copy(Job):
    """SigMF has one rate for a file, so a new rate begins the next."""

    def __init__(
        self, what: str, take: Take, buffer: Buffer, destination: Destination
    ) -> None:
        super().__init__(what, destination)
        self.take, self._buffer = take, buffer
        self.seconds = 0.0  # that are written
        self._first = take.start  # of the present file
        self._steps = self._copy(take)

    def _copy(self, take: Take) -> Steps:
        hold, piece = take.hold, PIECE_BYTES // self._buffer.sample_type.size
        while (start := hold.start()) < take.stop:
            is_cut, stop = hold.is_cut(), min(hold.end(), take.stop, start + piece)
            if start < stop:
                self._write(hold, start, stop)
            elif is_cut and start < take.stop:
                raise GpudspError("the buffer ran full, as when the disk is too slow")
            yield start < stop
        while self._file and not take.is_complete():
            yield False

    def _write(self, hold: Hold, start: int, stop: int) -> None:
        """As many of these as belong in one file."""
        buffer, file = self._buffer, self._file
        if not file:
            first = self._dated(buffer.mark_at(start))
            seconds = self._archive.position(start) / first.samp_rate
            file = self._file = SigmfFile(
                self._folder, buffer.sample_type, first, seconds
            )
            self._first = start
        marks: list[Mark] = []
        for mark in buffer.marks(max(start - 1, self._first), stop)[1:]:
            if mark.samp_rate != file.rate or len(file.marks) + len(marks) >= MOST_MARKS:
                stop = mark.sample
                break
            marks.append(self._dated(mark)._replace(sample=mark.sample - self._first))
        if stop == start:
            self._finish_file()
            return
        samples = hold.read(start, stop)
        hold.release_before(stop)
        file.add(samples, marks)
        self.seconds += len(samples) / file.rate

    def _annotations(self, file: SigmfFile) -> Sequence[Annotation]:
        return self.take.annotations(self._first, self._first + file.samples)


class PlainCopy(Copy):
    """A recording, in which nothing is marked."""

    def _annotations(self, file: SigmfFile) -> Sequence[Annotation]:
        return ()
