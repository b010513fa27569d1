# SPDX-License-Identifier: GPL-3.0-or-later
"""Text that lies over another widget."""

from PyQt5.QtCore import QEvent, QObject, QRect, Qt
from PyQt5.QtWidgets import QFrame, QWidget


class Overlay(QFrame):
    """It is in no layout, so it cannot resize the window. The mouse goes through it."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._below: QWidget = self

    def lie_over(self, below: QWidget, parent: QWidget) -> None:
        """Hidden at first. `parent` is that of `below`."""
        self._below = below
        self.setParent(parent)
        self.hide()
        below.installEventFilter(self)

    def set_shown(self, is_shown: bool) -> None:
        self._place()
        self.setVisible(is_shown)

    def area_in(self, whole: QRect) -> QRect:
        """Where it lies on the widget below."""
        area = QRect(whole.topLeft(), self.sizeHint().boundedTo(whole.size()))
        area.moveCenter(whole.center())
        return area

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._place()
        return False

    def _place(self) -> None:
        self.setGeometry(self.area_in(self._below.geometry()))
