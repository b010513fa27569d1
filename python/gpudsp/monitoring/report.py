# SPDX-License-Identifier: GPL-3.0-or-later
"""Reduces logs of any length to what their pictures show.

The spectra are read twice: for the extent of the period, and then into its cells.
"""

import heapq
import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import GpudspError
from ..survey.result import Values
from ..survey.waterfall import MAX_COLUMNS, MAX_ROWS
from . import rtl_power
from .journal import EVENTS, OCCUPANCY
from .reading import Mark, Period, read_heads, read_marks, read_spectra

BUSY_DB = 6.0  # over a line's noise, where no occupancy was logged
_NOISE_PERCENTILE = 10
_MOST_EVENTS = 5000


@dataclass(frozen=True)
class Report:
    """Cells divide the period and the span evenly. NaN is what was not logged."""

    name: str
    period: Period
    span: tuple[float, float]
    lines: int
    levels: Values  # the highest in each cell
    occupancy: Values  # of each column's busiest bin
    is_own: bool  # so that levels are in dBFS/Hz, times in UTC, and occupancy is logged
    marks: list[Mark]  # the strongest, if there are many
    events: int


def gather(place: Path, wanted: Period) -> Report:
    """From a folder of logs, or from one file of spectra."""
    is_folder = place.is_dir()
    tables = (
        sorted(p for p in place.iterdir() if p.suffix.lower() == ".csv")
        if is_folder
        else [place]
    )
    logged = [path for path in tables if is_folder and path.match(OCCUPANCY.format("*"))]
    spectra = [path for path in tables if path not in logged]
    paths = sorted(place.glob(EVENTS.format("*"))) if is_folder else []
    grid = _Grid(spectra, wanted, place, read_marks(paths, wanted))
    for head, values in read_spectra(spectra, wanted):
        grid.add_levels(head, values)
        if not logged and np.isfinite(values).any():
            noise = np.nanpercentile(values, _NOISE_PERCENTILE)
            grid.add_occupancy(head, (values > noise + BUSY_DB).astype(float))
    for head, values in read_spectra(logged, wanted):
        grid.add_occupancy(head, values)
    marks: list[Mark] = []
    events = 0
    for mark in read_marks(paths, grid.period):
        events += 1
        (heapq.heappush if len(marks) < _MOST_EVENTS else heapq.heappushpop)(marks, mark)
    return Report(
        place.resolve().name,
        grid.period,
        grid.span,
        grid.lines,
        grid.levels(),
        grid.occupancy(),
        bool(logged),
        marks,
        events,
    )


class _Grid:
    def __init__(
        self, paths: Sequence[Path], wanted: Period, place: Path, marks: Iterable[Mark]
    ) -> None:
        first = low = step = math.inf
        last = high = -math.inf
        self.lines = 0
        band, seen = None, 0.0  # the first band that was logged, and when it last was
        gaps: deque[float] = deque(maxlen=1000)
        for head, _ in read_heads(paths, wanted, warns=True):
            self.lines += 1
            first, last = min(first, head.seconds), max(last, head.seconds)
            low, high = (
                min(low, head.low - head.step / 2),
                max(high, head.high - head.step / 2),
            )
            step = min(step, head.step)
            if head.low == band and head.seconds > seen:
                gaps.append(head.seconds - seen)
            if band in (None, head.low):
                band, seen = head.low, head.seconds
        if not self.lines:
            limited = "" if wanted == Period() else " in that period"
            raise GpudspError(f"{place} has no spectra in rtl_power's format{limited}")
        if gaps:
            interval = float(np.median(list(gaps)))
        else:  # a lone interval has no length but that of its events
            ends = (min(t, wanted.stop) for m in marks for t in (m.start, m.stop))
            interval = max([1.0, *(end - last for end in ends if end < math.inf)])
        self.period, self.span = Period(first, last + interval), (low, high)
        rows = min(round((last - first) / interval) + 1, MAX_ROWS)
        columns = min(max(round((high - low) / step), 1), MAX_COLUMNS)
        self._levels = np.full((rows, columns), np.nan)
        self._rows_each = interval * rows / (self.period.stop - first)
        self._busy: dict[tuple[float, float, int], Values] = {}  # sums, for each band
        self._counts: Counter[tuple[float, float, int]] = Counter()

    def add_levels(self, head: rtl_power.Head, values: Values) -> None:
        (start, stop), rows = self.period, len(self._levels)
        row = int((head.seconds - start) / (stop - start) * rows + self._rows_each / 2)
        self._paint(self._levels[min(row, rows - 1)], head.low, head.step, values)

    def add_occupancy(self, head: rtl_power.Head, values: Values) -> None:
        band = head.low, head.step, len(values)
        self._busy[band] = self._busy.get(band, 0) + np.nan_to_num(values)
        self._counts[band] += 1

    def levels(self) -> Values:
        """Times are whole seconds, so a lone row may be empty with nothing missing."""
        cells = self._levels
        is_lone = np.isnan(cells[1:-1]) & ~np.isnan(cells[2:])
        cells[1:-1][is_lone] = cells[:-2][is_lone]
        return cells

    def occupancy(self) -> Values:
        sums, counts = np.zeros((2, self._levels.shape[1]))
        for band, busy in self._busy.items():
            columns = np.full(len(sums), np.nan)
            self._paint(columns, band[0], band[1], busy)
            sums += np.nan_to_num(columns)
            counts += self._counts[band] * ~np.isnan(columns)
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)

    def _paint(self, row: Values, low: float, step: float, values: Values) -> None:
        """Each column gets the highest of its bins, or the wider bin that it lies in."""
        width = (self.span[1] - self.span[0]) / len(row)
        edges = (self.span[0] + width * np.arange(len(row) + 1) - low) / step + 0.5
        bins = np.round(edges).astype(int)
        inside = (bins[1:] > 0) & (bins[:-1] < len(values))
        if inside.any():
            peaks = np.fmax.reduceat(values, np.maximum(bins[:-1][inside], 0))
            row[inside] = np.fmax(row[inside], peaks)
