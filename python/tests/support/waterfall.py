# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of the window's time share."""

import re
from dataclasses import replace
from unittest import mock

import numpy as np

from tests.support.window import (
    CENTRE,
    HAS_QT,
    RATE,
    ScriptedFeed,
    WindowCase,
    colours,
    wait_for,
)

if HAS_QT:
    from PyQt5.QtCore import QEvent, QPoint, QPointF, Qt
    from PyQt5.QtGui import QMouseEvent, QWheelEvent
    from PyQt5.QtTest import QTest
    from PyQt5.QtWidgets import QApplication

UNITS = {"us": 1e-6, "ms": 1e-3, "s": 1, "Hz": 1, "kHz": 1e3, "MHz": 1e6, "dBFS": 1}
BINS, ROW_SAMPLES = 1000, 20_000
FLOOR = 1e-9


def rows_with(count, *spots):
    """Rows at the floor, but for each spot's row, first bin, last bin and power."""
    rows = np.full((count, BINS), FLOOR, np.float32)
    for row, first, last, power in spots:
        rows[row, first : last + 1] = power
    return rows


def hz_of(index):
    return CENTRE + (index / BINS - 0.5) * RATE


def frame_of(rows, **fields):
    """With rows that are tied to samples."""
    feed = ScriptedFeed()
    usual = {"row_samples": ROW_SAMPLES, "peaks": rows, "segments": 40 * len(rows)}
    feed.put(rows.mean(0), **usual | {"maximum": rows.max(0)} | fields)
    return replace(feed.take(), rows=rows)


class TimeCase(WindowCase):
    def put(self, rows, **fields):
        """Shows the next frame of a ScriptedFeed."""
        self.feed.frames.append(frame_of(rows, **{"first_row": self.feed.rows} | fields))
        self.feed.rows += len(rows)
        self.draw()

    def bright_lines(self, hz):
        """The heights in the waterfall at which a frequency is lit."""
        canvas, at = self.point(self.waterfall, hz, 0)
        with mock.patch.object(self.waterfall, "note", ""):  # its letters are bright too
            column = colours(canvas)[at.y() : at.y() + self.model.time.height, at.x()]
        return np.flatnonzero((column[:, 1] > 200) & (column[:, 2] > 200)).tolist()

    def send(self, canvas, at, kind, button=None, keys=None):
        button, keys = button or Qt.NoButton, keys or Qt.NoModifier
        changed = Qt.NoButton if kind == QEvent.MouseMove else button
        held = Qt.NoButton if kind == QEvent.MouseButtonRelease else button
        event = QMouseEvent(kind, at, canvas.mapToGlobal(at), changed, held, keys)
        QApplication.sendEvent(canvas, event)
        QTest.qWait(15)  # pyqtgraph drops moves that come faster

    def hover(self, hz, y):
        self.send(*self.point(self.waterfall, hz, y), QEvent.MouseMove)

    def drag_box(self, band, ys):
        start, end = zip(band, ys, strict=True)
        for kind, at in (
            (QEvent.MouseButtonPress, start),
            (QEvent.MouseMove, end),
            (QEvent.MouseButtonRelease, end),
        ):
            self.send(
                *self.point(self.waterfall, *at), kind, Qt.LeftButton, Qt.ControlModifier
            )

    def wheel(self, canvas, at, notches, keys=None):
        places = QPointF(at), QPointF(canvas.mapToGlobal(at)), QPoint()
        state = Qt.NoButton, keys or Qt.NoModifier, Qt.NoScrollPhase, False
        QApplication.sendEvent(
            canvas, QWheelEvent(*places, QPoint(0, 120 * notches), *state)
        )

    def note(self, word):
        """The line on or above the waterfall that has this word, once there is one."""
        strip = self.widget.timing.strip

        def found():
            lines = strip.box.text(), strip.state.text(), self.waterfall.note
            return [line for line in lines if word in line]

        wait_for(found, f"a line with {word!r}")
        return found()[0]

    def numbers(self, word):
        """Those of that line that have a unit, in seconds, Hz and dB."""
        found = re.findall(rf"([-+]?[\d.]+) ({'|'.join(UNITS)})\b", self.note(word))
        return [float(number) * UNITS[unit] for number, unit in found]
