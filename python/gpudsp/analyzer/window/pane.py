# SPDX-License-Identifier: GPL-3.0-or-later
"""What the spectrum and the waterfall share: a frequency scale and the mouse."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg  # type: ignore[import-untyped]
from numpy.typing import NDArray
from PyQt5.QtCore import QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QFont, QImage, QPainter

from . import theme
from .band import Span
from .painting import tinted


def paint_notes(painter: QPainter, area: QRectF, notes: list[str], corner: Any) -> None:
    """Lines of text in the corner of a plot that Qt's alignment flags name."""
    if not notes:
        return
    font = QFont("monospace")
    font.setStyleHint(QFont.StyleHint.TypeWriter)
    font.setPixelSize(12)
    painter.setFont(font)
    text = "\n".join(notes)
    box = painter.boundingRect(area.adjusted(14, 10, -14, -10), int(corner), text)
    painter.fillRect(box.adjusted(-8, -4, 8, 4), tinted(theme.WINDOW, 215))
    painter.setPen(QColor(theme.TEXT))
    painter.drawText(box, int(Qt.AlignmentFlag.AlignLeft), text)


def image_of(pixels: NDArray[np.uint32]) -> QImage:
    """A view of contiguous ARGB pixels, which must outlive it."""
    image: QImage = pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGB32)
    return image


class Pane(pg.ViewBox):
    """Paints itself in pixels, which costs far less than a scene of plot items."""

    picked = pyqtSignal(float, float)  # the frequencies around a click
    tuned = pyqtSignal(float)
    spanned = pyqtSignal(float, float)

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()

    def span(self) -> Span:
        low, high = self.state["viewRange"][0]
        return float(low), float(high)

    def levels(self) -> Span:
        low, high = self.state["viewRange"][1]
        return float(low), float(high)

    def columns(self) -> int:
        return max(int(self.width()), 1)

    def x_of(self, hz: Any) -> Any:
        low, high = self.span()
        return (hz - low) * (self.columns() / (high - low))

    def hz_at(self, x: float) -> float:
        low, high = self.span()
        return low + x * (high - low) / self.columns()

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        super().wheelEvent(event, axis or 0)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            x = event.pos().x()
            if event.double():
                pixel_hz = self.hz_at(1) - self.hz_at(0)
                self.tuned.emit(
                    round(self.hz_at(x), -math.floor(math.log10(pixel_hz / 2)))
                )
            else:
                self.picked.emit(self.hz_at(x - 4), self.hz_at(x + 4))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if axis is None and (shift or event.button() == Qt.MouseButton.RightButton):
            event.accept()
            ends = sorted(
                self.hz_at(at.x()) for at in (event.buttonDownPos(), event.pos())
            )
            self.spanned.emit(*ends)
        else:
            super().mouseDragEvent(event, axis or 0)
