# SPDX-License-Identifier: GPL-3.0-or-later
"""Sums readings over each interval, and logs its spectrum and occupancy."""

import numpy as np
from numpy.typing import NDArray

from ..survey import decibels
from ..survey.panorama import Panorama, Reading
from ..survey.passes import PassCounter
from ..survey.watch import Watch
from . import rtl_power
from .journal import OCCUPANCY, SPECTRA, Journal


def runs_of(is_set: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Where each stretch of True begins, and where it is over."""
    edges = np.flatnonzero(np.diff(is_set, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


class Intervals:
    """An interval holds whole passes over a source's `tunings`, or else one tuning."""

    def __init__(self, watch: Watch, seconds: float, journal: Journal) -> None:
        self._watch, self._journal = watch, journal
        source = watch.analysis.source
        self._rate, self._is_stitched = source.rate, bool(source.tunings)
        # Readings are whole spectra, so they need not add up to it exactly.
        slack = 0 if self._is_stitched else watch.period * watch.step / source.rate / 2
        self._seconds = seconds - slack
        self._passes = PassCounter()
        self._sums = Panorama(watch.coverage(source.centre))
        self._began = 0.0

    def add(self, reading: Reading, began: float) -> None:
        """Take the next, which began so many seconds after 1970."""
        coverage = self._watch.coverage(reading.centre)
        may_end = self._passes.begins_anew(reading.centre) or not self._is_stitched
        is_retuned = coverage is not self._sums.coverage
        if is_retuned or (may_end and not 0 <= began - self._began < self._seconds):
            self.end()
        if is_retuned:
            self._sums = Panorama(coverage)
        if not self._sums.spectra:
            self._began = began
        self._sums.add(reading)
        ended = began + (reading.stop - reading.start) / self._rate
        if not self._is_stitched and ended - self._began >= self._seconds:
            self.end()

    def end(self) -> None:
        """Log what there is."""
        sums, analysis = self._sums, self._watch.analysis
        mean, step = sums.mean, analysis.spacing
        segments = (
            sums.spectra * analysis.averages // max(len(analysis.source.tunings), 1)
        )
        logs = (SPECTRA, decibels(mean), 2), (OCCUPANCY, sums.occupancy, 4)
        for start, stop in runs_of(~np.isnan(mean)):
            low = float(sums.frequencies[start])
            head = rtl_power.Head(self._began, low, low + (stop - start) * step, step)
            for kind, values, digits in logs:
                line = rtl_power.line(head, segments, values[start:stop], digits)
                self._journal.add(kind, self._began, line)
        sums.clear()
