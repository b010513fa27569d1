# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of the window share: a screen of their own, a mouse and a keyboard.

The screen is Xvfb. Without it, or with QT_QPA_PLATFORM=offscreen, there is none.
"""

import atexit
import functools
import importlib.util
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import blocks, gr
from gnuradio.gpudsp.analyzer.feed import Frame, Settings, Status
from gnuradio.gpudsp.analyzer.orders import Listen, Storage, Trigger
from gnuradio.gpudsp.analyzer.processing import Analyzer

from tests import support as qa

if HAS_QT := all(map(importlib.util.find_spec, ("PyQt5", "pyqtgraph"))):
    from gnuradio.gpudsp.analyzer.window.application import window
    from PyQt5 import sip
    from PyQt5.QtCore import QEvent, QPointF, Qt
    from PyQt5.QtGui import QImage, QMouseEvent
    from PyQt5.QtTest import QSignalSpy, QTest
    from PyQt5.QtWidgets import QApplication, QFileDialog, QLineEdit

RATE, CENTRE = 1e6, 100e6
USES_X = bool(shutil.which("Xvfb")) and os.environ.get("QT_QPA_PLATFORM") != "offscreen"


@functools.cache
def application():
    os.environ["QT_QPA_PLATFORM"] = "xcb" if USES_X else "offscreen"
    if USES_X:
        # The server ends by itself when its last client, this process, has gone.
        server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-terminate", "-screen", "0", "1920x1080x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        os.environ["DISPLAY"] = ":" + server.stdout.readline().strip()
        application.server = server
    made = QApplication(["test"])
    atexit.register(sip.delete, made)
    return made


def wait_for(condition, what, **more):
    qa.wait_until(lambda: QTest.qWait(5) or condition(), what, **more)


def tone(hz, level_db, length):
    turns = hz / RATE * np.arange(length)
    return 10 ** (level_db / 20) * np.exp(2j * np.pi * turns)


def colours(widget):
    """What is on show, as [y, x, (blue, green, red)]."""
    image = widget.grab().toImage().convertToFormat(QImage.Format_RGB32)
    pixels = np.frombuffer(image.constBits().asstring(image.byteCount()), np.uint8)
    return pixels.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


class ScriptedFeed:
    """Gives the frames and details that a test puts in, and notes what is asked."""

    is_remote = False

    def __init__(self, **status):
        self.frames, self.details, self.rows = [], [], 0
        self.controls, self.orders = [], []
        self.state, self.asked, self.watched = Status(**status), Settings(), Trigger()

    def put(self, power, rows=1, **fields):
        power = np.asarray(power, np.float32)
        step = RATE / len(power)
        usual = {"epoch": 0, "settings": Settings(len(power)), "segments": 1}
        usual |= {"samp_rate": RATE, "center_freq": CENTRE, "first_hz": CENTRE - RATE / 2}
        usual |= {"bin_hz": step, "rbw": 2 * step, "row_seconds": 0.02}
        usual |= {"mean": power, "maximum": power, "minimum": power}
        usual |= {"rows": np.tile(power, (rows, 1)), "first_row": self.rows}
        self.frames.append(Frame(**usual | fields))
        self.rows += rows

    def take(self):
        return self.frames.pop(0) if self.frames else None

    def status(self):
        return self.state

    def settings(self):
        return self.asked

    def configure(self, settings):
        self.asked = settings

    def control(self, name, value):
        self.controls.append((name, value))

    def order(self, order):
        self.orders.append(order)
        if isinstance(order, Trigger):
            self.watched = order
            self.set_capturing(armed=order.armed)
        elif isinstance(order, Storage):
            self.set_capturing(storage=order)
        elif isinstance(order, Listen):
            stated = replace(order, bandwidth=order.bandwidth or 12.5e3)
            self.state = replace(self.state, listening=stated)

    def trigger(self):
        return self.watched

    def take_detail(self):
        return self.details.pop(0) if self.details else None

    def ordered(self, kind):
        """The orders of one class, oldest first."""
        return [order for order in self.orders if isinstance(order, kind)]

    def set_capturing(self, **fields):
        if capturing := self.state.capturing:
            self.state = replace(self.state, capturing=replace(capturing, **fields))


@unittest.skipUnless(HAS_QT, "PyQt5 or pyqtgraph is not installed")
class WindowCase(qa.TestCase):
    """`folder` is empty at the start of each test. It is the user's home."""

    def setUp(self):
        super().setUp()
        self.folder = Path(self.enter(tempfile.TemporaryDirectory()))
        application()
        homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(self.folder))
        self.enter(mock.patch.dict(os.environ, homes))

    def enter(self, context):
        value = context.__enter__()
        self.addCleanup(context.__exit__, None, None, None)
        return value

    def show(self, feed, view=None):
        self.feed = feed
        self.raise_window(self.enter(window(feed, view)))

    def raise_window(self, widget):
        self.widget, self.model, self.plots = widget, widget.model, widget.plots
        self.spectrum, self.waterfall = widget.plots.spectrum, widget.plots.waterfall
        widget.resize(1280, 720)
        widget.show()
        self.assertTrue(QTest.qWaitForWindowExposed(widget, 1000 * qa.WAIT_SECONDS))
        QApplication.setActiveWindow(widget)

    def start(self, source, analyzer):
        top = gr.top_block()
        top.connect(source, analyzer)
        top.start()
        self.addCleanup(lambda: (top.stop(), top.wait(), source))

    def analyze(self, source, **settings):
        """Shows a flowgraph from a block, or from samples that repeat in real time."""
        if isinstance(source, np.ndarray):
            source = Repeater(source)
        analyzer = Analyzer(RATE, CENTRE, Settings(**settings), device=self.device)
        self.start(source, analyzer)
        self.addCleanup(analyzer.close)
        self.show(analyzer)

    def wait_for_segments(self, count):
        wait_for(
            lambda: self.model.segments >= count,
            f"{count} segments",
            progress=lambda: self.model.segments,
        )

    def draw(self):
        """Waits until a ScriptedFeed's frames are on show."""
        wait_for(lambda: not self.feed.frames, "the frames to be taken")
        QApplication.processEvents()

    def wait_for_timers(self):
        """Until the window has looked for a frame and at the status."""
        spies = [QSignalSpy(timer.timeout) for timer in self.widget._timers]
        wait_for(lambda: all(map(len, spies)), "the window's timers")
        QApplication.processEvents()

    def press(self, keys, modifier=None):
        for key in keys if isinstance(keys, str) else [keys]:
            QApplication.setActiveWindow(self.widget)
            QTest.keyClick(self.widget.focusWidget(), key, modifier or Qt.NoModifier)

    def reveal(self, field):
        """Unfolds its section, as a user must."""
        for section in self.widget.side_panel.sections.values():
            if section.isAncestorOf(field) and not section.body.isVisible():
                QTest.mouseClick(section.heading, Qt.LeftButton)
                QApplication.processEvents()

    def push(self, button):
        self.reveal(button)
        self.assertTrue(button.isVisible() and button.isEnabled())
        QTest.mouseClick(button, Qt.LeftButton)

    def answer(self, path):
        """Gives the open file dialog a path."""
        (dialog,) = [d for d in self.widget.findChildren(QFileDialog) if d.isVisible()]
        QTest.qWaitForWindowExposed(dialog, 1000 * qa.WAIT_SECONDS)
        QApplication.setActiveWindow(dialog)
        self.type_in(dialog.findChild(QLineEdit, "fileNameEdit"), str(path))
        QApplication.setActiveWindow(self.widget)

    def notice(self):
        notice = self.widget.status_bar.notice
        return notice.text() if notice.isVisible() else ""

    def type_in(self, field, text):
        self.reveal(field)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key_Return)

    def choose(self, choice, text):
        """Steps through a list to an entry, as the arrow keys do."""
        self.reveal(choice)
        steps = choice.findText(text) - choice.currentIndex()
        for _ in range(abs(steps)):
            QTest.keyClick(choice, Qt.Key_Down if steps > 0 else Qt.Key_Up)
        self.assertEqual(choice.currentText(), text)

    def tick(self, switch):
        self.reveal(switch)
        QTest.mouseClick(
            switch, Qt.LeftButton, pos=QPointF(6, switch.height() / 2).toPoint()
        )

    def pick_signal(self, row):
        table = self.widget.signals_panel.table
        at = table.visualItemRect(table.topLevelItem(row)).center()
        QTest.mouseClick(table.viewport(), Qt.LeftButton, pos=at)

    def point(self, pane, hz, y=60):
        """A pane's canvas, and the pixel of a frequency in it."""
        view = pane.getViewWidget()
        x = pane.mapViewToScene(QPointF(hz, 0)).x()
        return view.viewport(), view.mapFromScene(QPointF(x, pane.scenePos().y() + y))

    def mouse(self, pane, button, *steps):
        """Each step is a kind of event, a frequency and perhaps a height in pixels."""
        for kind, (canvas, at) in [(kind, self.point(pane, *at)) for kind, *at in steps]:
            changed = Qt.NoButton if kind == QEvent.MouseMove else button
            held = Qt.NoButton if kind == QEvent.MouseButtonRelease else button
            places = at, canvas.mapToGlobal(at)
            QApplication.sendEvent(
                canvas, QMouseEvent(kind, *places, changed, held, Qt.NoModifier)
            )
            time.sleep(0.015)  # pyqtgraph drops moves that come faster

    def click(self, pane, hz, double=False, y=60, button=None):
        kinds = [QEvent.MouseButtonPress, QEvent.MouseButtonRelease]
        kinds += [QEvent.MouseButtonDblClick, QEvent.MouseButtonRelease] * double
        self.mouse(pane, button or Qt.LeftButton, *((kind, hz, y) for kind in kinds))

    def drag(self, pane, button, start, end, ys=(60, 60)):
        start, end = zip((start, end), ys, strict=True)
        steps = (QEvent.MouseButtonPress, *start), (QEvent.MouseMove, *end)
        self.mouse(pane, button, *steps, (QEvent.MouseButtonRelease, *end))

    def reading(self, name):
        """The frequency in Hz, the level and its unit, from the text on the plot."""
        lines = {line.split()[0]: line.split()[1:] for line in self.spectrum.notes}
        hz, prefix, level, unit = lines[name]
        return float(hz) * {"Hz": 1, "kHz": 1e3, "MHz": 1e6}[prefix], float(level), unit


class ScriptedCase(WindowCase):
    """Shows a ScriptedFeed."""

    capturing = None  # of its first status

    def setUp(self):
        super().setUp()
        self.show(ScriptedFeed(capturing=self.capturing))

    def patch(self, pane, hz, y):
        """The colours within two pixels of a point."""
        canvas, at = self.point(pane, hz, y)
        return colours(canvas)[at.y() - 2 : at.y() + 3, at.x() - 2 : at.x() + 3]

    def set_status(self, **fields):
        self.feed.state = replace(self.feed.state, **fields)
        self.wait_for_timers()

    def set_capturing(self, **fields):
        self.feed.set_capturing(**fields)
        self.wait_for_timers()


class Repeater(gr.hier_block2):
    """Repeats samples at RATE."""

    def __init__(self, samples):
        super().__init__("repeater", gr.io_signature(0, 0, 0), gr.io_signature(1, 1, 8))
        source = blocks.vector_source_c(samples.astype(np.complex64), True)
        self.connect(source, blocks.throttle(8, RATE), self)
