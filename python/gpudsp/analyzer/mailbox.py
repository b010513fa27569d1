# SPDX-License-Identifier: GPL-3.0-or-later
"""Merges frames until somebody takes them."""

import threading
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .feed import Floats, Frame, Histogram

_MOST_ROWS, _MOST_PIXELS = 4096, 10 * 2**20  # enough for all rows of a short recording


class _Mean:
    """A weighted mean of spectra, in which NaN has no weight."""

    def __init__(self) -> None:
        self.weight = 0
        self._first: Floats | None = None
        self._sums: Any = 0.0
        self._weights: Any = 0.0

    def add(self, values: Floats, weight: int) -> None:
        if not self.weight:
            self._first = values  # most often it stays alone
        else:
            if self._first is not None:
                self._sum(self._first, self.weight)
                self._first = None
            self._sum(values, weight)
        self.weight += weight

    def value(self) -> Floats | None:
        if self._first is not None or not self.weight:
            return self._first
        with np.errstate(invalid="ignore"):
            return np.asarray(self._sums / self._weights, np.float32)

    def _sum(self, values: Floats, weight: int) -> None:
        weights: Any = float(weight)
        if (is_missing := np.isnan(values)).any():
            values, weights = np.where(is_missing, 0, values), ~is_missing * weights
        self._sums += np.multiply(values, weights, dtype=np.float64)
        self._weights += weights


class _Rows:
    """The last few of a run of numbered rows."""

    def __init__(self, most: int) -> None:
        self._rows: deque[NDArray[Any]] = deque(maxlen=most)
        self._end = 0

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def first(self) -> int:
        return self._end - len(self._rows)

    def add(self, first: int, rows: NDArray[Any]) -> None:
        if first != self._end:
            self._rows.clear()
        self._rows.extend(rows)
        self._end = first + len(rows)

    def stacked(self) -> Any:
        return np.array(self._rows) if self._rows else None


class _Merged:
    """Frames of one epoch."""

    def __init__(self, frame: Frame, most_rows: int) -> None:
        self.latest = self._spectra = self._timed = frame
        self._histogram: Histogram | None = None
        self._mask = _Rows(most_rows)
        self._mean, self._occupancy = _Mean(), _Mean()
        self._rows, self._peaks = _Rows(most_rows), _Rows(most_rows)
        self._band_peaks: deque[float] = deque(maxlen=most_rows)
        self._highest = np.nan  # of all band peaks, those dropped too

    def add(self, frame: Frame) -> None:
        if frame.settings.band != self.latest.settings.band:
            self._band_peaks.clear()
            self._highest = np.nan
        self.latest = frame
        self._add_spectra(frame)
        if len(frame.rows):
            self._add_rows(frame)
        if frame.histogram:
            self._histogram = _merged(self._histogram, frame.histogram)
        if frame.mask is not None and len(frame.mask):
            self._mask.add(frame.first_mask_row, frame.mask)
        if frame.occupancy is not None and frame.occupancy_rows:
            self._occupancy.add(frame.occupancy, frame.occupancy_rows)

    def frame(self) -> Frame:
        mean, timed = self._mean.value(), self._timed if self._rows else self.latest
        return replace(
            self.latest,
            segments=self._mean.weight,
            mean=self._spectra.mean if mean is None else mean,
            maximum=self._spectra.maximum,
            minimum=self._spectra.minimum,
            rows=self._rows.stacked() if self._rows else timed.rows,
            first_row=self._rows.first if self._rows else timed.first_row,
            peaks=self._peaks.stacked() if len(self._peaks) == len(self._rows) else None,
            band_peaks=self._band_peaks_of_rows(),
            first_sample=timed.first_sample,
            time=timed.time,
            histogram=self._histogram,
            mask=self._mask.stacked(),
            first_mask_row=self._mask.first,
            occupancy=self._occupancy.value(),
            occupancy_rows=self._occupancy.weight,
        )

    def _add_spectra(self, frame: Frame) -> None:
        if not self._mean.weight:
            self._spectra = frame
        elif frame.segments:
            self._spectra = replace(
                frame,
                maximum=np.fmax(self._spectra.maximum, frame.maximum),
                minimum=np.fmin(self._spectra.minimum, frame.minimum),
            )
        if frame.segments:
            self._mean.add(frame.mean, frame.segments)

    def _add_rows(self, frame: Frame) -> None:
        self._timed = frame
        self._rows.add(frame.first_row, frame.rows)
        peaks = frame.rows[:0] if frame.peaks is None else frame.peaks
        self._peaks.add(frame.first_row + len(frame.rows) - len(peaks), peaks)
        if frame.band_peaks is None:
            self._band_peaks.extend([np.nan] * len(frame.rows))
        else:
            self._band_peaks.extend(frame.band_peaks.tolist())
            self._highest = np.fmax.reduce(frame.band_peaks, initial=self._highest)

    def _band_peaks_of_rows(self) -> Floats | None:
        if np.isnan(self._highest):
            return None
        peaks = np.full(len(self._rows), np.nan, np.float32)
        known = list(self._band_peaks)[-len(peaks) :]
        peaks[len(peaks) - len(known) :] = known
        if not (peaks >= self._highest).any():
            peaks[0] = self._highest  # the oldest row stands for those that were dropped
        return peaks


class Mailbox:
    """Holds a bounded number of rows, however much is put in, and loses no peak.

    A frame of another epoch replaces what waits. What is put in is never changed.
    """

    def __init__(
        self, most_rows: int = _MOST_ROWS, most_pixels: int = _MOST_PIXELS
    ) -> None:
        self._most_rows, self._most_pixels = most_rows, most_pixels
        self._lock = threading.Lock()
        self._waiting: _Merged | None = None

    def put(self, frame: Frame) -> None:
        """Add a frame."""
        with self._lock:
            if not self._waiting or self._waiting.latest.epoch != frame.epoch:
                rows = min(self._most_rows, self._most_pixels // len(frame.mean))
                self._waiting = _Merged(frame, max(rows, 1))
            self._waiting.add(frame)

    def take(self) -> Frame | None:
        """Everything since the last call; None if nothing has come."""
        with self._lock:
            waiting, self._waiting = self._waiting, None
        return waiting.frame() if waiting else None


def _merged(earlier: Histogram | None, later: Histogram) -> Histogram:
    def cells(of: Histogram) -> tuple[object, ...]:
        return of.fractions.shape, of.min_db, of.max_db, of.first_bin, of.last_bin

    if not earlier or cells(earlier) != cells(later):
        return later
    spectra = earlier.spectra + later.spectra
    fractions = earlier.fractions * np.float32(earlier.spectra / spectra)
    fractions += later.fractions * np.float32(later.spectra / spectra)
    return replace(later, fractions=fractions, spectra=spectra)
