# SPDX-License-Identifier: GPL-3.0-or-later
"""A mask: a limit on the level at each frequency."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import quantities
from ..receiving.spreadsheet import csv_text
from ..survey import decibels
from ..survey.coverage import Coverage
from ..survey.panorama import Reading
from ..survey.result import Values
from .intervals import runs_of

_COLUMNS = ("frequency_hz", "psd_db")
_MOST_MIB = 64
_MOST_TITLE_LINES = 50


class Breach(NamedTuple):
    """Neighbouring bins that are over the limit."""

    low: float
    high: float
    frequency: float  # of the one that is furthest over
    psd_db: float
    limit_db: float


class Mask:
    """Straight lines in dB between its points. Beyond them there is no limit."""

    def __init__(self, path: Path) -> None:
        self._frequencies, self._limits = read_points(path)
        # For each tuning, as it was last seen.
        self._over: dict[float | None, list[Breach]] = {}

    def reaches(self, coverage: Coverage) -> bool:
        """Whether it limits any of that band."""
        return bool(
            self._frequencies[0] <= coverage.high
            and self._frequencies[-1] >= coverage.low
        )

    def new_breaches(self, reading: Reading, coverage: Coverage) -> list[Breach]:
        """Those of the reading's peaks that were not there before."""
        centre = reading.centre or 0.0
        hertz, levels = centre + coverage.offsets, decibels(reading.peak)
        limits = np.interp(hertz, self._frequencies, self._limits, np.inf, np.inf)
        found = []
        for start, stop in runs_of(levels > limits):
            worst = start + np.argmax(levels[start:stop] - limits[start:stop])
            low, high = (
                hertz[[start, stop - 1]] + np.array([-0.5, 0.5]) * coverage.spacing
            )
            if coverage.keeps(centre, low, high):
                found.append(
                    Breach(low, high, hertz[worst], levels[worst], limits[worst])
                )
        if not coverage.is_stitched:
            self._over = {reading.centre: self._over.get(reading.centre, [])}
        known = np.zeros(len(hertz) + 1, bool)
        for each in (each for breaches in self._over.values() for each in breaches):
            if each.high > hertz[0] and each.low < hertz[-1]:
                known[slice(*np.searchsorted(hertz, (each.low, each.high)))] = True
        self._over[reading.centre] = found
        return [
            each
            for each in found
            if not known[slice(*np.searchsorted(hertz, (each.low, each.high)))].any()
        ]


def read_points(path: Path) -> tuple[Values, Values]:
    """A mask file's rising frequencies, and its levels in dBFS/Hz."""
    with csv_text(path, "mask", _MOST_MIB) as text:
        points = _points(text.splitlines())
    if points[0][0] > points[-1][0]:
        points.reverse()
    points.sort(key=lambda point: point[0])  # a step's two points keep their order
    frequencies, limits = np.array(points).T
    return frequencies, limits


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line's number, its delimiter and its cells. NumPy writes it as a comment."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        for delimiter in ",;\t":
            cells = [cell.strip(' #"').lower() for cell in line.split(delimiter)]
            if all(cells.count(name) == 1 for name in _COLUMNS):
                return number, delimiter, cells
    raise ValueError(f"a line at its top must name the columns {' and '.join(_COLUMNS)}")


def _points(lines: list[str]) -> list[tuple[float, float]]:
    first, delimiter, header = _find_header(lines)
    rows = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True)
    points = []
    for cells in rows:
        try:
            if "".join(cells).strip() and not cells[0].startswith("# "):
                points.append(_point(cells, header))
        except ValueError as error:
            raise ValueError(f"line {first + rows.line_num}: {error}") from None
    if len(points) < 2:
        raise ValueError("a mask needs two points at least")
    return points


def _point(cells: list[str], header: list[str]) -> tuple[float, float]:
    places = [header.index(name) for name in _COLUMNS]
    if len(cells) <= max(places) or any(cells[len(header) :]):
        raise ValueError("its cells do not match the header")
    hertz, level = (
        cells[place].replace("\N{MINUS SIGN}", "-").strip() for place in places
    )
    if re.fullmatch(r"-?\d{1,3},\d{3}", hertz):
        raise ValueError(
            f"{hertz} could have decimals or thousands; write it without either"
        )
    if not re.fullmatch(r"[-+]?\d{1,3}([.,]\d*)?([eE][-+]?0*[0-2])?", level, re.ASCII):
        raise ValueError(f"psd_db is {level!r:.40}, which is no level such as -95.5")
    # A mark that repeats can only group thousands.
    if found := re.fullmatch(r"-?\d{1,3}([.,\s])\d{3}(\1\d{3})+((?!\1)[.,]\d+)?", hertz):
        hertz = hertz.replace(found[1], "")
    return quantities.parse(hertz.replace(",", ".")), float(level.replace(",", "."))
