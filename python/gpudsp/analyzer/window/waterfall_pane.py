# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws the waterfall, with the flagger's mask, and its colour bar."""

from typing import Any

import numpy as np
import pyqtgraph as pg  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QPainter, QPen

from . import theme
from .axes import TimeAxis
from .band import decibels
from .lines import Lines
from .measurements import Box, Cursor
from .model import Model
from .painting import tinted
from .pane import Pane, image_of, paint_notes

WHEEL_NOTCH = 120
_NOTCHES_A_SCREEN = 8

# The plain colours, then the same mixed evenly with the flag's.
_HALF = np.uint32(0x7F7F7F)
_TINTED = (theme.WATERFALL >> 1 & _HALF) + (QColor(theme.FLAG).rgb() >> 1 & _HALF)
_COLOURS = np.concatenate([theme.WATERFALL, _TINTED | 0xFF000000]).astype(np.uint32)

TRIGGER_PEN = QPen(QColor(theme.ALARM), 0, Qt.PenStyle.DashLine)
CURSOR_PEN = QPen(tinted(theme.TEXT, 110), 0)


class ColourBar(pg.ViewBox):
    """Its vertical range is the waterfall's levels: drag or scroll to change them."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self.setMouseEnabled(x=False)
        self._pixels = theme.WATERFALL[::-1, None].copy()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.drawImage(self.rect(), image_of(self._pixels))


class WaterfallPane(Pane):
    """Newest on top. Its vertical range is only for the axis: see `Model.time`."""

    changed = pyqtSignal()  # the model's time, cursor or box, by the mouse

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.time_axis = TimeAxis("left", 36)
        self.note = ""  # the cursor's reading
        self.setMouseEnabled(y=False)

    def paint(self, painter: QPainter, *_: object) -> None:
        model, view = self._model, self._model.view
        looks = self.span(), self.columns(), view.colours, view.row_peaks, model.detail
        pixels = model.waterfall_cache.get(model.time.lines(), looks, self._pixels)
        painter.save()
        painter.setClipRect(self.rect(), Qt.ClipOperation.IntersectClip)
        painter.drawImage(QPointF(0, 0), image_of(pixels))
        self._paint_marks(painter)
        if (cursor := model.cursor) and self.note:
            # At the top, as messages cover the bottom, and away from the pointer.
            flags, middle = Qt.AlignmentFlag, sum(self.span()) / 2
            is_left = cursor.hz is not None and cursor.hz < middle
            side = flags.AlignRight if is_left else flags.AlignLeft
            paint_notes(painter, self.rect(), [self.note], side | flags.AlignTop)
        painter.restore()

    def hoverEvent(self, event: Any) -> None:
        if event.isExit():
            self._model.cursor = None
        else:
            self._model.cursor = Cursor(event.pos().y(), self.hz_at(event.pos().x()))
        self.changed.emit()

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        time, notches = self._model.time, event.delta() / WHEEL_NOTCH
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            time.scroll(-notches * time.height / _NOTCHES_A_SCREEN)
        elif axis == 1 or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            y = self.mapFromScene(event.scenePos()).y()
            time.zoom(2 ** (notches / 2), time.time_at(y))
        else:
            super().wheelEvent(event, axis)
            return
        event.accept()
        self.changed.emit()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        time, keys = self._model.time, event.modifiers()
        if axis is None and keys & Qt.KeyboardModifier.ControlModifier:
            event.accept()
            self._drag_box(event.buttonDownPos(), event.pos())
        else:
            is_plain = event.button() == Qt.MouseButton.LeftButton and not keys
            if axis == 1 or (is_plain and time.is_held):
                event.accept()
                time.scroll(event.lastPos().y() - event.pos().y())
            if axis != 1:
                super().mouseDragEvent(event, axis)
        self.changed.emit()

    def _drag_box(self, *corners: QPointF) -> None:
        history, time = self._model.history, self._model.time
        time.hold()
        if not history.runs:
            return
        times = [time.time_at(min(max(at.y(), 0), time.height)) for at in corners]
        # The samples of one box follow each other, at one tuning.
        first, last = history.extent(history.nearest(times[0]).clock)
        start, stop = sorted(min(max(each, first), last) for each in times)
        low, high = sorted(
            self.hz_at(min(max(at.x(), 0), self.columns())) for at in corners
        )
        box = Box((start, stop), (low, high)) if start < stop and low < high else None
        if box != self._model.markers.box:  # the same one keeps its measurement
            self._model.markers.box = box

    def _pixels(self, lines: Lines) -> NDArray[np.uint32]:
        power, flagged = self._model.picture(lines, self.span(), self.columns())
        low, high = self._model.view.colours
        shades: Any = (decibels(power) - low) * (255 / (high - low))
        shades = np.fmin(np.fmax(shades, 0), 255).astype(np.intp)
        return np.asarray(_COLOURS.take(shades + 256 * flagged))

    def _paint_marks(self, painter: QPainter) -> None:
        model, width, height = self._model, self.columns(), self.height()

        # Qt's coordinates overflow far beyond the plot.
        def x_of(hz: float) -> float:
            return float(min(max(self.x_of(hz), -1), width + 1))

        def y_of(time: float) -> float:
            return min(max(model.time.y_of(time), -1), height + 1)

        painter.setPen(QColor(theme.ACCENT))
        for x in map(x_of, model.markers.span or ()):
            painter.drawLine(QLineF(x, 0, x, height))
        if model.trigger_time is not None:
            painter.setPen(TRIGGER_PEN)
            y = y_of(model.trigger_time)
            painter.drawLine(QLineF(0, y, width, y))
        if box := model.markers.box:
            painter.setPen(QColor("white"))
            painter.setBrush(tinted("white", 20))
            corners = map(QPointF, map(x_of, box.band), map(y_of, box.times))
            painter.drawRect(QRectF(*corners).normalized())
        if cursor := model.cursor:
            painter.setPen(CURSOR_PEN)
            painter.drawLine(QLineF(0, cursor.y, width, cursor.y))
            if cursor.hz is not None:
                painter.drawLine(QLineF(x_of(cursor.hz), 0, x_of(cursor.hz), height))
