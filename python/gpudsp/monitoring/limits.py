# SPDX-License-Identifier: GPL-3.0-or-later
"""A mask: a limit on the level at each frequency."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .. import quantities
from ..errors import GpudspError
from ..survey import decibels
from ..survey.coverage import Coverage
from ..survey.panorama import Reading
from ..survey.result import Values
from .intervals import runs_of

_COLUMNS = ("frequency_hz", "psd_db")
_MOST_BYTES = 64 << 20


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
        self._frequencies, self._limits = _read(path)
        self._over: dict[
            float | None, list[Breach]
        ] = {}  # when each tuning was last seen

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


def _read(path: Path) -> tuple[Values, Values]:
    with path.open("rb") as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise GpudspError(f"{path} is over {_MOST_BYTES >> 20} MiB, so it is no mask")
    try:
        points = _points(data.decode("utf-8-sig").splitlines())
    except UnicodeDecodeError:
        raise GpudspError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    except (ValueError, csv.Error) as error:
        raise GpudspError(f"{path}: {error}") from None
    if points[0][0] > points[-1][0]:
        points.reverse()
    points.sort(key=lambda point: point[0])  # a step's two points keep their order
    frequencies, limits = np.array(points).T
    return frequencies, limits


def _points(lines: list[str]) -> list[tuple[float, float]]:
    numbered = [
        (n, line)
        for n, line in enumerate(lines, 1)
        if line.strip(" \t,;") and line[0] != "#"
    ]
    for delimiter in ",;\t":
        rows = csv.reader(
            (line for _, line in numbered), delimiter=delimiter, skipinitialspace=True
        )
        header = [cell.strip().lower() for cell in next(rows, [])]
        if all(header.count(name) == 1 for name in _COLUMNS):
            break
    else:
        raise ValueError(f"its first line must name the columns {' and '.join(_COLUMNS)}")
    points = []
    for (number, _), cells in zip(numbered[1:], rows, strict=False):
        try:
            points.append(_point(cells, header))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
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
    # Several marks can only group thousands.
    if re.fullmatch(r"-?\d{1,3}([.,\s]\d{3}){2,}", hertz):
        hertz = re.sub(r"[.,\s]", "", hertz)
    return quantities.parse(hertz.replace(",", ".")), float(level.replace(",", "."))
