# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one signal of a steady one that is seen in several dwells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from .coverage import Coverage
from .result import Event
from .timeline import Dwell


class Piece(NamedTuple):
    """What the detector says of one dwell."""

    id: int
    event: Event
    ended: float | None  # in seconds since 1970
    is_ongoing: bool
    is_from_start: bool
    is_to_end: bool


@dataclass(eq=False)
class Sighting:
    """A signal. One that lasts is told twice: while it `is_ongoing`, and when it ends."""

    event: Event
    ended: float | None
    dwell: Dwell | None  # if it lies in one, and does not fill that
    number: int | None = None
    is_ongoing: bool = True


class Joiner:
    """A steady signal stays open until a dwell that would show it does not."""

    def __init__(self, tell: Callable[[Sighting], None]) -> None:
        self._tell = tell
        self._numbers = count()
        self._open: dict[Sighting, None] = {}
        self._near: list[Sighting] = []  # those that reach into the present dwell
        self._seen: set[Sighting] = set()
        self._announced: dict[int, Sighting] = {}

    def begin(self, dwell: Dwell, coverage: Coverage) -> None:
        """The next pieces are of this dwell."""
        self._dwell, self._coverage, self._centre = dwell, coverage, dwell.centre or 0.0
        low, high = self._centre + coverage.offsets[[0, -1]]
        self._near = [s for s in self._open if s.event.low < high and s.event.high > low]
        self._seen.clear()

    def add(self, piece: Piece, is_last_dwell: bool) -> None:
        """Tell of it, unless it goes on with a signal that is open."""
        sighting = self._announced.pop(piece.id, None)
        if sighting is None or not sighting.is_ongoing:
            if not self._coverage.keeps(self._centre, piece.event.low, piece.event.high):
                return
            sighting = self._find(piece) or Sighting(
                piece.event, piece.ended, self._dwell
            )
        self._extend(sighting, piece)
        if piece.is_ongoing:
            self._announced[piece.id] = sighting
        elif not (piece.is_to_end and piece.event.steady):
            self._close(sighting)
            return
        self._open[sighting] = None
        if sighting.number is None and not is_last_dwell:
            sighting.number = next(self._numbers)
            self._tell(sighting)

    def end(self) -> None:
        """The dwell has given all its pieces."""
        for each in self._near:
            event = each.event
            if each not in self._seen and self._coverage.shows(
                self._centre, event.low, event.high
            ):
                self._close(each)
        self._announced.clear()

    def finish(self) -> None:
        """The stream has ended."""
        for each in list(self._open):
            self._close(each)

    def _find(self, piece: Piece) -> Sighting | None:
        event = piece.event
        if not (piece.is_from_start and event.steady):
            return None
        found = [
            each
            for each in self._near
            if each.is_ongoing
            and each.event.low < event.high
            and each.event.high > event.low
        ]
        self._seen.update(found)
        return found[0] if found else None

    def _extend(self, sighting: Sighting, piece: Piece) -> None:
        old, new = sighting.event, piece.event
        sighting.ended = piece.ended
        if old.start >= self._dwell.sample:
            # The time of its start may be forgotten by now.
            sighting.event = replace(new, utc=old.utc) if new.start == old.start else new
        else:
            stronger = max(old, new, key=lambda event: event.power)
            sighting.event = replace(
                stronger,
                start=old.start,
                samples=new.start + new.samples - old.start,
                low=min(old.low, new.low),
                high=max(old.high, new.high),
                steady=True,
                utc=old.utc,
            )
            sighting.dwell = None
        if piece.is_from_start and piece.is_to_end:
            sighting.dwell = None

    def _close(self, sighting: Sighting) -> None:
        if sighting.is_ongoing:
            self._open.pop(sighting, None)
            sighting.is_ongoing = False
            if sighting.number is None:
                sighting.number = next(self._numbers)
            self._tell(sighting)
