# SPDX-License-Identifier: GPL-3.0-or-later
"""The widget that draws a `Feed`: it lays out the window's parts and joins them."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, cast

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtWidgets import QGridLayout, QWidget

from ..feed import Capturing, Feed
from . import commands, dialogs, export, readouts, theme
from .commands import Action, Command
from .fields import Section, loose_label
from .help_sheet import HelpSheet
from .listen_panel import ListenPanel
from .marker_controls import MarkerControls
from .mask_panel import MaskPanel
from .model import Model
from .ordering import Ordering, is_sweep, why_no_capture
from .plots import Plots
from .preferences import View
from .settings_panel import SettingsPanel
from .side_panel import SidePanel
from .signals_panel import SignalsPanel
from .source_panel import SourcePanel
from .status_bar import StatusBar
from .storage_panel import StoragePanel
from .timing import TimeControls
from .trigger_panel import TriggerPanel
from .zoom_controls import ZoomControls

_FRAME_MS, _TEXT_MS = 25, 200
_BUTTONS = [
    ["Pause", "Clear", "Autoscale", "Full span"],
    ["Peak", "Next peak", "Markers"],
    ["Arm", "Capture", "Record", "Listen"],
    ["Save", "Panel", "Help"],
]
_MENUS = {
    "Markers": ["Add marker", "Delta", "Markers off"],
    "Save": ["Save PNG", "Save CSV"],
}


class AnalyzerWidget(QWidget):
    """Takes frames on a timer until `stop`. Whoever opened the feed closes it."""

    def __init__(
        self,
        feed: Feed,
        view: View | None = None,
        parent: QWidget | None = None,
        flagged: Collection[str] = (),
    ) -> None:
        super().__init__(parent)
        self.feed = feed
        self.model = model = Model(view or View())
        settings = feed.settings()
        self.plots = plots = Plots(model, (settings.min_db, settings.max_db))
        self.timing = TimeControls(feed, model, plots)
        self._zoom = ZoomControls(feed, model, plots)
        self._markers = MarkerControls(model, plots.spectrum)
        self._ordering = ordering = Ordering(feed, model.view, flagged)
        self.source_panel, self.settings_panel = SourcePanel(feed), SettingsPanel()
        self.mask_panel = MaskPanel(ordering, model, plots.spectrum)
        self.trigger_panel = TriggerPanel(ordering, self.mask_panel.from_trace)
        self.storage_panel = StoragePanel(ordering)
        self.listen_panel = ListenPanel(ordering, model, plots.spectrum)
        self.signals_panel = SignalsPanel(model)
        self.side_panel = SidePanel(model.view, self._sections())
        self.heading, self.status_bar = loose_label(), StatusBar()
        self.help_sheet = HelpSheet()
        self.commands = commands.install(self, self._commands())
        self.tool_bar = commands.tool_bar(self.commands, _BUTTONS, _MENUS)
        self._lay_out()
        self._join()
        self._refresh()
        self._timers = [
            self._timer(_FRAME_MS, self.timing.take),
            self._timer(_TEXT_MS, self._write),
        ]

    def stop(self) -> None:
        """Leave the feed alone from now on."""
        for timer in self.findChildren(QTimer):
            cast(QTimer, timer).stop()

    def _timer(self, milliseconds: int, run: Callable[[], None]) -> QTimer:
        timer = QTimer(self)
        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(run)
        timer.start(milliseconds)
        return timer

    def _sections(self) -> list[Section]:
        return [
            self.source_panel,
            *self.settings_panel.sections,
            self.timing.panel,
            self.mask_panel,
            self.trigger_panel,
            self.storage_panel,
            self.listen_panel,
            self.signals_panel,
        ]

    def _commands(self) -> list[Command | Action]:
        trigger, side = self.trigger_panel, self.side_panel
        return [
            Command("Pause", "Space", self._pause, checkable=True),
            Command("Clear", "C", self.model.restart),
            *self._zoom.commands(),
            *self.settings_panel.commands(),
            *self._markers.commands(),
            *self.timing.commands(),
            self.mask_panel.draw,
            self.mask_panel.undo,
            trigger.arm,
            trigger.capture,
            trigger.record,
            self.listen_panel.listen,
            self.signals_panel.toggle,
            Command("Save PNG", "Ctrl+S", partial(self._save, "png", self._write_png)),
            Command("Save CSV", "Ctrl+E", partial(self._save, "csv", self._write_csv)),
            Command("Panel", "H", lambda: side.setVisible(side.isHidden())),
            Command("Help", "F1 ?", self._help, checkable=True),
        ]

    def _lay_out(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(theme.STYLE)
        self.heading.setContentsMargins(58, 2, 0, 0)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        grid.addWidget(self.tool_bar, 0, 0, 1, 2)
        grid.addWidget(self.heading, 1, 0)
        grid.addWidget(self.plots, 2, 0)
        grid.addWidget(self.side_panel, 1, 1, 2, 1)
        grid.addWidget(self.status_bar, 3, 0, 1, 2)
        grid.setRowStretch(2, 1)
        # These lie over the plots, which so keep their size when a message comes.
        self.status_bar.notice.lie_over(self.plots, self)
        self.help_sheet.lie_over(self.plots, self)
        self.setFocusProxy(self.plots.widget(0))
        self.setFocus()

    def _join(self) -> None:
        self.timing.paused_changed.connect(self.commands["Pause"].setChecked)
        self.source_panel.sought.connect(partial(self.timing.set_paused, False))
        self._markers.changed.connect(self._refresh)
        self.settings_panel.setting_chosen.connect(self._set_setting)
        self.settings_panel.view_chosen.connect(self._set_view)
        self.signals_panel.switched.connect(partial(self._set_setting, "signals"))
        for go_to in (self._zoom.go_to, self._markers.pick, self.listen_panel.go_to):
            self.signals_panel.chosen.connect(go_to)
        for pane in (self.plots.spectrum, self.plots.waterfall):
            pane.picked.connect(self._markers.pick)
            pane.picked.connect(self.listen_panel.pick)
            pane.spanned.connect(self._markers.mark_band)
            pane.tuned.connect(self.source_panel.tune)
        self._ordering.refused.connect(self.status_bar.say)
        for section in self.side_panel.sections.values():
            section.said.connect(self.status_bar.say)

    def _write(self) -> None:
        """Text changes slowly enough to be read."""
        status, settings = self.feed.status(), self.feed.settings()
        frame, spectrum = self.model.newest_frame, self.plots.spectrum
        capturing, why_not = (
            status.capturing or Capturing(),
            why_no_capture(status, frame),
        )
        self._ordering.restore(status)
        self.status_bar.show_state(status, spectrum.frames_painted, self.model.is_paused)
        self.source_panel.show_state(status, frame)
        self.settings_panel.show_state(settings, self.model.view, is_sweep(frame))
        self.timing.show_state(status)
        self.mask_panel.show_state(capturing.armed, why_not)
        self.trigger_panel.show_state(capturing, frame, why_not)
        self.storage_panel.show_state(capturing, why_not)
        self.listen_panel.show_state(status.listening)
        self.signals_panel.show_state(settings.signals, status.signals)
        self.heading.setText(readouts.view_line(self.model, spectrum.span()))
        if (notes := readouts.marker_lines(self.model)) != spectrum.notes:
            spectrum.notes = notes
            spectrum.update()
        self._zoom.follow()

    def _refresh(self) -> None:
        self._write()
        self.plots.redraw()

    def _set_setting(self, name: str, value: Any) -> None:
        self.feed.configure(replace(self.feed.settings(), **{name: value}))
        self._write()

    def _set_view(self, name: str, value: Any) -> None:
        setattr(self.model.view, name, value)
        self._refresh()

    def _pause(self) -> None:
        self.timing.set_paused(self.commands["Pause"].isChecked())
        self._refresh()

    def _help(self) -> None:
        self.help_sheet.show_keys(self.actions(), self.commands["Help"].isChecked())

    def _save(self, kind: str, write: Callable[[str], None]) -> None:
        dialogs.ask_to_save(self, f"spectrum.{kind}", write, self.status_bar.say)

    def _write_png(self, path: str) -> None:
        export.write_png(path, self.grab())

    def _write_csv(self, path: str) -> None:
        export.write_csv(path, self.model)
