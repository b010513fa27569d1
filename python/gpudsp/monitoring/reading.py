# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads logs a line at a time, and leaves out the lines that are damaged."""

import json
import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import brief
from ..sources.formats import times
from ..survey.result import Values
from . import rtl_power

log = logging.getLogger(__name__)

_LONGEST_LINE = 1 << 28


class Period(NamedTuple):
    """In seconds since 1970."""

    start: float = -math.inf
    stop: float = math.inf


class Mark(NamedTuple):
    """An event to draw."""

    rank: float
    start: float
    stop: float
    low: float
    high: float
    kind: str


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from iter(lambda: file.readline(_LONGEST_LINE), "")


def read_heads(
    paths: Sequence[Path], wanted: Period, warns: bool = False
) -> Iterator[tuple[rtl_power.Head, str]]:
    """The head and the rest of each line of the period."""
    for path in paths:
        bad = _BadLines(path)
        for number, line in enumerate(_lines(path), 1):
            try:
                head, rest = rtl_power.read_head(line)
            except (ValueError, OverflowError):
                bad.add(number, line)
                continue
            if wanted.start <= head.seconds < wanted.stop:
                yield head, rest
        if warns:
            bad.warn()


def read_spectra(
    paths: Sequence[Path], wanted: Period
) -> Iterator[tuple[rtl_power.Head, Values]]:
    """The same with their values."""
    for head, rest in read_heads(paths, wanted):
        try:
            yield head, rtl_power.read_values(head, rest)
        except ValueError as error:
            log.warning(
                "left out the line of %s: %s",
                times.from_seconds(head.seconds),
                brief(str(error)),
            )


def read_marks(paths: Sequence[Path], period: Period) -> Iterator[Mark]:
    """A signal whose end is not logged may still be on, so it lasts to the last."""
    ongoing: dict[object, Mark] = {}

    def is_inside(mark: Mark) -> bool:
        return mark.stop >= period.start and mark.start < period.stop

    for path in paths:
        bad = _BadLines(path)
        for number, line in enumerate(_lines(path), 1):
            try:
                fields = json.loads(line)
                start = sum(times.parse(fields["utc"]) or [math.nan])
                mark = Mark(
                    float(fields.get("snr_db", math.inf)),
                    start,
                    start + float(fields["duration_s"]),
                    float(fields["low_hz"]),
                    float(fields["high_hz"]),
                    str(fields["kind"]),
                )
                key = int(fields.get("id", -1))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                bad.add(number, line)
                continue
            earlier = ongoing.pop(key, None)
            is_same = earlier and not fields.get("ongoing") and mark.start <= earlier.stop
            if earlier and not is_same and is_inside(earlier):
                yield earlier  # of a run that was killed
            if fields.get("ongoing"):
                ongoing[key] = mark
            elif is_inside(mark):
                yield mark
        bad.warn()
    yield from filter(
        is_inside, (mark._replace(stop=period.stop) for mark in ongoing.values())
    )


class _BadLines:
    def __init__(self, path: Path) -> None:
        self._path, self._first, self._count = path, 0, 0

    def add(self, number: int, line: str) -> None:
        if line.strip():
            self._first, self._count = self._first or number, self._count + 1

    def warn(self) -> None:
        if self._count:
            log.warning(
                "%s: left out %d line%s that cannot be read, from line %d on",
                self._path,
                self._count,
                "s" * (self._count > 1),
                self._first,
            )
