# SPDX-License-Identifier: GPL-3.0-or-later
"""The list of the signals that were detected."""

import heapq

from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ... import quantities
from ..feed import Signal
from . import theme
from .band import decibels
from .commands import Command
from .fields import Section, Switch, note
from .model import Model

MOST_ROWS = 200
_HEIGHT = 190  # pixels


def _cells(signal: Signal, offset_db: float) -> list[str]:
    return [
        quantities.show((signal.low + signal.high) / 2, "", 7).replace(" ", ""),
        quantities.show(float(f"{signal.high - signal.low:.3g}"), "").replace(" ", ""),
        f"{decibels(signal.power) + offset_db:.1f}",
        str(signal.count),
    ]


class SignalsPanel(Section):
    switched = pyqtSignal(bool)
    chosen = pyqtSignal(float, float)  # a signal's edges

    def __init__(self, model: Model) -> None:
        super().__init__("Signals")
        self._model = model
        self._signals: list[Signal] = []
        self._chosen_hz: float | None = None
        self.switch, self.table, self.state = (
            Switch("List signals"),
            QTreeWidget(),
            note(),
        )
        self.toggle = Command("List signals", "I", self.switch.click).action()
        self._lay_out()
        self.switch.chosen.connect(self._switch)
        self.table.itemPressed.connect(self._report)
        self.table.itemActivated.connect(self._report)

    def show_state(self, is_on: bool, signals: tuple[Signal, ...]) -> None:
        self.switch.show_value(is_on)
        self.table.setVisible(is_on)
        self.state.setVisible(is_on)
        if is_on and self.body.isVisible():
            strongest = heapq.nlargest(MOST_ROWS, signals, key=lambda each: each.power)
            self._fill(sorted(strongest, key=lambda each: each.low))
            more = f"; the strongest {MOST_ROWS} are listed"
            self.state.setText(f"{len(signals)} found{more * (len(signals) > MOST_ROWS)}")

    def _fill(self, signals: list[Signal]) -> None:
        """Rows are rewritten in place, which keeps the list where it was scrolled to."""
        table, self._signals = self.table, signals
        table.setHeaderLabels(["Hz", "Width", self._model.power_unit(), "Count"])
        while table.topLevelItemCount() > len(signals):
            table.takeTopLevelItem(len(signals))
        for row, signal in enumerate(signals):
            item = table.topLevelItem(row) or QTreeWidgetItem(table)
            colour = QColor(theme.TEXT if signal.ongoing else theme.DIM)
            for column, text in enumerate(_cells(signal, self._model.view.offset_db)):
                item.setText(column, text)
                item.setForeground(column, colour)
            hz = self._chosen_hz
            item.setSelected(hz is not None and signal.low <= hz <= signal.high)

    def _switch(self, is_on: bool) -> None:
        if is_on:
            self.unfold()
        self.switched.emit(is_on)

    def _report(self, item: QTreeWidgetItem) -> None:
        signal = self._signals[self.table.indexOfTopLevelItem(item)]
        self._chosen_hz = (signal.low + signal.high) / 2
        self.chosen.emit(signal.low, signal.high)

    def _lay_out(self) -> None:
        table = self.table
        table.setColumnCount(4)
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setFixedHeight(_HEIGHT)
        table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for column, width in enumerate((76, 46, 44, 36)):
            table.setColumnWidth(column, width)
        for row in (self.switch, table, self.state):
            self.form.addRow(row)
