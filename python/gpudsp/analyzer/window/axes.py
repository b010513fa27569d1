# SPDX-License-Identifier: GPL-3.0-or-later
"""The plots' axes."""

import math
from collections.abc import Sequence

import pyqtgraph as pg  # type: ignore[import-untyped]
from PyQt5.QtCore import Qt
from PyQt5.QtGui import QFont, QFontMetrics
from PyQt5.QtWidgets import QGraphicsItem

from ... import quantities
from . import theme


class Axis(pg.AxisItem):
    """Round values at least `room` pixels apart, after `offset` is added."""

    def __init__(self, side: str, room: int) -> None:
        self.offset, self._room = 0.0, room
        super().__init__(side, pen=theme.LINE, textPen=theme.DIM, maxTickLength=4)
        font = QFont()
        font.setPixelSize(11)
        self.setTickFont(font)
        self.label.setFont(font)
        self.enableAutoSIPrefix(False)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def set_offset(self, offset: float) -> None:
        if offset != self.offset:
            self.offset, self.picture = offset, None
            self.update()

    def tickValues(
        self, low: float, high: float, pixels: float
    ) -> list[tuple[float, list[float]]]:
        low, high = sorted((low + self.offset, high + self.offset))
        least = (high - low) * self._room / max(pixels, 1)
        decade = 10 ** math.floor(math.log10(least))
        step = next(n * decade for n in (1, 2, 5, 10) if n * decade >= least)
        counts = range(math.ceil(low / step), math.floor(high / step) + 1)
        return [(step, [n * step - self.offset for n in counts])]

    def tickStrings(self, values: Sequence[float], _: float, step: float) -> list[str]:
        return [f"{round(value + self.offset, 6) + 0:g}" for value in values]


class TimeAxis(Axis):
    """Counts backwards while it gives ages."""

    is_ago = True

    def show_scale(self, label: str, is_ago: bool) -> None:
        """The label is shortened to fit."""
        metrics, size = QFontMetrics(self.label.font()), self.size()
        room = int(size.height() if self.orientation == "left" else size.width())
        if metrics.horizontalAdvance(label) > room:
            label = label.replace("Seconds", "s").replace(" the ", " ")
            label = metrics.elidedText(label, Qt.TextElideMode.ElideMiddle, room)
        if (label, is_ago) != (self.labelText, self.is_ago):
            self.is_ago = is_ago
            self.setLabel(label, color=theme.DIM)
            self.resizeEvent()  # which alone centres it

    def tickStrings(self, values: Sequence[float], _: float, step: float) -> list[str]:
        return super().tickStrings([-v if self.is_ago else v for v in values], _, step)


class FrequencyAxis(Axis):
    """Gives the unit with each value, and more room to longer values."""

    def tickValues(
        self, low: float, high: float, pixels: float
    ) -> list[tuple[float, list[float]]]:
        digits = math.log10(max(abs(low), abs(high)) / (high - low) + 1)
        return super().tickValues(low, high, pixels / max(1, 0.7 + 0.12 * digits))

    def tickStrings(self, values: Sequence[float], _: float, step: float) -> list[str]:
        factor, prefix = quantities.prefix_for(max(map(abs, self.range)))
        places = max(0, math.ceil(-math.log10(step / factor) - 1e-9))
        return [f"{value / factor:.{places}f} {prefix}Hz" for value in values]
