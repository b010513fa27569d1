# SPDX-License-Identifier: GPL-3.0-or-later
"""The column of sections beside the plots."""

from functools import partial

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtWidgets import QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from .fields import Section
from .preferences import View

_WIDTH = 232


class SidePanel(QScrollArea):
    """Keeps in `view` which sections are unfolded."""

    def __init__(self, view: View, sections: list[Section]) -> None:
        super().__init__()
        self._view, self.sections = view, {each.title: each for each in sections}
        inside = QWidget()
        inside.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        column = QVBoxLayout(inside)
        column.setContentsMargins(4, 0, 8, 0)
        column.setSpacing(0)
        for section in sections:
            column.addWidget(section)
            section.heading.setChecked(section.title in view.unfolded)
            section.heading.toggled.connect(partial(self._note, section))
        column.addStretch()
        self.setWidget(inside)
        self.setWidgetResizable(True)
        self.setFixedWidth(_WIDTH)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._latest = sections[0]
        self._scroll = QTimer(self)  # a section has its height only after the layout
        self._scroll.setSingleShot(True)
        self._scroll.timeout.connect(self._show_latest)

    def _note(self, section: Section, is_unfolded: bool) -> None:
        self._view.unfolded = tuple(
            title for title, each in self.sections.items() if each.heading.isChecked()
        )
        if is_unfolded:
            self._latest = section
            self._scroll.start(50)

    def _show_latest(self) -> None:
        area = self._latest.geometry()
        for y in (area.bottom(), area.top()):
            self.ensureVisible(0, y, 0, 0)
