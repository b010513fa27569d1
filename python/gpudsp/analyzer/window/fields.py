# SPDX-License-Identifier: GPL-3.0-or-later
"""The small controls that the panels are made of.

Each reports only what the user does, and shows a value without reporting it.
"""

from collections.abc import Callable, Mapping
from typing import Any

from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtGui import QColor, QPainter, QPaintEvent
from PyQt5.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QWidget,
)

from ... import quantities
from . import theme


def label(text: str = "", role: str = "") -> QLabel:
    """Never reads its text as HTML."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setIndent(0)
    made.setProperty("role", role)
    return made


def loose_label(role: str = "") -> QLabel:
    """One whose text cannot widen the window."""
    made = label(role=role)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


class Form(QFormLayout):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(4)

    def heading(self, text: str) -> None:
        self.addRow(label(text.upper(), "heading"))

    def field(self, text: str, widget: QWidget, tip: str = "") -> None:
        name = label(text, "dim")
        name.setFixedWidth(72)
        widget.setToolTip(tip)
        widget.setAccessibleName(text)
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.addRow(name, widget)


class Choice(QComboBox):
    """A value that is not listed, such as one from the command line, joins the list."""

    chosen = pyqtSignal(object)

    def __init__(
        self, names: Mapping[Any, str], name: Callable[[Any], str] = str
    ) -> None:
        super().__init__()
        self._values, self._name = list(names), name
        self.addItems(names.values())
        self.setMaxVisibleItems(20)
        self.activated.connect(self._report)

    def show_value(self, value: Any) -> None:
        if value not in self._values:
            self._values.append(value)
            self.addItem(self._name(value))
        if not self.view().isVisible():
            self.setCurrentIndex(self._values.index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        """A style sheet's arrow would need an image file."""
        super().paintEvent(event)
        x, y = self.width() - 10, self.height() // 2 + 2
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.DIM))
            painter.drawLine(x - 3, y - 3, x, y)
            painter.drawLine(x + 3, y - 3, x, y)

    def _report(self, index: int) -> None:
        self.chosen.emit(self._values[index])


class Switch(QCheckBox):
    chosen = pyqtSignal(object)

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda on: self.chosen.emit(on))

    def show_value(self, value: bool) -> None:
        self.setChecked(value)


class Decibels(QDoubleSpinBox):
    chosen = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setSuffix(" dB")
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.valueChanged.connect(self.chosen.emit)
        self.editingFinished.connect(self.clearFocus)

    def show_value(self, value: float, limits: tuple[float, float]) -> None:
        if not self.hasFocus():
            self.blockSignals(True)
            self.setRange(*limits)
            self.setValue(value)
            self.blockSignals(False)


class Quantity(QLineEdit):
    """Takes `2.4M`, `2.4e6` or `2400000`."""

    chosen = pyqtSignal(object)
    refused = pyqtSignal(str)

    def __init__(self, unit: str) -> None:
        super().__init__()
        self._unit = unit
        self.returnPressed.connect(self._report)

    def show_value(self, value: float) -> None:
        if not self.hasFocus():
            self.setText(quantities.show(value, self._unit))

    def _report(self) -> None:
        try:
            self.chosen.emit(quantities.parse(self.text()))
        except ValueError as error:
            self.refused.emit(str(error))
        self.clearFocus()
