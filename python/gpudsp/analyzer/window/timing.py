# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves the view through time, and orders from the feed what that needs."""

import time
from dataclasses import replace
from functools import partial

from PyQt5.QtCore import QObject, pyqtSignal

from ..feed import Captured, Feed, Settings, Status
from ..orders import Keep
from .band import Span
from .commands import Command
from .inspection import Inspection
from .model import Model
from .plots import Plots
from .time_panel import TimePanel, TimeStrip
from .time_readouts import cursor_line
from .time_view import Origin

_SETTLE_SECONDS = 0.12  # of a band that is being dragged
_SCREENS_A_KEY = 0.25


class TimeControls(QObject):
    paused_changed = pyqtSignal(bool)

    def __init__(self, feed: Feed, model: Model, plots: Plots) -> None:
        super().__init__(plots)
        self._feed, self._model, self._plots = feed, model, plots
        self._inspection = Inspection(feed, model)
        self.panel, self.strip = TimePanel(), TimeStrip(plots.strip)
        self._is_keeping = False
        self._seen: tuple[int, int] | None = None  # the latest capture
        self._band: Span | None = None
        self._band_due: float | None = None
        for pane in (plots.waterfall, plots.zero_span):
            pane.changed.connect(self._refresh)
        for name, switch in self.panel.switches.items():
            switch.chosen.connect(partial(self._set_view, name))
        self.panel.zoom_in.clicked.connect(lambda: self._zoom(2))
        self.panel.zoom_out.clicked.connect(lambda: self._zoom(0.5))
        self.strip.live.clicked.connect(self._go_live)
        self.strip.save.clicked.connect(self._save_box)

    def commands(self) -> list[Command]:
        return [
            Command("Zoom in in time", ". >", partial(self._zoom, 2)),
            Command("Zoom out in time", ", <", partial(self._zoom, 0.5)),
            Command("Earlier", "Shift+Down", partial(self._scroll, _SCREENS_A_KEY)),
            Command("Later", "Shift+Up", partial(self._scroll, -_SCREENS_A_KEY)),
            Command("Live", "0", self._go_live),
            Command("Row peaks", "W", partial(self._toggle, "row_peaks")),
            Command("Zero span", "Z", partial(self._toggle, "zero_span")),
            Command("Save box", "Ctrl+B", self._save_box),
        ]

    def take(self) -> None:
        """Bring the feed's frame and detail to the plots."""
        model = self._model
        if frame := self._feed.take():
            model.add(frame)
            if model.is_paused:
                model.time.hold()  # there may have been no row before
            else:
                self._plots.redraw()
        self._follow_hold()
        self._follow_band()
        if self._inspection.follow(self._plots.waterfall.span()):
            self._plots.redraw()
            self._write()

    def show_state(self, status: Status) -> None:
        view = self._model.time
        view.has_ended, view.duration = status.ended, status.duration
        kept = status.capturing.samples if status.capturing else ()
        view.stop_sample = kept[-1][1] if kept else None
        self._inspection.capturing = status.capturing
        latest = status.capturing.latest if status.capturing else None
        if latest and latest.frozen and (latest.serial, latest.start) != self._seen:
            self._freeze(latest)
        # A server that starts again has forgotten the band.
        is_unset = status.capturing and self._feed.settings().band == Settings().band
        if is_unset and self._band_due is None:
            self._send_band()
        self._refresh()

    def set_paused(self, is_paused: bool) -> None:
        model = self._model
        if is_paused:
            model.pause()
            model.time.hold()
        else:
            model.resume()
            model.time.release()
            model.markers.box = model.trigger_time = self._inspection.captured = None
        self._follow_hold()
        self.paused_changed.emit(is_paused)
        self._plots.redraw()
        self._write()

    def _go_live(self) -> None:
        self._model.time.reset()
        self.set_paused(False)

    def _zoom(self, factor: float) -> None:
        """About the box or the trigger, if that is in view."""
        model = self._model
        (start, stop), box = model.time.lines().times(), model.markers.box
        marks = sum(box.times) / 2 if box else None, model.trigger_time
        shown = (each for each in marks if each is not None and start <= each <= stop)
        model.time.zoom(factor, next(shown, None))
        self._refresh()

    def _scroll(self, screens: float) -> None:
        self._model.time.scroll(screens * self._model.time.height)
        self._refresh()

    def _toggle(self, name: str) -> None:
        self._set_view(name, not getattr(self._model.view, name))

    def _set_view(self, name: str, value: bool) -> None:
        setattr(self._model.view, name, value)
        self._refresh()

    def _save_box(self) -> None:
        if reason := self._inspection.why_not_save():
            self.panel.said.emit(reason)
        elif order := self._inspection.save_order():
            self._feed.order(order)

    def _freeze(self, captured: Captured) -> None:
        """Not before there are rows to place it by."""
        model = self._model
        if not (rows := model.history.holding(captured.sample)) or not rows.clock:
            return
        self._seen = captured.serial, captured.start
        samples = captured.start, max(captured.stop, captured.start + 1), captured.sample
        start, stop, model.trigger_time = map(rows.clock.time_of, samples)
        model.time.show((start, stop), Origin(model.trigger_time, "trigger"))
        model.markers.box, self._inspection.captured = None, captured
        self._is_keeping = True  # as the feed does, until it is told otherwise
        self.set_paused(True)

    def _follow_hold(self) -> None:
        is_held = self._model.time.is_held
        if is_held != self._is_keeping and self._inspection.capturing:
            self._is_keeping = is_held
            self._feed.order(Keep(is_held))

    def _follow_band(self) -> None:
        if self._model.markers.span != self._band:
            self._band = self._model.markers.span
            self._band_due = time.monotonic() + _SETTLE_SECONDS
        elif self._band_due is not None and time.monotonic() >= self._band_due:
            self._band_due = None
            self._send_band()

    def _send_band(self) -> None:
        settings, band = self._feed.settings(), self._band or Settings().band
        if settings.band != band:
            self._feed.configure(replace(settings, band=band))

    def _refresh(self) -> None:
        self._plots.redraw_time()
        self._write()

    def _write(self) -> None:
        model, waterfall = self._model, self._plots.waterfall
        waterfall.note = cursor_line(model, waterfall.span(), waterfall.columns())
        self.panel.show_state(model)
        self.strip.show_state(
            model, self._inspection.why_stretched(), self._inspection.why_not_save()
        )
