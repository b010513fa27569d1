# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that the window shows, with no widget in it."""

import math

from ..feed import Frame
from .band import Band
from .history import History
from .measurements import Markers
from .preferences import View
from .traces import Glow, Traces


class Model:
    def __init__(self, view: View) -> None:
        self.view = view
        self.frame: Frame | None = None
        self.traces: Traces | None = None
        self.history: History | None = None
        self.glow = Glow()
        self.markers = Markers()
        self.segments = 0  # of all frames so far

    def add(self, frame: Frame) -> None:
        band, last, history = Band.of(frame), self.frame, self.history
        same_epoch = last is not None and last.epoch == frame.epoch
        if self.traces is None or self.traces.band != band or not same_epoch:
            self.traces, self.glow = Traces(band), Glow()
        if not history or (history.band, history.row_seconds) != (
            band,
            frame.row_seconds,
        ):
            self.history = history = History(band, frame.row_seconds)
        self.traces.add(frame, self.view.average_seconds)
        history.add(frame)
        if frame.settings.persistence:
            self.glow.add(frame, self.view.decay_seconds)
        else:
            self.glow = Glow()
        self.frame = frame
        self.segments += frame.segments

    def restart(self) -> None:
        self.glow = Glow()
        if self.traces:
            self.traces.restart()

    def offset(self) -> float:
        """What turns a bin's dBFS into the unit on show."""
        per_hz = self.view.density and self.frame
        return self.view.offset_db - (10 * math.log10(per_hz.rbw) if per_hz else 0)

    def power_unit(self) -> str:
        """With a calibration offset, levels are no longer relative to full scale."""
        return "dB" if self.view.offset_db else "dBFS"

    def unit(self) -> str:
        return self.power_unit() + ("/Hz" if self.view.density else "")
