# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws the persistence view, the traces, the mask and the markers."""

from typing import Any

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QFont, QPainter, QPen, QPolygonF

from ..feed import Floats
from . import theme
from .axes import Axis, FrequencyAxis
from .band import Band, Span, decibels, pool
from .mask_editor import MaskEditor
from .model import Model
from .painting import polyline, tinted
from .pane import Pane, image_of, paint_notes

_OCCUPANCY_HEIGHT = 30  # pixels, for a bin that is always flagged
_WIDEST_COLUMN = 8  # pixels


class SpectrumPane(Pane):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.frequency_axis = FrequencyAxis("bottom", 72)
        self.level_axis = Axis("left", 26)
        self.notes: list[str] = []  # the markers' readings
        self.channel: Span | None = None  # that is heard
        self.mask_editor = MaskEditor(self, model)
        self.frames_painted = 0
        self._painted: object = None
        self._font = QFont("monospace")
        self._font.setStyleHint(QFont.StyleHint.TypeWriter)
        self._font.setPixelSize(12)

    def y_of(self, level: Any) -> Any:
        low, high = self.levels()
        return (high - level) * (self.height() / (high - low))

    def mouseClickEvent(self, event: Any) -> None:
        if self._is_drawing():
            event.accept()
            self.mask_editor.click(event)
        else:
            super().mouseClickEvent(event)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        is_plain = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if self._is_drawing() and is_plain and axis is None:
            event.accept()
            self.mask_editor.drag(event)
        else:
            super().mouseDragEvent(event, axis)

    def _is_drawing(self) -> bool:
        return self.mask_editor.is_editing and self._model.traces is not None

    def paint(self, painter: QPainter, *_: object) -> None:
        self.frames_painted += self._model.frame is not self._painted
        self._painted = self._model.frame
        painter.save()
        painter.setClipRect(self.rect(), Qt.ClipOperation.IntersectClip)
        painter.fillRect(self.rect(), QColor(theme.PLOT))
        painter.setFont(self._font)
        if (traces := self._model.traces) and traces.power:
            self._paint_glow(painter, traces.band)
            self._paint_grid(painter)
            if (occupancy := traces.occupancy()) is not None:
                self._paint_occupancy(painter, traces.band, occupancy)
            for name in ("min", "max", "live", "average"):
                if name in self._model.view.traces:
                    self._paint_trace(painter, traces.band, name, traces.power[name])
            power = traces.power[self._model.view.marker_trace]
            self.mask_editor.paint(painter)
            self._paint_span(painter, self.channel, theme.CHANNEL)
            self._paint_span(painter, self._model.markers.span, theme.ACCENT)
            self._paint_markers(painter, traces.band, power)
            corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
            paint_notes(painter, self.rect(), self.notes, corner)
        painter.restore()

    def _paint_glow(self, painter: QPainter, band: Band) -> None:
        if (cells := self._model.glow.latest) is None:
            return
        left = self.x_of(band.hz(cells.first_bin - 0.5))
        width = self.x_of(band.hz(cells.last_bin + 0.5)) - left
        columns = cells.fractions.shape[1]
        is_pooled = cells.last_bin - cells.first_bin >= columns
        if is_pooled and width > _WIDEST_COLUMN * columns:
            return  # from before a deep zoom, and would show a signal where none is
        # The end levels also count all that lies beyond them.
        brightness = self._model.glow.brightness()[-2:0:-1]
        level = (cells.max_db - cells.min_db) / len(cells.fractions)
        top, bottom = self.y_of(cells.max_db - level), self.y_of(cells.min_db + level)
        if 1 <= width < brightness.shape[1]:
            brightness = pool(brightness, (0, 1), int(width))
        pixels = theme.GLOW.take(brightness)
        painter.drawImage(QRectF(left, top, width, bottom - top), image_of(pixels))

    def _paint_grid(self, painter: QPainter) -> None:
        width, height = self.width(), self.height()
        painter.setPen(QPen(tinted(theme.TEXT, 26), 0))
        for hz in self.frequency_axis.tickValues(*self.span(), width)[0][1]:
            painter.drawLine(QLineF(self.x_of(hz), 0, self.x_of(hz), height))
        for level in self.level_axis.tickValues(*self.levels(), height)[0][1]:
            painter.drawLine(QLineF(0, self.y_of(level), width, self.y_of(level)))

    def _paint_occupancy(self, painter: QPainter, band: Band, occupancy: Floats) -> None:
        bars = pool(occupancy, band.fractions(self.span()), self.columns())
        y = np.full((len(bars), 3), self.height() + 1)
        y[:, 1] -= bars * _OCCUPANCY_HEIGHT
        painter.setPen(QPen(tinted(theme.FLAG, 110), 0))
        painter.drawPolyline(polyline(np.arange(len(bars)).repeat(3), y.ravel()))

    def _paint_trace(self, painter: QPainter, band: Band, name: str, power: Any) -> None:
        bins, width = band.within(self.span()), self.columns()
        if bins.stop - bins.start > width:
            keep = np.minimum if name == "min" else np.maximum
            power = pool(power, band.fractions(self.span()), width, keep)
            x = np.arange(width) + 0.5
        else:
            shown = np.arange(max(bins.start - 1, 0), min(bins.stop + 1, band.bins))
            x, power = self.x_of(band.first_hz + shown * band.bin_hz), power[shown]
        y = self.y_of(decibels(power)).clip(-self.height(), 2 * self.height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(
            QPen(tinted(theme.TRACES[name], 150 if name == "live" else 255), 0)
        )
        painter.drawPolyline(polyline(x, y))

    def _paint_span(self, painter: QPainter, span: Span | None, colour: str) -> None:
        if span:
            left, right = (min(max(self.x_of(hz), -2), self.width() + 2) for hz in span)
            painter.setPen(QPen(tinted(colour, 150), 0))
            painter.setBrush(tinted(colour, 28))
            painter.drawRect(QRectF(left, -1, right - left, self.height() + 2))

    def _paint_markers(self, painter: QPainter, band: Band, power: Floats) -> None:
        markers = self._model.markers
        for number, index in markers.bins(band).items():
            x = self.x_of(band.hz(index))
            y = min(max(self.y_of(float(decibels(power[index]))), 26), self.height())
            colour = QColor("white" if number == markers.active else theme.DIM)
            painter.setPen(colour)
            painter.setBrush(colour)
            corners = QPointF(x, y - 1), QPointF(x - 4, y - 10), QPointF(x + 4, y - 10)
            painter.drawPolygon(QPolygonF(corners))
            painter.drawText(QPointF(x - 4, y - 14), str(number + 1))
