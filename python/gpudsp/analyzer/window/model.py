# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that the window shows, with no widget in it."""

import copy
import math
from dataclasses import dataclass, field, replace
from functools import partial

from ..feed import Detail, Floats, Frame
from .band import Band, Span
from .history import History
from .lines import Flags, LineCache, Lines, picture, zero_span
from .measurements import Cursor, Markers
from .preferences import View
from .rows import Rows
from .time_view import TimeView
from .traces import Glow, Traces

_PASS_LINES = 4  # a sweep's passes come too slowly to fill the waterfall with one each


@dataclass
class _Spectrum:
    frame: Frame | None = None  # the latest
    traces: Traces | None = None
    glow: Glow = field(default_factory=Glow)
    segments: int = 0  # of all frames so far
    samples: tuple[int, int] | None = None  # if it is of these alone

    def add(self, frame: Frame, view: View) -> None:
        band, last = Band.of(frame), self.frame
        same_epoch = last is not None and last.epoch == frame.epoch
        if self.traces is None or self.traces.band != band or not same_epoch:
            self.traces, self.glow = Traces(band), Glow()
        self.traces.add(frame, view.average_seconds)
        if frame.settings.persistence:
            self.glow.add(frame, view.decay_seconds)
        else:
            self.glow = Glow()
        self.frame = frame
        self.segments += frame.segments


class Model:
    """While it is paused it takes in frames as ever, but shows the spectrum as it was."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.history = History()
        self.time = TimeView(self.history)
        self.detail: Rows | None = None  # finer rows, for some of what is on show
        self.trigger_time: float | None = None  # of the capture on show
        self.waterfall_cache, self.zero_span_cache = LineCache(), LineCache()
        self.markers = Markers()
        self.cursor: Cursor | None = None
        self._live = self._shown = _Spectrum()

    @property
    def frame(self) -> Frame | None:
        return self._shown.frame

    @property
    def traces(self) -> Traces | None:
        return self._shown.traces

    @property
    def glow(self) -> Glow:
        return self._shown.glow

    @property
    def segments(self) -> int:
        return self._shown.segments

    @property
    def newest_frame(self) -> Frame | None:
        return self._live.frame

    @property
    def is_paused(self) -> bool:
        return self._shown is not self._live

    def add(self, frame: Frame) -> None:
        self._live.add(frame, self.view)
        self.history.kept = self.time.lines().times() if self.time.is_held else None
        changed = self.history.add(frame)
        for cache in (self.waterfall_cache, self.zero_span_cache):
            cache.forget_from(changed)
        hop = frame.settings.hop / frame.samp_rate
        self.time.set_hop(hop if frame.row_samples else frame.row_seconds)
        self.time.row_lines = _PASS_LINES if frame.tunings > 1 else 1
        self.time.live_row_seconds = frame.row_seconds

    def pause(self) -> None:
        if not self.is_paused:
            traces, glow = copy.deepcopy((self._live.traces, self._live.glow))
            self._shown = replace(self._live, traces=traces, glow=glow)

    def pause_on(self, detail: Detail) -> None:
        """Show the spectrum of its samples, with what earlier ones gave of the same."""
        if not (frame := self._live.frame):
            return
        band, samples = Band.of(frame), (detail.look.start, detail.look.stop)
        rows = self.history.holding(sum(samples) // 2)
        tuning = frame.center_freq, frame.samp_rate
        if rows and rows.clock and (rows.clock.centre, rows.clock.rate) != tuning:
            band = rows.band
        traces = self._shown.traces
        if not traces or (traces.band, self._shown.samples) != (band, samples):
            traces = Traces(band)
        traces.add_detail(detail)
        self._shown = _Spectrum(frame, traces, Glow(), self._shown.segments, samples)

    def resume(self) -> None:
        self._shown = self._live

    def picture(self, lines: Lines, span: Span, width: int) -> tuple[Floats, Flags]:
        peaks = self.view.row_peaks
        return picture(self.history, self.detail, lines, span, width, peaks)

    def zero_span(self) -> Floats | None:
        """The marked band's power in each [line on show, (mean, peak)], newest first."""
        if not (band := self.markers.span):
            return None
        compute = partial(zero_span, self.history, self.detail, band=band)
        return self.zero_span_cache.get(self.time.lines(), (band, self.detail), compute)

    def restart(self) -> None:
        self._live.glow = Glow()
        if self._live.traces:
            self._live.traces.restart()

    def offset(self) -> float:
        """What turns a bin's dBFS into the unit on show."""
        return self.offset_at(self.traces.band.rbw if self.traces else 1.0)

    def offset_at(self, rbw: float) -> float:
        return self.view.offset_db - (10 * math.log10(rbw) if self.view.density else 0)

    def power_unit(self) -> str:
        """With a calibration offset, levels are no longer relative to full scale."""
        return "dB" if self.view.offset_db else "dBFS"

    def unit(self) -> str:
        return self.power_unit() + ("/Hz" if self.view.density else "")
