# SPDX-License-Identifier: GPL-3.0-or-later
"""Moves the view through time, and orders from the feed what that needs."""

from PyQt5.QtCore import QObject, pyqtSignal
from PyQt5.QtWidgets import QWidget

from ..feed import Feed, Status
from .commands import Command
from .model import Model
from .plots import Plots


class TimeControls(QObject):
    paused_changed = pyqtSignal(bool)

    def __init__(self, feed: Feed, model: Model, plots: Plots) -> None:
        super().__init__(plots)
        self._feed, self._model, self._plots = feed, model, plots
        self._is_paused = False
        self.panel = QWidget()

    def commands(self) -> list[Command]:
        return []

    def take(self) -> None:
        if not self._is_paused and (frame := self._feed.take()):
            self._model.add(frame)
            self._plots.redraw()

    def show_state(self, status: Status) -> None:
        pass

    def set_paused(self, is_paused: bool) -> None:
        self._is_paused = is_paused
        self.paused_changed.emit(is_paused)
