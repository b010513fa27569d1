# SPDX-License-Identifier: GPL-3.0-or-later
"""The widget that draws a `Feed`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtWidgets import QFileDialog, QGridLayout, QScrollArea, QVBoxLayout, QWidget

from ...errors import GpudspError, printable
from ..feed import Feed
from . import commands, export, readouts, theme
from .commands import Command
from .fields import loose_label
from .model import Model
from .plots import Plots
from .preferences import View
from .settings_panel import SIZES, SettingsPanel
from .source_panel import SourcePanel
from .status_bar import StatusBar

_FRAME_MS, _TEXT_MS, _SETTLE_MS = 25, 200, 120
_PANEL_WIDTH = 226


class AnalyzerWidget(QWidget):
    """Takes frames on a timer until `stop`. Whoever opened the feed closes it."""

    def __init__(
        self, feed: Feed, view: View | None = None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.feed = feed
        self.model = Model(view or View())
        settings = feed.settings()
        self.plots = Plots(self.model, (settings.min_db, settings.max_db))
        self.source_panel, self.settings_panel = SourcePanel(feed), SettingsPanel()
        self.heading, self.status_bar = loose_label(), StatusBar()
        self._side = QScrollArea()
        self.tool_bar, self.commands = commands.install(self, *self._commands())
        self._lay_out()

        self._timers = [
            self._timer(_FRAME_MS, self._take),
            self._timer(_TEXT_MS, self._write),
        ]
        self._settle = self._timer(_SETTLE_MS, self._follow_view)
        self._settle.setSingleShot(True)
        self.plots.moved.connect(self._settle.start)
        self.settings_panel.setting_chosen.connect(self._set_setting)
        self.settings_panel.view_chosen.connect(self._set_view)
        self.source_panel.refused.connect(self._say)
        for pane in (self.plots.spectrum, self.plots.waterfall):
            pane.picked.connect(self._pick)
            pane.spanned.connect(self._span)
            pane.tuned.connect(self.source_panel.tune)
        self.commands["Delta"].setChecked(self.model.view.delta)
        self._refresh()
        for timer in self._timers:
            timer.start()

    def stop(self) -> None:
        """Leave the feed alone from now on."""
        for timer in (*self._timers, self._settle):
            timer.stop()

    def _timer(self, milliseconds: int, run: Callable[[], None]) -> QTimer:
        timer = QTimer(self)
        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.setInterval(milliseconds)
        timer.timeout.connect(run)
        return timer

    def _commands(self) -> tuple[list[list[Command]], list[Command]]:
        plots, markers = self.plots, self.model.markers
        buttons = [
            [
                Command("Pause", "Space", self._refresh, checkable=True),
                Command("Clear", "C", self.model.restart),
                Command("Autoscale", "A", plots.autoscale),
                Command("Full span", "F", plots.full_span),
            ],
            [
                Command("Peak", "P", partial(self._search, markers.to_peak)),
                Command("Next peak", "N", partial(self._search, markers.to_next_peak)),
                Command("Add marker", "M", self._add_marker),
                Command("Delta", "D", self._set_delta, checkable=True),
                Command("Markers off", "X", self._clear_markers),
            ],
            [
                Command("Save PNG", "Ctrl+S", partial(self._save, "png")),
                Command("Save CSV", "Ctrl+E", partial(self._save, "csv")),
            ],
            [
                Command(
                    "Panel", "H", lambda: self._side.setVisible(self._side.isHidden())
                ),
                Command("Help", "F1 ?", self._help, checkable=True),
            ],
        ]
        return buttons, [
            Command("Zoom in", "+ =", partial(plots.zoom, 2)),
            Command("Zoom out", "-", partial(plots.zoom, 0.5)),
            Command("Pan left", "Left", partial(plots.pan, -0.2)),
            Command("Pan right", "Right", partial(plots.pan, 0.2)),
            Command("Smaller FFT", "[", partial(self._step_size, larger=False)),
            Command("Larger FFT", "]", partial(self._step_size, larger=True)),
        ]

    def _lay_out(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(theme.STYLE)
        self.heading.setContentsMargins(58, 2, 0, 0)
        panels = QWidget()
        column = QVBoxLayout(panels)
        column.setContentsMargins(4, 0, 10, 0)
        column.addWidget(self.source_panel)
        column.addWidget(self.settings_panel)
        column.addStretch()
        self._side.setWidget(panels)
        self._side.setWidgetResizable(True)
        self._side.setFixedWidth(_PANEL_WIDTH)
        self._side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.tool_bar, 0, 0, 1, 2)
        grid.addWidget(self.heading, 1, 0)
        grid.addWidget(self.plots, 2, 0)
        grid.addWidget(self._side, 1, 1, 2, 1)
        grid.addWidget(self.status_bar.notice, 3, 0, 1, 2)
        grid.addWidget(self.status_bar, 4, 0, 1, 2)
        grid.setRowStretch(2, 1)
        self.setFocusProxy(self.plots.widget(0))
        self.setFocus()

    def _take(self) -> None:
        # While paused the feed goes on merging, so no peak is lost.
        if not self.commands["Pause"].isChecked() and (frame := self.feed.take()):
            self.model.add(frame)
            self.plots.redraw()

    def _write(self) -> None:
        """Text changes slowly enough to be read."""
        status, spectrum = self.feed.status(), self.plots.spectrum
        self.status_bar.show_state(status, spectrum.frames_painted)
        self.source_panel.show_state(status, self.model.frame)
        self.settings_panel.show_state(self.feed.settings(), self.model.view)
        self.heading.setText(readouts.view_line(self.model, spectrum.span()))
        if (notes := readouts.marker_lines(self.model)) != spectrum.notes:
            spectrum.notes = notes
            spectrum.update()
        # A server that starts again has forgotten the view.
        if not self._settle.isActive():
            self._follow_view()

    def _refresh(self) -> None:
        self._write()
        self.plots.redraw()

    def _say(self, message: str) -> None:
        self.status_bar.say(printable(message))
        self._write()

    def _follow_view(self) -> None:
        if traces := self.model.traces:
            spectrum, before = self.plots.spectrum, self.feed.settings()
            low, high = spectrum.levels()
            span = traces.band.fractions(spectrum.span())
            after = replace(before, min_db=low, max_db=high, span=span)
            if after != before:
                self.feed.configure(after)

    def _set_setting(self, name: str, value: Any) -> None:
        self.feed.configure(replace(self.feed.settings(), **{name: value}))
        self._write()

    def _set_view(self, name: str, value: Any) -> None:
        setattr(self.model.view, name, value)
        self._refresh()

    def _set_delta(self) -> None:
        if len(self.model.markers.hz) == 1 and self.commands["Delta"].isChecked():
            self.model.markers.add()
        self._set_view("delta", self.commands["Delta"].isChecked())

    def _step_size(self, larger: bool) -> None:
        now = self.feed.settings().nfft
        if sizes := [size for size in SIZES if size != now and (size > now) == larger]:
            self._set_setting("nfft", sizes[0 if larger else -1])

    def _search(self, move: Callable[..., None], span: Any = None) -> None:
        if (traces := self.model.traces) and traces.power:
            power = traces.power[self.model.view.marker_trace]
            move(power, traces.band, span or self.plots.spectrum.span())
            self._refresh()

    def _pick(self, low: float, high: float) -> None:
        self._search(self.model.markers.to_peak, (low, high))

    def _span(self, low: float, high: float) -> None:
        first, last = self.plots.spectrum.span()
        low, high = max(low, first), min(high, last)
        self.model.markers.span = (low, high) if low < high else None
        self._refresh()

    def _add_marker(self) -> None:
        markers = self.model.markers
        if markers.add() or not markers.hz:
            self._search(markers.to_next_peak)
        self._refresh()

    def _clear_markers(self) -> None:
        self.model.markers.clear()
        self._refresh()

    def _help(self) -> None:
        seconds = float("inf") if self.commands["Help"].isChecked() else 0
        self.status_bar.say(commands.help_text(self.commands), seconds)
        self._write()

    def _save(self, kind: str) -> None:
        dialog = QFileDialog(self, f"Save as {kind.upper()}", "", f"*.{kind}")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(kind)
        dialog.selectFile(f"spectrum.{kind}")
        dialog.fileSelected.connect(partial(self._write_file, kind))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _write_file(self, kind: str, path: str) -> None:
        try:
            if kind == "png":
                export.write_png(path, self.grab())
            else:
                export.write_csv(path, self.model)
        except GpudspError as error:
            self._say(str(error))
        else:
            self._say(f"Saved {path}")
