# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer as a program of its own."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from PyQt5 import sip
from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtWidgets import QApplication

from ... import interrupts
from ...errors import printable
from ..feed import Feed, Settings
from . import commands, preferences
from .commands import Command
from .fields import plain
from .widget import AnalyzerWidget


@contextmanager
def window(
    feed: Feed, view: preferences.View | None = None, flagged: Collection[str] = ()
) -> Iterator[AnalyzerWidget]:
    """A widget that is destroyed, as it must be, before the QApplication."""
    widget = AnalyzerWidget(feed, view, flagged=flagged)
    try:
        yield widget
    finally:
        widget.stop()
        sip.delete(widget)


def run(
    make_feed: Callable[[Settings], Feed],
    overrides: Mapping[str, Any],
    flagged: Collection[str] = (),
) -> int:
    """Show a feed until the window closes or a signal comes; return the exit status.

    `make_feed` gets the remembered settings with `overrides` on top. A server's
    settings are its own, and are not remembered. `flagged` is as for `Ordering`.
    """
    stored, view = preferences.load()
    settings = stored
    if overrides.keys() & {"min_db", "max_db"}:
        settings = replace(settings, min_db=Settings.min_db, max_db=Settings.max_db)
        view.autoscale = False
    with closing(make_feed(replace(settings, **overrides))) as feed:
        application = QApplication.instance() or QApplication(["gpudsp"])
        with interrupts.handled(_quit_soon), window(feed, view, flagged) as widget:
            widget.setWindowTitle(f"{plain(feed.status().source)} - gpudsp")
            quitting = Command("Quit", "Ctrl+Q", application.quit).action()
            quitting.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
            commands.install(widget, [quitting])
            widget.resize(1280, 720)
            widget.show()
            status = application.exec()
        try:
            preferences.save(stored if feed.is_remote else feed.settings(), view)
        except OSError as error:
            print(f"gpudsp: settings not saved: {printable(str(error))}", file=sys.stderr)
    return status


def _quit_soon(*_: object) -> None:
    """Python runs this at the widget's next timer."""
    # A plain quit() is lost if the event loop has yet to start.
    QTimer.singleShot(0, QApplication.quit)
