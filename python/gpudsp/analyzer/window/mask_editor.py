# SPDX-License-Identifier: GPL-3.0-or-later
"""The mask as the spectrum shows it, and what the mouse does to it."""

from typing import Any

import numpy as np
from PyQt5.QtCore import QObject, QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QPainter, QPen

from ..orders import Mask
from . import theme
from .masks import EMPTY, Outline, Values
from .model import Model
from .painting import polyline, tinted
from .pane import Pane

_REACH = 7  # pixels, within which the pointer takes hold of a point
_MOST_HANDLES = 64  # with more points in view, they are too close to take hold of
_FAR = 10_000  # pixels beyond the plot; Qt fills no larger shapes


class MaskEditor(QObject):
    """Shows `mask`, and reports an edit for its owner to put there."""

    edited = pyqtSignal(object)  # a Mask, or None

    def __init__(self, pane: Pane, model: Model) -> None:
        super().__init__(pane)
        self._pane, self._model = pane, model
        self.mask: Mask | None = None
        self.is_armed = self.is_editing = False
        self._draft: Outline | None = None  # during a drag
        self._held: int | None = None  # the point that is dragged
        self._shown: tuple[object, Values, Values] | None = None

    def click(self, event: Any) -> None:
        """The left button adds a point, and the right one removes it."""
        outline, index = self._outline(), self._point_near(event.pos())
        hz, level = self._at(event.pos())
        if event.button() == Qt.MouseButton.RightButton:
            if index is not None:
                self._report(outline.without_point(index))
        elif not self.mask:
            low, high = self._pane.span()
            self._report(EMPTY.with_line((low, level), (high, level)))
        elif index is None:
            self._report(outline.with_point(hz, level))

    def drag(self, event: Any) -> None:
        """Moves the point where it began, or else draws a line."""
        if event.isStart():
            self._held = self._point_near(event.buttonDownPos())
        outline, end = self._outline(), self._at(event.pos())
        if self._held is None or self._held >= len(outline.hertz):
            self._draft = outline.with_line(self._at(event.buttonDownPos()), end)
        else:
            self._draft = outline.with_point_moved(self._held, *end)
        if event.isFinish():
            draft, self._draft = self._draft, None
            self._report(draft)
        self._pane.update()

    def set_editing(self, is_editing: bool) -> None:
        self.is_editing, self._draft = is_editing, None
        if is_editing:
            self._pane.setCursor(Qt.CursorShape.CrossCursor)
        else:
            self._pane.unsetCursor()
        self._pane.update()

    def paint(self, painter: QPainter) -> None:
        if not (self.mask or self._draft):
            return
        x, y = self._pixels()
        if not len(x):
            return
        colour = theme.ARMED_MASK if self.is_armed else theme.MASK
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted(colour, 30))
        top = min(y.min(), 0)
        painter.drawPolygon(polyline(np.r_[x[0], x, x[-1]], np.r_[top, y, top]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colour), 0))
        painter.drawPolyline(polyline(x, y))
        if self.is_editing:
            for at in self._handles(self._draft or self._outline()).values():
                painter.fillRect(QRectF(at.x() - 3, at.y() - 3, 6, 6), QColor(colour))

    def _rbw(self) -> float:
        return self._model.traces.band.rbw if self._model.traces else 1.0

    def _outline(self) -> Outline:
        return Outline.of(self.mask, self._rbw()) if self.mask else EMPTY

    def _report(self, outline: Outline) -> None:
        density = self.mask.density if self.mask else self._model.view.density
        is_line = len(outline.hertz) > 1
        self.edited.emit(outline.mask(density, self._rbw()) if is_line else None)

    def _at(self, pixel: QPointF) -> tuple[float, float]:
        """The frequency and the level of a pixel, or of the nearest in the plot."""
        pane, (low, high) = self._pane, self._pane.levels()
        part = min(max(pixel.y() / pane.height(), 0), 1)
        hz = pane.hz_at(min(max(pixel.x(), 0), pane.columns()))
        return hz, high - part * (high - low)

    def _y_of(self, levels: Any) -> Any:
        (low, high), height = self._pane.levels(), self._pane.height()
        return np.clip((high - levels) * (height / (high - low)), -_FAR, _FAR)

    def _handles(self, outline: Outline) -> dict[int, QPointF]:
        pane = self._pane
        inside = outline.within((pane.hz_at(-_REACH), pane.hz_at(pane.width() + _REACH)))
        if inside.stop - inside.start > _MOST_HANDLES:
            return {}
        return {
            n: QPointF(pane.x_of(outline.hertz[n]), self._y_of(outline.levels[n]))
            for n in range(inside.start, inside.stop)
        }

    def _point_near(self, pixel: QPointF) -> int | None:
        distances = {
            index: np.hypot(at.x() - pixel.x(), at.y() - pixel.y())
            for index, at in self._handles(self._outline()).items()
        }
        near = [index for index, distance in distances.items() if distance <= _REACH]
        return min(near, key=distances.__getitem__, default=None)

    def _pixels(self) -> tuple[Values, Values]:
        """A mask can have a million points, so this is not worked out for each frame."""
        pane = self._pane
        key = self.mask, self._rbw(), pane.span(), pane.columns()
        if self._draft or not self._shown or self._shown[0] != key:
            hertz, levels = (self._draft or self._outline()).cut_to(pane.span())
            x = pane.x_of(hertz)
            if len(x) > 2 * pane.columns():  # each pixel shows its lowest limit
                starts = np.unique(x.astype(int), return_index=True)[1]
                x, levels = x[starts], np.minimum.reduceat(levels, starts)
            self._shown = None if self._draft else key, x, levels
        return self._shown[1], self._y_of(self._shown[2])
