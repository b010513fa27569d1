# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands and the clicks that move the markers."""

from collections.abc import Callable
from functools import partial

from PyQt5.QtCore import QObject, pyqtSignal

from .band import Span
from .commands import Action, Command
from .model import Model
from .pane import Pane


class MarkerControls(QObject):
    changed = pyqtSignal()

    def __init__(self, model: Model, spectrum: Pane) -> None:
        super().__init__(spectrum)
        self._model, self._spectrum, self._markers = model, spectrum, model.markers
        self._delta = Command("Delta", "D", self._set_delta, checkable=True).action()
        self._delta.setChecked(model.view.delta)

    def commands(self) -> list[Command | Action]:
        return [
            Command("Peak", "P", partial(self._search, self._markers.to_peak)),
            Command("Next peak", "N", partial(self._search, self._markers.to_next_peak)),
            Command("Add marker", "M", self._add),
            self._delta,
            Command("Markers off", "X", self._clear),
        ]

    def pick(self, low: float, high: float) -> None:
        """Move the active marker to the highest bin between these."""
        self._search(self._markers.to_peak, (low, high))

    def mark_band(self, low: float, high: float) -> None:
        first, last = self._spectrum.span()
        low, high = max(low, first), min(high, last)
        self._markers.span = (low, high) if low < high else None
        self.changed.emit()

    def _search(self, move: Callable[..., None], span: Span | None = None) -> None:
        if (traces := self._model.traces) and traces.power:
            power = traces.power[self._model.view.marker_trace]
            move(power, traces.band, span or self._spectrum.span())
            self.changed.emit()

    def _add(self) -> None:
        if self._markers.add() or not self._markers.hz:
            self._search(self._markers.to_next_peak)
        self.changed.emit()

    def _set_delta(self) -> None:
        self._model.view.delta = self._delta.isChecked()
        if len(self._markers.hz) == 1 and self._delta.isChecked():
            self._markers.add()
        self.changed.emit()

    def _clear(self) -> None:
        self._markers.clear()
        self.changed.emit()
