# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws the marked band's power against the waterfall's time."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg  # type: ignore[import-untyped]
from PyQt5.QtCore import QLineF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QPainter, QPen

from . import theme
from .axes import Axis, TimeAxis
from .band import Span, decibels
from .measurements import Cursor
from .model import Model
from .painting import tinted
from .pane import paint_notes
from .waterfall_pane import CURSOR_PEN, TRIGGER_PEN, WHEEL_NOTCH

_STEP_DB = 10


class ZeroSpanPane(pg.ViewBox):
    """Newest on the right, with a value for each line of the waterfall."""

    changed = pyqtSignal()  # the model's time or cursor, by the mouse

    def __init__(self, model: Model) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self._model = model
        self.time_axis, self.level_axis = TimeAxis("bottom", 64), Axis("left", 22)
        self.setYRange(-100, 0, padding=0)

    def redraw(self, times: Span) -> None:
        """With the time axis's range."""
        model = self._model
        if list(times) != self.state["viewRange"][0]:
            self.setXRange(*times, padding=0)
        if (power := model.zero_span()) is not None and (power > 0).any():
            self._fit(decibels(power[power > 0]))
        self.level_axis.set_offset(model.view.offset_db)
        if self.level_axis.labelText != model.power_unit():
            self.level_axis.setLabel(model.power_unit(), color=theme.DIM)
        self.update()

    def x_of(self, y: Any) -> Any:
        """Of a height in the waterfall."""
        return self.width() * (1 - y / self._model.time.height)

    def y_of(self, level: Any) -> Any:
        low, high = self.state["viewRange"][1]
        return (high - level) * (self.height() / (high - low))

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.save()
        painter.setClipRect(self.rect(), Qt.ClipOperation.IntersectClip)
        painter.fillRect(self.rect(), QColor(theme.PLOT))
        if (power := self._model.zero_span()) is None:
            hint = ["Right-drag across a signal to plot its power against time"]
            paint_notes(painter, self.rect(), hint, Qt.AlignmentFlag.AlignCenter)
        else:
            self._paint_lines(painter)
            x = self.x_of(np.arange(len(power)) + 0.5)
            y = self.y_of(decibels(power)).clip(-1, self.height() + 1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for column, name in ((1, "max"), (0, "average")):
                painter.setPen(QPen(QColor(theme.TRACES[name]), 0))
                painter.drawPath(pg.arrayToQPath(x, y[:, column], "finite"))
        painter.restore()

    def hoverEvent(self, event: Any) -> None:
        self._model.cursor = None if event.isExit() else Cursor(self._line(event), None)
        self.changed.emit()

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        time, notches = self._model.time, event.delta() / WHEEL_NOTCH
        time.zoom(2 ** (notches / 2), time.time_at(self._line(event)))
        event.accept()
        self.changed.emit()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        time, pixels = self._model.time, event.pos().x() - event.lastPos().x()
        time.scroll(pixels * time.height / self.width())
        event.accept()
        self.changed.emit()

    def _line(self, event: Any) -> float:
        x = self.mapFromScene(event.scenePos()).x()
        return float((1 - x / self.width()) * self._model.time.height)

    def _fit(self, levels: Any) -> None:
        """Only when they have left the plot, or use little of it."""
        low, high = self.state["viewRange"][1]
        least = _STEP_DB * math.floor((levels.min() - 2) / _STEP_DB)
        most = _STEP_DB * math.ceil((levels.max() + 2) / _STEP_DB)
        if not (0 <= least - low <= _STEP_DB and 0 <= high - most <= _STEP_DB):
            self.setYRange(least, most, padding=0)

    def _paint_lines(self, painter: QPainter) -> None:
        model, width, height = self._model, self.width(), self.height()
        painter.setPen(QPen(tinted(theme.TEXT, 26), 0))
        low, high = self.state["viewRange"][1]
        for level in self.level_axis.tickValues(low, high, height)[0][1]:
            painter.drawLine(QLineF(0, self.y_of(level), width, self.y_of(level)))
        marks = [(CURSOR_PEN, model.cursor.y)] if model.cursor else []
        if model.trigger_time is not None:
            marks.append((TRIGGER_PEN, model.time.y_of(model.trigger_time)))
        for pen, y in marks:
            if 0 <= (x := self.x_of(y)) <= width:
                painter.setPen(pen)
                painter.drawLine(QLineF(x, 0, x, height))
