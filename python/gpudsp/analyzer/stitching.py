# SPDX-License-Identifier: GPL-3.0-or-later
"""Joins the frames of several tunings into frames of their whole span."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..survey.coverage import LAST_RESORT, Coverage
from ..survey.passes import PassCounter
from .feed import Floats, Frame
from .orders import Span

MOST_BINS = 2**20
_USUAL_STEP_S = 0.15  # a dwell and its settling


class Stitcher:
    """Each bin shows the latest pass that has reached it, weighted as `scan` does.

    `tunings`, `span` and `pass_seconds` are the source's.
    """

    def __init__(
        self,
        tunings: Sequence[float],
        span: Span | None,
        pass_seconds: float | None = None,
    ) -> None:
        self._tunings, self._span = tunings, span
        self._pass_seconds = pass_seconds or len(tunings) * _USUAL_STEP_S
        self._coverage: Coverage | None = None
        self._epoch: _Epoch | None = None

    def add(self, frame: Frame) -> Frame | None:
        """Take the next frame, and give the whole span if that has changed it."""
        if not self._epoch or not self._epoch.suits(frame):
            if not frame.segments:
                return None
            offsets = np.arange(len(frame.mean)) * frame.bin_hz
            offsets += frame.first_hz - frame.center_freq
            self._coverage = Coverage(
                self._tunings, self._span, offsets, frame.samp_rate, frame.rbw
            )
            first = replace(
                frame, row_seconds=self._pass_seconds, tunings=len(self._tunings)
            )
            self._epoch = _Epoch(first, _Grid(self._coverage))
        return self._epoch.add(frame)

    def finish(self) -> Frame | None:
        """At the stream's end: the last pass's row. Any later frame begins an epoch."""
        epoch, self._epoch = self._epoch, None
        return epoch.finish() if epoch else None

    def keeps(self, centre: float, low: float, high: float) -> bool:
        """Whether to believe a signal that was found at that tuning."""
        return not self._coverage or self._coverage.keeps(centre, low, high)


class _Grid:
    """The coverage's bins, in groups if they are too many."""

    def __init__(self, coverage: Coverage) -> None:
        self.coverage = coverage
        self.group = math.ceil(coverage.bins / MOST_BINS)
        self.bins = math.ceil(coverage.bins / self.group)
        self.bin_hz = self.group * coverage.spacing
        self.first_hz = coverage.low + (self.bin_hz - coverage.spacing) / 2
        hertz = self.first_hz + self.bin_hz * np.arange(self.bins)
        self.is_trusted = coverage.is_trusted(hertz, self.bin_hz)


class _Place:
    """Where one tuning lies on the grid, and how far it is believed in each bin."""

    def __init__(self, grid: _Grid, centre: float) -> None:
        self.centre, self._group = centre, grid.group
        fine, self._own = grid.coverage.places(centre)
        first = fine.start // grid.group
        end = math.ceil(fine.stop / grid.group) if fine.start < fine.stop else first
        self.bins = slice(first, end)
        self._starts = np.maximum(np.arange(first, end) * grid.group - fine.start, 0)
        self.weights = self.pooled(grid.coverage.weights, np.minimum)
        # Were a DC spike shown until a better view came, it would stay in the holds.
        self.weights[(self.weights <= LAST_RESORT) & grid.is_trusted[self.bins]] = 0

    def pooled(self, values: NDArray[Any], keep: Any = np.maximum) -> NDArray[Any]:
        own = values[self._own]
        is_grouped = self._group > 1 and len(own)
        return np.array(keep.reduceat(own, self._starts) if is_grouped else own)


class _Blend:
    """A weighted mean in each bin, which keeps its value until a new pass gets there."""

    def __init__(self, bins: int) -> None:
        self.values: Floats = np.full(bins, np.nan, np.float32)
        self.weights: Floats = np.zeros(bins, np.float32)

    def add(self, place: _Place, values: Floats, count: int) -> None:
        means, totals = self.values[place.bins], self.weights[place.bins]
        weights = (place.weights * count).astype(np.float32)
        is_used = weights > 0
        means[is_used & (totals == 0)] = 0
        totals += weights
        with np.errstate(invalid="ignore"):
            share = weights / totals
            blend = means * (1 - share) + place.pooled(values) * share
        np.copyto(means, blend, where=is_used)


class _Epoch:
    """The passes that are made with one setting."""

    def __init__(self, first: Frame, grid: _Grid) -> None:
        self._grid, self._key = grid, self._key_of(first)
        self._passes = PassCounter()
        self._place = _Place(grid, first.center_freq)
        self._mean = _Blend(grid.bins)
        self._maximum, self._minimum = self._mean.values.copy(), self._mean.values.copy()
        self._occupancy: _Blend | None = None
        self._rows = 0
        no_rows = np.zeros((0, grid.bins), np.float32)
        self._latest = Frame(
            epoch=first.epoch,
            settings=first.settings,
            samp_rate=first.samp_rate,
            center_freq=(grid.coverage.low + grid.coverage.high) / 2,
            first_hz=grid.first_hz,
            bin_hz=grid.bin_hz,
            rbw=first.rbw,
            segments=0,
            mean=self._mean.values,
            maximum=self._maximum,
            minimum=self._minimum,
            rows=no_rows,
            first_row=0,
            row_seconds=first.row_seconds,
            peaks=no_rows,
            tunings=first.tunings,
        )

    def suits(self, frame: Frame) -> bool:
        return self._key_of(frame) == self._key

    def add(self, frame: Frame) -> Frame | None:
        if frame.center_freq != self._place.centre:
            self._place = _Place(self._grid, frame.center_freq)
        is_back = frame.segments and self._passes.begins_anew(frame.center_freq)
        row = self._end_pass() if is_back else {}
        if frame.occupancy is not None and frame.occupancy_rows:
            self._occupancy = self._occupancy or _Blend(self._grid.bins)
            self._occupancy.add(self._place, frame.occupancy, frame.occupancy_rows)
        if not frame.segments:
            return None
        self._add_spectra(frame)
        self._latest = replace(
            self._latest,
            settings=frame.settings,
            segments=frame.segments,
            mean=self._mean.values.copy(),
            maximum=self._maximum.copy(),
            minimum=self._minimum.copy(),
            first_row=self._rows,
            time=frame.time,
        )
        return replace(self._latest, **row)

    def finish(self) -> Frame:
        return replace(self._latest, segments=0, **self._end_pass())

    @staticmethod
    def _key_of(frame: Frame) -> object:
        settings = frame.settings
        return settings.nfft, settings.window, settings.overlap, frame.samp_rate

    def _add_spectra(self, frame: Frame) -> None:
        place = self._place
        is_used, is_first = place.weights > 0, self._mean.weights[place.bins] == 0
        for holds, values, keep in (
            (self._maximum[place.bins], frame.maximum, np.fmax),
            (self._minimum[place.bins], frame.minimum, np.fmin),
        ):
            holds[is_used & is_first] = np.nan
            keep(holds, place.pooled(values, keep), out=holds, where=is_used)
        self._mean.add(place, frame.mean, frame.segments)

    def _end_pass(self) -> dict[str, Any]:
        """The fields of the frame that brings its row."""
        row = {
            "rows": self._latest.mean[None],
            "peaks": self._latest.maximum[None],
            "first_row": self._rows,
            "time": self._latest.time,
        }
        if self._occupancy:
            row |= {"occupancy": self._occupancy.values, "occupancy_rows": 1}
        self._rows += 1
        self._mean.weights[:], self._occupancy = 0, None
        return row
