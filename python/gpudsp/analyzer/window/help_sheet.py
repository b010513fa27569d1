# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists what the mouse and the keys do."""

import math
from collections.abc import Iterable

from PyQt5.QtWidgets import QAction, QGridLayout

from .fields import label
from .overlay import Overlay

MOUSE = {
    "Click": "Marker, and listen",
    "Double-click": "Tune",
    "Drag, wheel": "Pan, zoom; on an axis too",
    "Right-drag, Shift-drag": "Band power",
    "Ctrl-wheel on the waterfall": "Zoom in time",
    "Shift-wheel on the waterfall": "Scroll back",
    "Ctrl-drag on the waterfall": "Measure a box",
    "Drag, when drawing the mask": "Draw a line, or move a point",
    "Click, when drawing": "Add a point",
    "Right-click, when drawing": "Remove a point",
}


class HelpSheet(Overlay):
    def show_keys(self, actions: Iterable[QAction], is_shown: bool) -> None:
        if not self.layout():
            self._lay_out([(each.shortcut().toString(), each.text()) for each in actions])
        self.set_shown(is_shown)

    def _lay_out(self, keys: list[tuple[str, str]]) -> None:
        half = math.ceil(len(keys) / 2)
        grid = QGridLayout(self)
        grid.setContentsMargins(18, 12, 18, 12)
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(3)
        for column, pairs in enumerate((keys[:half], keys[half:], MOUSE.items())):
            for row, (key, text) in enumerate(pairs):
                grid.addWidget(label(key, "key"), row, 2 * column)
                grid.addWidget(label(text), row, 2 * column + 1)
