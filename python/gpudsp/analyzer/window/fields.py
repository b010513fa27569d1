# SPDX-License-Identifier: GPL-3.0-or-later
"""The small controls that the panels are made of.

Each reports only what the user does, and shows a value without reporting it.
"""

from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping
from typing import Any

from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PyQt5.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ... import flag_types, quantities
from ...errors import brief, printable
from . import theme

_PASSING = Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason


def plain(text: str, most: int = 300) -> str:
    """A text of any length from a file or a server, as one short line."""
    return printable(brief(text, most))


def duration(seconds: float, digits: int = 6) -> str:
    """As `Duration` reads it."""
    seconds = float(f"{seconds:.{digits}g}")  # which may take it to the next unit
    if 0 < seconds < 1e-3:
        return f"{seconds * 1e6:.{digits}g} us"
    if 0 < seconds < 1:
        return f"{seconds * 1e3:.{digits}g} ms"
    return f"{seconds:.{digits}g} s"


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


def note() -> QLabel:
    """A few lines in a panel."""
    made = loose_label("dim")
    made.setWordWrap(True)
    return made


def button(text: str, tip: str = "") -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setToolTip(tip)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return made


def return_focus(field: QWidget) -> None:
    """The window's keys work only while something in it has the focus."""
    owner = field.parentWidget()
    while owner and not owner.focusProxy():
        owner = owner.parentWidget()
    if owner and field.hasFocus():
        owner.setFocus()


def _paint_arrow(widget: QWidget, is_down: bool = True) -> None:
    """A style sheet's arrow would need an image file."""
    x, y = widget.width() - 10, widget.height() // 2
    with QPainter(widget) as painter:
        painter.setPen(QColor(theme.DIM))
        for side in (-3, 3):
            if is_down:
                painter.drawLine(x + side, y - 1, x, y + 2)
            else:
                painter.drawLine(x - 1, y + side, x + 2, y)


class Form(QFormLayout):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setContentsMargins(0, 0, 0, 0)
        self.setVerticalSpacing(4)

    def field(self, text: str | QCheckBox, widget: QWidget, tip: str = "") -> None:
        name = label(text, "dim") if isinstance(text, str) else text
        name.setFixedWidth(72)
        widget.setToolTip(tip)
        widget.setAccessibleName(name.text())
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.addRow(name, widget)

    def row(self, *widgets: QWidget) -> None:
        """Side by side, in equal widths."""
        row = QHBoxLayout()
        row.setSpacing(4)
        for widget in widgets:
            row.addWidget(widget, 1)
        self.addRow(row)


class _Heading(QToolButton):
    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.rect()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.LINE))
            painter.drawLine(area.topLeft(), area.topRight())
            is_lit = self.isChecked() or self.underMouse() or self.hasFocus()
            painter.setPen(QColor(theme.ACCENT if is_lit else theme.DIM))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, self.text().upper())
        _paint_arrow(self, self.isChecked())


class Section(QWidget):
    """A `form` that a click on its `heading` folds away. It begins folded."""

    said = pyqtSignal(str)  # a message for the user

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.heading, self.body = title, _Heading(), QWidget()
        self.heading.setText(title)
        self.heading.setProperty("role", "heading")
        self.heading.setCheckable(True)
        self.heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.heading.setFixedHeight(23)
        self.heading.toggled.connect(self.body.setVisible)
        self.form = Form(self.body)
        self.form.setContentsMargins(0, 0, 0, 7)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.heading)
        column.addWidget(self.body)
        self.body.hide()

    def unfold(self) -> None:
        self.heading.setChecked(True)


class Choice(QComboBox):
    """A value that is not listed, such as one from the command line, ends the list."""

    chosen = pyqtSignal(object)

    def __init__(
        self, names: Mapping[Any, str], name: Callable[[Any], str] = str
    ) -> None:
        super().__init__()
        self._values, self._name, self._listed = list(names), name, len(names)
        self.addItems(names.values())
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._report)

    def show_value(self, value: Any) -> None:
        if self.view().isVisible():
            return
        if value not in self._values:
            self._values[self._listed :] = [value]
            self.removeItem(self._listed)
            self.addItem(plain(self._name(value), 40))
        self.setCurrentIndex(self._values.index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        _paint_arrow(self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the panel must not change what passes under the pointer."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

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
        self.editingFinished.connect(lambda: return_focus(self))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def show_value(self, value: float, limits: tuple[float, float]) -> None:
        if not self.hasFocus():
            self.blockSignals(True)
            self.setRange(*limits)
            self.setValue(value)
            self.blockSignals(False)


class Entry(QLineEdit):
    """Reports what `read` makes of its text, at Enter or when the user moves on.

    Escape drops it. With a word for `nothing`, that word or no text stands for None.
    """

    chosen = pyqtSignal(object)
    refused = pyqtSignal(str)

    def __init__(
        self, read: Callable[[str], Any], write: Callable[[Any], str], nothing: str = ""
    ) -> None:
        super().__init__()
        self._read, self._write = read, write
        self.setPlaceholderText(nothing)
        self.returnPressed.connect(self._report)

    def show_value(self, value: Any) -> None:
        text = "" if value is None else self._write(value)
        if not self.hasFocus() and text != self.text():
            self.setText(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
            return_focus(self)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self.isModified() and event.reason() not in _PASSING:
            self._report()
        super().focusOutEvent(event)

    def _report(self) -> None:
        text, nothing = self.text().strip(), self.placeholderText().lower()
        self.setModified(False)
        try:
            value = (
                None if nothing and text.lower() in ("", nothing) else self._read(text)
            )
        except (ValueError, ArgumentTypeError) as error:
            self.refused.emit(str(error))
        else:
            self.chosen.emit(value)
        return_focus(self)


class Quantity(Entry):
    """Takes `2.4M`, `2.4e6` or `2400000`."""

    def __init__(self, unit: str, nothing: str = "") -> None:
        super().__init__(
            quantities.parse, lambda value: quantities.show(value, unit), nothing
        )


class Duration(Entry):
    """Takes `2.5`, `300ms` or `5min`."""

    def __init__(self, nothing: str = "") -> None:
        super().__init__(flag_types.seconds, duration, nothing)
