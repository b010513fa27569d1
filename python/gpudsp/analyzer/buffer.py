# SPDX-License-Identifier: GPL-3.0-or-later
"""A stream's latest samples, their tunings and times, and the trigger."""

import threading
from bisect import bisect_right
from typing import Any, NamedTuple, Protocol

from ..sources import Samples
from ..sources.formats import SampleType
from .orders import Trigger

_MOST_MARKS = 1 << 16
_EARLIEST_DATE = 1e8  # a radio's own clock often counts from when it was switched on
LATEST_DATE = 2.534e11  # late in the year 9999


class Mark(NamedTuple):
    """Begins a run of samples that follow each other at one tuning."""

    sample: int
    center_freq: float
    samp_rate: float
    time: float | None  # in seconds since 1970, if the stream states it


class Hold(Protocol):
    """Keeps samples in the buffer for as long as it lives, those to come too.

    The buffer never grows for it. When all of it is held, new samples are not stored.
    """

    def start(self) -> int:
        """The first that it keeps: later than was asked, if those were gone."""

    def stop(self) -> int:
        """As was asked."""

    def end(self) -> int:
        """The samples from `start` to here can be read."""

    def is_cut(self) -> bool:
        """Whether `end` will never reach `stop`, because the buffer was full."""

    def read(self, start: int, stop: int) -> Samples:
        """A copy, as bytes [sample, byte]. Raises IndexError for any that it lacks."""

    def release_before(self, sample: int) -> None:
        """Move `start` on, to `end` at most."""


class Excursion(NamedTuple):
    """Consecutive segments that were over the mask."""

    start: int  # their samples
    stop: int
    low: float  # Hz
    high: float
    excess_db: float  # the most
    is_over: bool


class Firing(NamedTuple):
    """The trigger's condition was met by the segment that begins at `sample`."""

    sample: int
    hold: Hold  # from `Trigger.before` it to `Trigger.after` that segment's end
    source: Any

    def excursion(self) -> Excursion:
        """As far as it has come by now."""
        return Excursion(*self.source.excursion())


class Buffer:
    """Any thread may call it. It is empty, and takes no memory, until `resize`."""

    def __init__(self, block: Any, sample_type: SampleType, first: Mark) -> None:
        self.sample_type = sample_type
        self._block = block
        self._lock = threading.Lock()
        self._marks = [first]

    def resize(self, samples: int) -> None:
        """Keep at least so many, or none. It may take seconds, and raise RuntimeError."""
        self._block.resize_buffer(samples)

    def size_in_bytes(self) -> int:
        """The memory that it takes."""
        return int(self._block.buffer_bytes())

    def end(self) -> int:
        """The sample after the newest."""
        return int(self._block.arrived())

    def stretches(self) -> list[tuple[int, int]]:
        """The start and the stop of each run of samples that it has, oldest first."""
        return list(self._block.stretches())

    def hold(self, start: int, stop: int = 2**63) -> Hold:
        """Of those that are there or are to come; across a gap, of the latest run."""
        hold: Hold = self._block.hold(max(start, 0), max(stop, 0))
        return hold

    def arm(self, trigger: Trigger) -> None:
        """Watch for it from the next samples on, or for nothing if it is not `armed`."""
        if trigger.armed and (mask := trigger.mask):
            self._block.arm(
                mask.hertz,
                mask.levels,
                mask.density,
                trigger.condition == "leave",
                trigger.repeats,
                trigger.hold_off,
                trigger.before,
                trigger.after,
            )
        else:
            self._block.disarm()

    def firings(self) -> int:
        """How often the trigger has fired, which may be more often than is taken."""
        return int(self._block.firings())

    def take_firings(self) -> list[Firing]:
        """Those since the last call; the latest 64 at most."""
        return [Firing(f.sample, f.take_hold(), f) for f in self._block.take_firings()]

    def marks(self, start: int, stop: int) -> list[Mark]:
        """Those of a stretch, with the first moved to its start."""
        with self._lock:
            self._take_marks()
            first, end = (
                bisect_right(self._marks, sample, key=lambda mark: mark.sample)
                for sample in (start, stop - 1)
            )
            mark, later = self._marks[max(first - 1, 0)], self._marks[max(first, 1) : end]
        seconds = mark.time and mark.time + (start - mark.sample) / mark.samp_rate
        return [mark._replace(sample=start, time=seconds), *later]

    def mark_at(self, sample: int) -> Mark:
        """The tuning of a sample, and its time if that is stated."""
        return self.marks(sample, sample)[0]

    def _take_marks(self) -> None:
        for sample, centre, rate, seconds in self._block.take_marks():
            if self._marks[-1].sample == sample:
                self._marks.pop()
            is_date = _EARLIEST_DATE < seconds < LATEST_DATE
            self._marks.append(Mark(sample, centre, rate, seconds if is_date else None))
        del self._marks[:-_MOST_MARKS]
