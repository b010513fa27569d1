# SPDX-License-Identifier: GPL-3.0-or-later
"""The window's colours and style sheet."""

import numpy as np
from numpy.typing import NDArray
from PyQt5.QtGui import QColor

WINDOW, PLOT, FIELD, LINE = "#14181f", "#080a0e", "#202631", "#323b4a"
TEXT, DIM, ACCENT, ALARM, FLAG = "#dde3ec", "#8b97a8", "#4cc2ff", "#ff7b6b", "#ff3d81"
MASK, ARMED_MASK, CHANNEL = "#c3ccda", "#f07bff", "#5fe08a"
TRACES = {"live": "#b8f5e0", "average": "#ffd84d", "max": "#ff8059", "min": "#a995ff"}


def _ramp(*stops: str) -> NDArray[np.uint32]:
    """256 opaque ARGB colours through evenly spaced stops."""
    channels = np.array([QColor(stop).getRgb()[:3] for stop in stops]).T
    at = np.linspace(0, len(stops) - 1, 256)
    red, green, blue = (
        np.interp(at, range(len(stops)), channel).round().astype(np.uint32)
        for channel in channels
    )
    return np.asarray(0xFF000000 | red << 16 | green << 8 | blue, np.uint32)


GLOW = _ramp(PLOT, "#111f4a", "#16398a", "#1565b0", "#12999f", "#4fd08a", "#f2ffd0")
WATERFALL = _ramp(PLOT, "#14235c", "#1a5aa6", "#169fae", "#5fd07a", "#f4df4e", "#fffbe8")

STYLE = f"""
QWidget {{ background: {WINDOW}; color: {TEXT}; font-size: 12px; }}
QWidget:disabled, QLabel[role="dim"] {{ color: {DIM}; }}
QLabel[role="key"] {{ color: {ACCENT}; }}
HelpSheet {{ border: 1px solid {LINE}; }}
QToolButton[role="heading"] {{ font-size: 10px; font-weight: bold; }}
QLabel[role="alarm"] {{ color: {ALARM}; font-weight: bold; }}
QLabel[role="notice"] {{ background: #3a2a1c; color: #ffd9a8; padding: 5px 10px; }}
QToolButton, QComboBox, QLineEdit, QAbstractSpinBox {{
    background: {FIELD}; border: 1px solid {LINE}; border-radius: 3px; padding: 2px 6px;
}}
QToolButton {{ padding: 3px 5px; }}
QToolButton:hover, QComboBox:hover, QLineEdit:focus {{ border-color: {ACCENT}; }}
QToolButton:checked, QToolButton:pressed {{ background: {ACCENT}; color: {PLOT}; }}
QLineEdit:disabled, QAbstractSpinBox:disabled {{ background: {WINDOW}; }}
QToolButton:disabled, QComboBox:disabled {{ background: {WINDOW}; color: {DIM}; }}
QToolButton[popupMode="2"] {{ padding-right: 13px; }}
QToolButton::menu-indicator {{ subcontrol-position: right center; right: 3px; }}
QMenu {{ background: {FIELD}; border: 1px solid {LINE}; }}
QMenu::item:selected {{ background: {LINE}; }}
QTreeView {{ background: {PLOT}; border: 1px solid {LINE}; font-size: 11px; }}
QTreeView::item:selected {{ background: {LINE}; color: {ACCENT}; }}
QHeaderView::section {{
    background: {FIELD}; color: {DIM}; border: none; padding: 1px 3px; font-size: 11px;
}}
QComboBox::drop-down {{ border: none; }}
QComboBox QAbstractItemView {{ selection-background-color: {LINE}; }}
QCheckBox::indicator {{
    width: 10px; height: 10px; border: 1px solid {DIM}; border-radius: 2px;
}}
QCheckBox::indicator:checked {{ background: {ACCENT}; border-color: {ACCENT}; }}
QCheckBox::indicator:disabled {{ border-color: {LINE}; }}
QCheckBox::indicator:checked:disabled {{ background: {LINE}; }}
QSlider::groove:horizontal {{ height: 4px; background: {LINE}; }}
QSlider::handle:horizontal {{
    width: 10px; margin: -4px 0; background: {ACCENT}; border-radius: 3px;
}}
QToolBar {{ border: none; spacing: 4px; padding: 5px 8px; }}
QToolBar::separator {{ width: 12px; background: {WINDOW}; }}
QToolBarExtension {{ background: {DIM}; padding: 0; }}
QScrollArea {{ border: none; }}
QScrollBar:vertical {{ width: 6px; }}
QScrollBar:horizontal {{ height: 6px; }}
QScrollBar::handle {{ background: {LINE}; border-radius: 3px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: {WINDOW}; }}
QSplitter::handle {{ background: {WINDOW}; image: none; }}
QSplitter::handle:hover {{ background: {LINE}; }}
QToolTip {{ background: {FIELD}; color: {TEXT}; border: 1px solid {LINE}; }}
"""
