# SPDX-License-Identifier: GPL-3.0-or-later
"""Which part of the history is on show."""

import math
from typing import NamedTuple

from .band import Span
from .history import History
from .lines import NUDGE, Lines

_MOST_STRETCH = 32  # lines for one segment


class Origin(NamedTuple):
    """The instant from which the time axis counts."""

    time: float
    name: str  # empty for now


class TimeView:
    """It follows the newest row until it is held."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.height = 1  # in lines
        self.live_row_seconds = self._held_row_seconds = 1.0
        self.hop_seconds = 1.0  # from one live segment to the next, or else one row
        self.row_lines = 1  # that a row takes, at the usual zoom
        self.has_ended = False
        self.duration: float | None = None  # of a recording
        self.stop_sample: int | None = None  # of the stream so far, if it is known
        self._top: float | None = None
        self._origin = Origin(0.0, "")
        self._zoom: float | None = None  # seconds a line, before they are rounded
        self._live_zoom: float | None = None
        self._is_exact = False  # whether they are not to be

    @property
    def is_held(self) -> bool:
        return self._top is not None

    @property
    def row_seconds(self) -> float:
        return self._held_row_seconds if self.is_held else self.live_row_seconds

    @property
    def usual_step(self) -> float:
        return self.row_seconds / self.row_lines

    @property
    def is_plain(self) -> bool:
        """Whether it is neither held nor zoomed."""
        return self._top is None and self._zoom is None

    def lines(self) -> Lines:
        step, whole = self._step(), self._whole()
        top = self._top if self._top is not None else self._history.stop
        if whole and self.is_plain:
            top = whole[1]
        centre = top - min(step, self.row_seconds) * (0.5 + NUDGE)
        stop = math.ceil(centre / step)
        return Lines(stop - self.height, stop, step)

    def origin(self) -> Origin:
        if self.is_held:
            return self._origin
        if whole := self._whole():
            is_timed = self.duration and self._history.runs[-1].clock
            seconds = (
                self.duration if is_timed else None
            )  # its start may have been skipped
            return Origin(whole[1] - seconds if seconds else whole[0], "start")
        return Origin(self.lines().times()[1], "")

    def time_at(self, y: float) -> float:
        """Of a height in pixels from the top."""
        lines = self.lines()
        return (lines.stop - y) * lines.step

    def y_of(self, time: float) -> float:
        lines = self.lines()
        return lines.stop - time / lines.step

    def set_hop(self, seconds: float) -> None:
        if seconds != self.hop_seconds:
            self._keep_times(self.height)
        self.hop_seconds = seconds

    def set_height(self, lines: int) -> None:
        if lines != self.height:
            self._keep_times(lines)
        self.height = lines

    def hold(self) -> None:
        if not self.is_held and self._history.runs:
            origin, top = self.origin(), self.lines().times()[1]
            self._live_zoom, self._held_row_seconds = self._zoom, self.row_seconds
            if self._whole() and self._zoom is None:
                self._zoom, self._is_exact = self._step(), True
            name = origin.name or ("end" if self.has_ended else "pause")
            self._origin, self._top = origin._replace(name=name), top

    def release(self) -> None:
        """Follow the newest row again, at the zoom that it had."""
        if self.is_held:
            self._top, self._zoom, self._is_exact = None, self._live_zoom, False

    def reset(self) -> None:
        self.release()
        self._zoom = None

    def show(self, times: Span, origin: Origin) -> None:
        self.hold()
        self._top, self._origin = times[1], origin
        self._zoom, self._is_exact = (times[1] - times[0]) / self.height, True

    def zoom(self, factor: float, about: float | None = None) -> None:
        """In, by a factor above 1. A view that is not held keeps its top.

        Rows that are finer than the live ones need a view that is held.
        """
        history, before = self._history, self._step()
        if not history.runs:
            return
        longest = max(history.most_seconds() / self.height, self.row_seconds, before)
        zoom = (self._zoom or before) / factor
        zoom = min(max(zoom, min(self.hop_seconds / _MOST_STRETCH, before)), longest)
        is_finer = self._rounded(zoom) < self.row_seconds and history.runs[-1].clock
        if is_finer or self._whole() or (self.has_ended and about is not None):
            self.hold()
        top = self.lines().times()[1]
        self._zoom, self._is_exact = zoom, False
        if self.is_held:
            about = top if about is None else about
            self._move(top, about + (top - about) * self._step() / before)

    def scroll(self, lines: float) -> None:
        """Back in time, for a number above 0."""
        if lines > 0:
            self.hold()
        if self._top is not None:
            self._move(self._top, self._top - lines * self._step())

    def _keep_times(self, height: int) -> None:
        """A view that is held and zoomed goes on showing the same stretch."""
        if self.is_held and self._zoom is not None:
            self._zoom, self._is_exact = self._step() * (self.height / height), True

    def _move(self, now: float, top: float) -> None:
        """No further back than fills the view, unless it is there already."""
        earliest = self._history.start + self.height * self._step()
        self._top = min(max(top, min(earliest, now)), max(self._history.stop, now))

    def _step(self) -> float:
        if self._zoom is not None:
            return self._zoom if self._is_exact else self._rounded(self._zoom)
        if not self.is_held and (whole := self._whole()):
            return (whole[1] - whole[0]) / self.height
        return self.usual_step

    def _rounded(self, seconds: float) -> float:
        """To whole rows or whole segments, so that all lines are alike."""
        for unit in (self.row_seconds, self.hop_seconds):
            if seconds > 0.7 * unit:
                return round(seconds / unit) * unit
        return seconds

    def _whole(self) -> Span | None:
        """The times of a stream that has ended, and is too short to fill the view."""
        history = self._history
        if not self.has_ended or not history.runs:
            return None
        start, stop = history.start, history.stop
        clock, slack = history.runs[-1].clock, 2 * (self.row_seconds + history.lead)
        # The last row may have only a part of its samples.
        if clock and self.stop_sample:
            end = clock.time_of(self.stop_sample)
            if abs(end - stop) < slack:
                start, stop = start - history.lead, end
        if self.duration:
            start = history.epoch_start - history.lead
            if clock:
                if abs(stop - start - self.duration) < slack:
                    stop = start + self.duration
                else:  # it has looped, or some of it was skipped
                    start = max(stop - self.duration, history.start)
        return (start, stop) if stop - start < self.height * self.usual_step else None
