# SPDX-License-Identifier: GPL-3.0-or-later
"""Colours and lines for a QPainter."""

from typing import Any

import pyqtgraph as pg  # type: ignore[import-untyped]
from PyQt5.QtGui import QColor, QPolygonF


def tinted(name: str, alpha: int) -> QColor:
    colour = QColor(name)
    colour.setAlpha(alpha)
    return colour


def polyline(x: Any, y: Any) -> QPolygonF:
    line: QPolygonF = pg.functions.create_qpolygonf(len(x))
    points = pg.functions.ndarray_from_qpolygonf(line)
    points[:, 0], points[:, 1] = x, y
    return line
