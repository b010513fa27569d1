# SPDX-License-Identifier: GPL-3.0-or-later
"""The waterfall's past, through every change of settings and of tuning."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..feed import Frame
from .band import Band, Span
from .measurements import band_power
from .rows import Clock, Layer, Rows

MOST_BYTES = 256 * 2**20
_MOST_SECONDS = 3600.0  # unless one run of rows is longer
_MOST_RUNS = 2048
_RUN_BYTES, _MOST_RUN_ROWS = 4 * 2**20, 1024
_MOST_COLUMNS, _CLOSE_UP_COLUMNS = 8192, 2048


class _Numbered(NamedTuple):
    """Rows that may yet be flagged."""

    first: int  # counted in the epoch
    rows: Rows


class History:
    """Drops its oldest rows to stay within its limits, but none in `kept`."""

    def __init__(self) -> None:
        self.runs: list[Rows] = []  # oldest first
        self.kept: Span | None = None  # times
        self.span: Span | None = None  # Hz, where new rows keep finer columns
        self.epoch_start = 0.0  # the time of the latest epoch's first row
        self.lead = 0.0  # from that row's first sample to there
        self._epoch: object = None
        self._clock: Clock | None = None
        self._next_row, self._next_time = 0, 0.0
        self._numbered: list[_Numbered] = []
        self._shape: object = None  # of the rows that the last run can take
        self._sizes: dict[Rows, int] = {}

    @property
    def start(self) -> float:
        return self.runs[0].start if self.runs else 0.0

    @property
    def stop(self) -> float:
        return self.runs[-1].stop if self.runs else 0.0

    def add(self, frame: Frame) -> float:
        """Returns the earliest time at which anything has changed."""
        changed = math.inf
        if len(frame.rows):
            changed = self._add_rows(frame)
        if frame.mask is not None and _epoch_of(frame) == self._epoch:
            changed = min(changed, self._flag(frame.first_mask_row, frame.mask))
        return changed

    def within(self, start: float, stop: float) -> list[Rows]:
        return [rows for rows in self.runs if rows.start < stop and rows.stop > start]

    def nearest(self, time: float) -> Rows:
        return min(
            reversed(self.runs), key=lambda rows: max(rows.start - time, time - rows.stop)
        )

    def extent(self, clock: Clock | None) -> Span:
        """The times of the first and the last of the rows with this clock."""
        runs = [rows for rows in self.runs if rows.clock == clock]
        return runs[0].start, runs[-1].stop

    def holding(self, sample: int) -> Rows | None:
        """The newest rows that begin at or before a sample, or the oldest of all."""
        tied = [rows for rows in reversed(self.runs) if rows.clock]
        for rows in tied:
            if rows.clock and rows.start <= rows.clock.time_of(sample):
                return rows
        return tied[-1] if tied else None

    def seconds(self) -> float:
        return sum(rows.stop - rows.start for rows in self.runs)

    def most_seconds(self) -> float:
        """How far back it will reach, with rows like the latest."""
        if not self._numbered:
            return self.seconds()
        rows = self._numbered[-1].rows
        fitting = MOST_BYTES * rows.room * rows.seconds / rows.size_in_bytes()
        return max(min(fitting, _MOST_SECONDS), self.seconds())

    def band_power(self, times: Span, band: Span) -> tuple[float, float]:
        """The mean over some times, and the highest of a segment. NaN if not known."""
        energy, seconds, peaks = 0.0, 0.0, []
        for rows in self.within(*times):
            if rows.band.touches(band):
                edges = rows.start + np.arange(rows.count + 1) * rows.seconds
                shares = np.diff(edges.clip(*times))
                if len(used := np.flatnonzero(shares)):
                    means, highest = rows.band_power(band, slice(used[0], used[-1] + 1))
                    energy += float(means @ shares[used])
                    seconds += float(shares.sum())
                    peaks.append(highest.max())
        return (energy / seconds, float(np.max(peaks))) if peaks else (math.nan,) * 2

    def _add_rows(self, frame: Frame) -> float:
        if _epoch_of(frame) != self._epoch or frame.first_row < self._next_row:
            self._begin_epoch(frame)
        changed = self._next_time
        if missed := frame.first_row - self._next_row:
            # Rows that a slow window missed become one, of the mean over that time.
            rows = self._new_run(
                frame, self._layers(frame), missed * frame.row_seconds, 1
            )
            rows.append(frame.mean[None], frame.maximum[None])
            self._next_row, self._next_time = frame.first_row, rows.stop
        values, done = _row_values(frame), 0
        while done < len(frame.rows):
            rows = self._open_run(frame, tuple(values))
            part = slice(done, done + rows.room - rows.count)
            peaks = None if frame.peaks is None else frame.peaks[part]
            rows.append(frame.rows[part], peaks, **{k: values[k][part] for k in values})
            done = min(part.stop, len(frame.rows))
            self._next_row, self._next_time = frame.first_row + done, rows.stop
        return changed

    def _begin_epoch(self, frame: Frame) -> None:
        """Its rows go where their samples belong, if the stream has simply gone on."""
        start, clock, self.lead = self.stop, None, 0.0
        if frame.row_samples:
            # A row lies where the centres of its segments do.
            sample = frame.first_sample + frame.first_row * frame.row_samples
            sample += frame.settings.noverlap // 2
            self.lead = frame.settings.noverlap // 2 / frame.samp_rate
            if (last := self._clock) and last.rate == frame.samp_rate:
                time = last.time_of(sample)
                if self.stop - self.runs[-1].seconds < time < self.stop + _MOST_SECONDS:
                    start, clock = time, last._replace(centre=frame.center_freq)
            zero = start - sample / frame.samp_rate
            clock = clock or Clock(zero, frame.samp_rate, frame.center_freq)
        self._epoch, self._clock, self._shape = _epoch_of(frame), clock, None
        self._next_row, self._next_time = frame.first_row, start
        self._numbered, self.epoch_start = [], start

    def _layers(self, frame: Frame) -> list[Layer]:
        band = Band.of(frame)
        layers = [Layer(band, slice(0, band.bins), _MOST_COLUMNS)]
        if self.span and (group := layers[0].group) > 1:
            bins = band.within(self.span)
            if 0 < bins.stop - bins.start <= _CLOSE_UP_COLUMNS * (group - 1):
                layers.append(Layer(band, bins, _CLOSE_UP_COLUMNS))
        return layers

    def _open_run(self, frame: Frame, names: tuple[str, ...]) -> Rows:
        """One with room for the frame's next row."""
        layers, marked = self._layers(frame), frame.settings.band
        shape = frame.row_seconds, layers[-1].bins, marked, names, frame.peaks is None
        if shape != self._shape or self.runs[-1].count == self.runs[-1].room:
            row_bytes = sum(layer.row_bytes() for layer in layers)
            room = min(_RUN_BYTES // row_bytes, _MOST_RUN_ROWS)
            rows = self._new_run(frame, layers, frame.row_seconds, room)
            self._numbered.append(_Numbered(self._next_row, rows))
            self._shape = shape
        return self.runs[-1]

    def _new_run(
        self, frame: Frame, layers: list[Layer], seconds: float, room: int
    ) -> Rows:
        if self.runs:
            self.runs[-1].close()
            self._sizes[self.runs[-1]] = self.runs[-1].size_in_bytes()
            self._drop_oldest()
        band, marked = Band.of(frame), frame.settings.band
        rows = Rows(self._next_time, seconds, band, layers, room, self._clock, marked)
        self.runs.append(rows)
        self._shape = None
        return rows

    def _drop_oldest(self) -> None:
        """Makes room for one more run."""
        excess = sum(self._sizes.values()) + _RUN_BYTES - MOST_BYTES
        kept = set(self.within(*self.kept)) if self.kept else ()
        for rows in [rows for rows in self.runs if rows not in kept]:
            is_old = rows.stop < self._next_time - _MOST_SECONDS
            if excess <= 0 and len(self.runs) < _MOST_RUNS and not is_old:
                break
            self.runs.remove(rows)
            excess -= self._sizes.pop(rows)
        self._numbered = [each for each in self._numbered if each.rows in self._sizes]

    def _flag(self, first: int, mask: NDArray[np.uint8]) -> float:
        changed = math.inf
        for number, rows in reversed(self._numbered):
            if number + rows.count <= first:
                break
            low, high = max(first, number), min(first + len(mask), number + rows.count)
            if low < high:
                rows.flag(low - number, mask[low - first : high - first])
                changed = rows.start + (low - number) * rows.seconds
                if rows in self._sizes:
                    self._sizes[rows] = rows.size_in_bytes()
        return changed


def _epoch_of(frame: Frame) -> object:
    return frame.epoch, Band.of(frame), frame.first_sample, frame.row_samples


def _row_values(frame: Frame) -> dict[str, NDArray[Any]]:
    values, (low, high) = {}, frame.settings.band
    if frame.time is not None:
        later = np.arange(len(frame.rows))[::-1]
        values["dates"] = frame.time - later * frame.row_seconds
    if low < high:
        values["band_means"] = band_power(frame.rows, Band.of(frame), (low, high))
        if frame.band_peaks is not None:
            values["band_peaks"] = frame.band_peaks
    return values
