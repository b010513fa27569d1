# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws the waterfall, with the flagger's mask, and its colour bar."""

from typing import Any

import numpy as np
import pyqtgraph as pg  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PyQt5.QtCore import QPointF
from PyQt5.QtGui import QColor, QPainter

from . import theme
from .history import ROWS, History
from .model import Model
from .pane import Pane, image_of

# The plain colours, then the same mixed evenly with the flag's.
_HALF = np.uint32(0x7F7F7F)
_TINTED = (theme.WATERFALL >> 1 & _HALF) + (QColor(theme.FLAG).rgb() >> 1 & _HALF)
_COLOURS = np.concatenate([theme.WATERFALL, _TINTED | 0xFF000000]).astype(np.uint32)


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
    """One row a pixel, newest on top. Only rows that changed are coloured."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self._pixels = np.zeros((ROWS, 1), np.uint32)
        self._view: object = None
        self._colours: object = None
        self.setMouseEnabled(y=False)
        self.invertY()

    def paint(self, painter: QPainter, *_: object) -> None:
        if (history := self._model.history) is None:
            painter.fillRect(self.rect(), QColor(theme.PLOT))
            return
        slots = history.newest(int(self.height()))
        if not len(slots):
            return
        self._catch_up(history, slots)
        upper = self._pixels[slots[0] : slots[0] + len(slots)]
        painter.drawImage(QPointF(0, 0), image_of(upper))
        if rest := len(slots) - len(upper):
            painter.drawImage(QPointF(0, len(upper)), image_of(self._pixels[:rest]))
        if span := self._model.markers.span:
            painter.setPen(QColor(theme.ACCENT))
            for x in map(self.x_of, span):
                if 0 <= x < self.columns():
                    painter.drawLine(QPointF(x, 0), QPointF(x, len(slots) - 1))

    def _catch_up(self, history: History, slots: NDArray[np.intp]) -> None:
        view = history, self.span(), self.columns(), len(slots)
        colours = self._model.view.colours
        if view != self._view:
            history.look_at(history.band.fractions(self.span()), *view[2:])
            self._pixels = np.zeros((ROWS, self.columns()), np.uint32)
        elif colours == self._colours:
            slots = slots[history.changed[slots]]
        self._view, self._colours = view, colours
        history.changed[:] = False
        levels, flagged = history.pixels(slots)
        shades: Any = (levels - colours[0]) * (255 / (colours[1] - colours[0]))
        shades = np.fmin(np.fmax(shades, 0), 255).astype(np.intp)
        self._pixels[slots] = _COLOURS.take(shades + 256 * flagged)
