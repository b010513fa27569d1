# SPDX-License-Identifier: GPL-3.0-or-later
"""Peaks, markers, band power and scales, from traces of linear power."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..feed import Floats
from .band import Band, Span, decibels

MOST_MARKERS = 4
PEAK_EXCURSION_DB = 6.0
_MOST_CELLS = 16384  # that a search for peaks walks through


def peaks(power: Floats) -> list[int]:
    """The bins that stand out from the dips on both sides of them, highest first."""
    step = math.ceil(len(power) / _MOST_CELLS)
    cells = np.maximum.reduceat(power, np.arange(0, len(power), step))
    found, top, dip, top_cell, rising = [], -math.inf, math.inf, 0, False
    for cell, level in enumerate(decibels(cells).tolist()):
        if not rising:
            dip = min(dip, level)
            rising, top, top_cell = level >= dip + PEAK_EXCURSION_DB, level, cell
        elif level > top:
            top, top_cell = level, cell
        elif level <= top - PEAK_EXCURSION_DB:
            first = top_cell * step
            found.append(first + int(power[first : first + step].argmax()))
            rising, dip = False, level
    return sorted(found, key=lambda index: -power[index])


def band_power(power: Floats, band: Band, span: Span) -> Any:
    """The linear power in a span, of a spectrum or of each row.

    It takes the bins that the feed takes for a segment's power, so that the two compare.
    """
    total = power[..., band.centred_in(span)].sum(-1, dtype=np.float64)
    return total * band.bin_hz / band.rbw


def scales(average: Floats, highest: Floats) -> tuple[Span, Span]:
    """Ranges in dB that suit the spectrum, and the waterfall's colours."""
    average = average[average > 0]  # a sweep may not have reached the others
    floor = float(decibels(np.percentile(average[:: len(average) // 4096 + 1], 20)))
    top = max(float(decibels(highest.max())), floor + 20)
    levels = 5.0 * math.floor(floor / 5 - 3), 5.0 * math.ceil(top / 5 + 2)
    return levels, (round(floor) - 4.0, max(round(top) - 5.0, round(floor) + 20.0))


class Cursor(NamedTuple):
    """Where the pointer is. Live rows pass under it."""

    y: float  # lines from the newest on show
    hz: float | None  # None in the zero-span plot


@dataclass
class Box:
    """A stretch of the history's time, in a band."""

    times: Span
    band: Span
    power: float = field(default=math.nan, compare=False)  # linear: the mean
    peak: float = field(default=math.nan, compare=False)  # and the highest segment's


@dataclass
class Markers:
    """Frequencies to read a trace at. Searches move the active one."""

    hz: list[float] = field(default_factory=list)
    active: int = 0
    span: Span | None = None  # for band power
    box: Box | None = None

    def place(self, hz: float) -> None:
        self.hz[self.active : self.active + 1] = [hz]

    def add(self) -> bool:
        """Make a new marker on the active one. If there is no room, select the next."""
        is_new = 0 < len(self.hz) < MOST_MARKERS
        if is_new:
            self.hz.append(self.hz[self.active])
        if self.hz:
            self.active = (self.active + 1) % len(self.hz)
        return is_new

    def clear(self) -> None:
        self.hz, self.active, self.span, self.box = [], 0, None, None

    def to_peak(self, power: Floats, band: Band, span: Span) -> None:
        bins = band.within(span)
        if bins.start < bins.stop:
            self.place(band.hz(bins.start + int(power[bins].argmax())))

    def to_next_peak(self, power: Floats, band: Band, span: Span) -> None:
        """Go to the highest peak that is lower than the active marker."""
        here, bins = self.bins(band).get(self.active), band.within(span)
        if here is None or bins.start == bins.stop:
            self.to_peak(power, band, span)
            return
        # On a wide signal the top wanders, so the marker may be just beside its peak.
        dip = power[here] / 10 ** (PEAK_EXCURSION_DB / 10)
        for index in (bins.start + peak for peak in peaks(power[bins])):
            between = power[min(index, here) : max(index, here) + 1]
            if power[index] < power[here] and between.min() <= dip:
                self.place(band.hz(index))
                return

    def bins(self, band: Band) -> dict[int, int]:
        """The bin of each marker that is in the band, by the marker's index."""
        found = {n: math.floor(band.position(hz)) for n, hz in enumerate(self.hz)}
        return {n: index for n, index in found.items() if 0 <= index < band.bins}
