# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds, edits, reads and writes the trigger's mask. Levels here are a bin's dBFS."""

import io
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...monitoring.limits import read_points
from ..feed import Floats
from ..orders import Mask
from . import export
from .band import Band, Span, decibels

Values = NDArray[np.float64]

OUTSIDE = "The mask lies outside this band"
_MOST_CELLS = 256  # of a mask that is built from a trace


class Outline(NamedTuple):
    """A mask's points as they are drawn, at one RBW."""

    hertz: Values
    levels: Values

    @classmethod
    def of(cls, mask: Mask, rbw: float) -> "Outline":
        return cls(mask.hertz, mask.levels + _per_bin(mask.density, rbw))

    def mask(self, density: bool, rbw: float) -> Mask:
        """With `density`, it rises and falls with the RBW, as noise does."""
        return Mask(self.hertz, self.levels - _per_bin(density, rbw), density)

    def within(self, span: Span) -> slice:
        """The points in a span, with its ends."""
        return slice(
            int(np.searchsorted(self.hertz, span[0], "left")),
            int(np.searchsorted(self.hertz, span[1], "right")),
        )

    def with_point(self, hz: float, level: float) -> "Outline":
        index = int(np.searchsorted(self.hertz, hz))
        return self._spliced(slice(index, index), [(hz, level)])

    def without_point(self, index: int) -> "Outline":
        return self._spliced(slice(index, index + 1), [])

    def with_point_moved(self, index: int, hz: float, level: float) -> "Outline":
        """It stops at its neighbours, where it makes a step."""
        hertz = np.concatenate(([-np.inf], self.hertz, [np.inf]))
        hz = min(max(hz, hertz[index]), hertz[index + 2])
        return self._spliced(slice(index, index + 1), [(hz, level)])

    def with_line(self, start: Span, end: Span) -> "Outline":
        """A line between two points replaces that stretch, with a step at each end."""
        left, right = sorted((start, end))
        inside, points = self.within((left[0], right[0])), [left, right]
        if inside.start:
            points[:0] = self._crossing(inside.start, left[0])
        if inside.stop < len(self.hertz):
            points += self._crossing(inside.stop, right[0])
        return self._spliced(inside, points)

    def cut_to(self, span: Span) -> "Outline":
        inside = self.within(span)
        part = Outline(self.hertz[inside], self.levels[inside])
        part = part._spliced(slice(0, 0), self._crossing(inside.start, span[0]))
        end = slice(len(part.hertz), len(part.hertz))
        return part._spliced(end, self._crossing(inside.stop, span[1]))

    def _crossing(self, index: int, hz: float) -> list[Span]:
        """The point at `hz` of the line that ends at `index`, if there is such a line."""
        if not 0 < index < len(self.hertz):
            return []
        ends = slice(index - 1, index + 1)
        return [(hz, float(np.interp(hz, self.hertz[ends], self.levels[ends])))]

    def _spliced(self, old: slice, points: list[Span]) -> "Outline":
        new = np.reshape(points, (-1, 2)).T
        return Outline(
            *(
                np.concatenate((values[: old.start], added, values[old.stop :]))
                for values, added in zip(self, new, strict=True)
            )
        )


EMPTY = Outline(np.zeros(0), np.zeros(0))


def _per_bin(density: bool, rbw: float) -> float:
    return 10 * math.log10(rbw) if density else 0.0


def over_trace(power: Floats, band: Band, bins: slice, offset_db: float) -> Outline:
    """An envelope that is at least `offset_db` over each of these bins."""
    cells = min(bins.stop - bins.start, _MOST_CELLS)
    edges = np.linspace(bins.start, bins.stop, cells + 1).round().astype(int)
    tops = np.pad(np.maximum.reduceat(power[: bins.stop], edges[:-1]), 1, "edge")
    levels = decibels(np.maximum(tops[:-1], tops[1:]).astype(np.float64))
    return Outline(band.first_hz + (edges - 0.5) * band.bin_hz, levels + offset_db)


def misses(mask: Mask, band: Band) -> bool:
    """Whether it limits nothing of a band, as after a retune."""
    low, high = band.edges()
    return bool(mask.hertz[-1] < low or mask.hertz[0] > high)


def read_csv(path: str) -> Mask:
    """A file of `monitor`'s. Raises GpudspError or OSError."""
    hertz, levels = read_points(Path(path))
    return Mask(hertz, levels, density=True)


def write_csv(mask: Mask, rbw: float, path: str) -> None:
    """As `monitor` reads it. Raises GpudspError."""
    density = Outline.of(mask, rbw).mask(True, rbw)
    text, table = io.BytesIO(), np.column_stack((density.hertz, density.levels))
    header = "frequency_hz,psd_db"
    np.savetxt(text, table, "%.4f", ",", header=header, comments="")
    export.write_bytes(path, text.getvalue())
