# SPDX-License-Identifier: GPL-3.0-or-later
"""The controls of the waterfall's time."""

from typing import Any

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QHBoxLayout, QToolButton, QWidget

from .fields import Section, Switch, button, label, loose_label, note
from .history import MOST_BYTES
from .model import Model
from .time_readouts import box_line, state_line

_HISTORY_TIP = f"The waterfall keeps at most {MOST_BYTES >> 20} MiB of its past"
_HELP = (
    "On the waterfall, Ctrl-wheel zooms, Shift-wheel scrolls and Ctrl-drag makes a box."
)


class TimePanel(Section):
    def __init__(self) -> None:
        super().__init__("Time")
        self.zoom_out = button("Zoom out", "Zoom out in time (,)")
        self.zoom_in = button("Zoom in", "Zoom in in time (.)")
        self.switches = {
            "row_peaks": Switch("Peak of each row"),
            "zero_span": Switch("Zero span"),
        }
        self.switches["row_peaks"].setToolTip("Show a short burst at its full level (W)")
        self.switches["zero_span"].setToolTip("The marked band's power against time (Z)")
        hint = note()
        hint.setText(_HELP)
        self.form.row(self.zoom_out, self.zoom_in)
        for each in (*self.switches.values(), hint):
            self.form.addRow(each)

    def show_state(self, model: Model) -> None:
        for name, switch in self.switches.items():
            switch.show_value(getattr(model.view, name))


class TimeStrip:
    """The line above the waterfall. Its buttons show only while they have a use."""

    def __init__(self, strip: QWidget) -> None:
        self.box, self.state = label(), loose_label("dim")
        right: Any = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        self.state.setAlignment(right)
        self.state.setToolTip(_HISTORY_TIP)
        self.save, self.live = QToolButton(), QToolButton()
        self.save.setText("Save box")
        self.live.setText("Live")
        self.live.setToolTip("Follow the newest row again (0)")
        row = QHBoxLayout(strip)
        row.setContentsMargins(0, 0, 0, 0)
        for each in (self.box, self.save, self.state, self.live):
            row.addWidget(each, each is self.state)
        for each in (self.save, self.live):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            each.setStyleSheet("QToolButton { padding: 0 5px; }")

    def show_state(self, model: Model, why_stretched: str, why_not_save: str) -> None:
        self.box.setText(box_line(model))
        self.save.setVisible(model.markers.box is not None)
        self.save.setEnabled(not why_not_save)
        self.save.setToolTip(why_not_save or "Save its samples as SigMF (Ctrl+B)")
        self.state.setText(why_stretched or state_line(model))
        self.live.setVisible(not model.time.is_plain)
