# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells from a source's tags when each spectrum was taken, and at which tuning."""

import math
import sys
import threading
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pmt

from ..errors import GpudspError
from ..quantities import show
from ..sources import Samples, Source, VectorSink
from ..sources.formats import times
from .settings import Settings

_MOST_DRIFT_S = 5.0  # of the count of samples from the computer's clock


@dataclass
class Dwell:
    """Samples that follow each other at one tuning, with no loss."""

    sample: int
    spectrum: int
    centre: float | None
    end_sample: int | None = None  # None while it lasts


class Timeline(VectorSink):
    """A branch that counts the samples, and reads their tags.

    With `restarts`, each rx_freq tag begins a dwell, as it does an average in the blocks.
    """

    def __init__(
        self, source: Source, settings: Settings, averages: int, restarts: bool
    ) -> None:
        super().__init__(None, np.uint8, source.sample_type.size)
        self.samples = 0
        self.dwells = deque([Dwell(0, 0, source.centre)])
        self.keep: Callable[[Samples], None] | None = None  # gets the samples
        self.limit = sys.maxsize  # the stream waits before this sample
        self._name, self._rate, self._is_live = (
            source.name,
            source.rate,
            source.is_endless,
        )
        self._has_host_time = source.has_host_time
        self._settings, self._averages, self._restarts = settings, averages, restarts
        self._lock = threading.Lock()
        self._marks: list[tuple[int, float]] = []  # samples, and their seconds since 1970
        self._needs_time = self._follows_clock = False
        if source.start_time and (start := times.parse(source.start_time)):
            self._marks.append((0, sum(start)))

    def fall_back_on_clock(self) -> None:
        """Give samples that state no time that of the computer."""
        self._needs_time = True

    def spectra_in(self, dwell: Dwell) -> int:
        """Those that are complete so far."""
        seen = self.samples  # read first, as a dwell ends before this passes its end
        end = seen if dwell.end_sample is None else dwell.end_sample
        return self._settings.segments_in(end - dwell.sample) // self._averages

    def time_at(self, sample: int) -> float | None:
        """In seconds since 1970, if it is known."""
        with self._lock:
            index = bisect_right(self._marks, (sample, math.inf)) - 1
            if not self._marks:
                return None
            marked, seconds = self._marks[max(index, 0)]
        return seconds + (sample - marked) / self._rate

    def forget_times_before(self, sample: int) -> None:
        """Keep the memory of an endless stream flat."""
        with self._lock:
            del self._marks[: max(bisect_right(self._marks, (sample, math.inf)) - 1, 0)]

    def room(self) -> int | None:
        return max(self.limit - self.samples, 0)

    def consume_vectors(self, samples: Samples) -> None:
        tags = self.get_tags_in_window(0, 0, len(samples))
        for tag in sorted(tags, key=lambda tag: int(tag.offset)):
            self._note(int(tag.offset), pmt.to_python(tag.key), tag.value)
        if self._needs_time:
            self._check_clock(len(samples))
        if self.keep:
            self.keep(samples)
        self.samples += len(samples)

    def _note(self, sample: int, key: str, value: object) -> None:
        if key == "rx_time":
            self._mark(sample, sum(pmt.to_python(value)))
            self._follows_clock = self._has_host_time
        elif key == "rx_freq" and self._restarts:
            last = self.dwells[-1]
            if sample == last.sample:
                last.centre = pmt.to_python(value)
            else:
                last.end_sample = sample
                spectrum = last.spectrum + self.spectra_in(last)
                self.dwells.append(Dwell(sample, spectrum, pmt.to_python(value)))
        elif key == "rx_rate" and self._restarts:
            rate = pmt.to_python(value)
            if not math.isclose(rate, self._rate, rel_tol=1e-6):
                raise GpudspError(
                    f"{self._name} changes from {show(self._rate, 'S/s')} to "
                    f"{show(rate, 'S/s')} after {sample / self._rate:.6g} s"
                )

    def _check_clock(self, count: int) -> None:
        """A pipe may outrun the clock, so it is only ever moved forwards."""
        now = time.time() - (count / self._rate if self._is_live else 0)
        if (counted := self.time_at(self.samples)) is None:
            self._follows_clock = self._is_live
            self._mark(0, now)
        elif self._follows_clock:
            lag = abs(now - counted) if self._has_host_time else now - counted
            if lag > _MOST_DRIFT_S:
                self._mark(self.samples, now)

    def _mark(self, sample: int, seconds: float) -> None:
        with self._lock:
            if self._marks and self._marks[-1][0] == sample:
                self._marks.pop()
            self._marks.append((sample, seconds))
