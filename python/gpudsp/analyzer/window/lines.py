# SPDX-License-Identifier: GPL-3.0-or-later
"""Fits rows to the screen's lines. Line n covers the times from n to n + 1 steps.

A line merges the rows whose centres it covers, or else shows the row at its own centre.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..feed import Floats
from .band import Band, Span, pool
from .history import History
from .rows import Layer, Rows, unpack

Flags = NDArray[np.bool_]

NUDGE = 1e-4  # of a row: decides for one whose centre is on the edge of a line


class Lines(NamedTuple):
    """Consecutive lines, oldest first."""

    first: int
    stop: int
    step: float

    def times(self) -> Span:
        return self.first * self.step, self.stop * self.step

    def height(self) -> int:
        return self.stop - self.first


class _Share(NamedTuple):
    """The rows of one run that each of some lines takes."""

    lines: slice
    rows: slice
    starts: NDArray[np.intp]  # among those rows
    counts: NDArray[np.intp]
    seconds: Floats  # that they cover

    def merge(self, values: Any, keep: Any, read: Any = np.asarray) -> Any:
        """Reduces those rows to a value for each line."""
        if self.counts.max() == 1:
            return read(values[self.starts])
        if values.ndim == 1:
            return keep.reduceat(read(values), self.starts)
        # reduceat would walk down one column at a time.
        runs = zip(self.starts, self.starts + self.counts, strict=True)
        return np.stack([keep.reduce(read(values[first:end])) for first, end in runs])


def _share(rows: Rows, lines: Lines) -> _Share | None:
    first = max(math.floor(rows.start / lines.step), lines.first)
    stop = min(math.ceil(rows.stop / lines.step), lines.stop)
    edges = first * lines.step - rows.start + np.arange(stop - first + 1) * lines.step
    edges = edges / rows.seconds + NUDGE
    if lines.step >= rows.seconds:
        bounds = np.ceil(edges - 0.5).clip(0, rows.count).astype(np.intp)
        starts, counts = bounds[:-1], np.diff(bounds)
    else:
        centres = np.floor((edges[:-1] + edges[1:]) / 2).clip(-1, rows.count)
        starts = centres.astype(np.intp)
        counts = ((starts >= 0) & (starts < rows.count)).astype(np.intp)
    if not len(used := np.flatnonzero(counts)):
        return None
    part, skipped = slice(used[0], used[-1] + 1), first - lines.first
    starts, counts = starts[part], np.maximum(counts[part], 1)
    return _Share(
        slice(skipped + part.start, skipped + part.stop),
        slice(starts[0], starts[-1] + counts[-1]),
        starts - starts[0],
        counts,
        (counts * min(rows.seconds, lines.step)).astype(np.float32),
    )


def _shares(history: History, lines: Lines) -> Iterator[tuple[Rows, _Share]]:
    for rows in history.within(*lines.times()):
        if share := _share(rows, lines):
            yield rows, share


class _Place(NamedTuple):
    """Where a band's columns fall among the pixels of a span."""

    pixels: slice
    columns: slice
    part: Span  # of those columns

    def fit(self, values: NDArray[Any]) -> NDArray[Any]:
        return pool(values, self.part, self.pixels.stop - self.pixels.start)


def _place(band: Band, span: Span, width: int) -> _Place | None:
    pixel_hz = (span[1] - span[0]) / width
    left, right = (
        round(min(max((hz - span[0]) / pixel_hz, 0), width)) for hz in band.edges()
    )
    covered = span[0] + left * pixel_hz, span[0] + right * pixel_hz
    columns = band.within(covered)
    if left == right or columns.start == columns.stop:
        return None
    return _Place(slice(left, right), columns, band.part(columns).fractions(covered))


def _picture(share: _Share, place: _Place, layer: Layer, peaks: bool) -> Any:
    name = "peaks" if peaks and "peaks" in layer.arrays else "means"
    packed = layer.arrays[name][share.rows, place.columns]
    if peaks or share.counts.max() == 1:
        return unpack(place.fit(share.merge(packed, np.maximum)))
    sums = place.fit(share.merge(packed, np.add, unpack))
    return sums / share.counts[:, None].astype(np.float32)


def picture(
    history: History,
    detail: Rows | None,
    lines: Lines,
    span: Span,
    width: int,
    peaks: bool,
) -> tuple[Floats, Flags]:
    """The power in each [line, pixel], with 0 where there is none, and the flags."""
    power, seconds = np.zeros((2, lines.height(), width), np.float32)
    flags = np.zeros(power.shape, bool)
    for rows, share in _shares(history, lines):
        layer = rows.layer_for(span)
        if place := _place(layer.band, span, width):
            at, new = (share.lines, place.pixels), _picture(share, place, layer, peaks)
            if peaks:
                np.maximum(power[at], new, out=power[at])
            else:
                power[at] += new * share.seconds[:, None]
                seconds[at] += share.seconds[:, None]
            if (mask := layer.arrays.get("flags")) is not None:
                merged = share.merge(mask[share.rows, place.columns], np.maximum)
                flags[at] |= place.fit(merged) != 0
    np.divide(power, seconds, out=power, where=seconds > 0)
    finer = _share(detail, lines) if detail else None
    if detail and finer and (place := _place(detail.band, span, width)):
        power[finer.lines, place.pixels] = _picture(finer, place, detail.layers[0], peaks)
    return power, flags


@np.errstate(over="ignore")
def zero_span(history: History, detail: Rows | None, lines: Lines, band: Span) -> Floats:
    """A band's power in each [line, (mean, peak)], with NaN where it is not known."""
    sums, seconds = np.zeros((2, lines.height()))
    power = np.full((lines.height(), 2), np.nan, np.float32)

    def measure(rows: Rows, share: _Share) -> tuple[Floats, Floats]:
        means, peaks = rows.band_power(band, share.rows)
        return share.merge(means, np.add) / share.counts, share.merge(peaks, np.fmax)

    for rows, share in _shares(history, lines):
        if rows.band.touches(band):
            means, peaks = measure(rows, share)
            sums[share.lines] += means * share.seconds
            seconds[share.lines] += share.seconds
            power[share.lines, 1] = np.fmax(power[share.lines, 1], peaks)
    np.divide(sums, seconds, out=power[:, 0], where=seconds > 0)
    if detail and detail.marked == band and (finer := _share(detail, lines)):
        power[finer.lines] = np.transpose(measure(detail, finer))
    power[np.isinf(power)] = np.nan
    return power


class LineCache:
    """Computes only the lines that have changed or have scrolled in."""

    def __init__(self) -> None:
        self._key: object = None
        self._lines = Lines(0, 0, 0.0)
        self._values: NDArray[Any] = np.zeros(0)
        self._changed = math.inf

    def forget_from(self, time: float) -> None:
        self._changed = min(self._changed, time)

    def get(
        self, lines: Lines, key: object, compute: Callable[[Lines], NDArray[Any]]
    ) -> NDArray[Any]:
        """Newest first. `key` stands for all else on which `compute` depends."""
        old, first, stop = self._lines, 0, 0
        if (key, lines.step) == (self._key, old.step):
            first, stop = max(lines.first, old.first), min(lines.stop, old.stop)
            if self._changed < (stop + 1) * old.step:
                stop = min(stop, math.floor(self._changed / old.step) - 1)
        if first >= stop:
            self._values = compute(lines)[::-1].copy()
        elif (first, stop) != lines[:2] or lines != old:
            parts = [self._values[old.stop - stop : old.stop - first]]
            if stop < lines.stop:
                parts.insert(0, compute(lines._replace(first=stop))[::-1])
            if lines.first < first:
                parts.append(compute(lines._replace(stop=first))[::-1])
            self._values = np.concatenate(parts)
        self._key, self._lines, self._changed = key, lines, math.inf
        return self._values
