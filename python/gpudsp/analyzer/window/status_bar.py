# SPDX-License-Identifier: GPL-3.0-or-later
"""The lines that say how the source and the window are doing."""

import time
from collections import deque
from dataclasses import replace

from PyQt5.QtCore import QRect
from PyQt5.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from ..feed import Capturing, Status
from .fields import duration, label, loose_label, plain
from .overlay import Overlay
from .readouts import rate_line

_MESSAGE_SECONDS = 6.0
_MOST_NEWS = 3  # at once
_NEARLY_FULL = 0.9  # of the disk limit


class Notice(Overlay):
    """A problem and a passing message, along the bottom."""

    def __init__(self) -> None:
        super().__init__()
        self._label = label(role="notice")
        self._label.setWordWrap(True)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._label)

    def text(self) -> str:
        return self._label.text()

    def show_text(self, text: str) -> None:
        if text != self.text():
            self._label.setText(text)
            self.set_shown(bool(text))

    def area_in(self, whole: QRect) -> QRect:
        height = min(self.heightForWidth(whole.width()), whole.height() // 2)
        return whole.adjusted(0, whole.height() - height, 0, 0)


class StatusBar(QWidget):
    """`notice` is for the owner to place."""

    def __init__(self) -> None:
        super().__init__()
        self.source, self.rates = loose_label("dim"), label(role="dim")
        self.overflows, self.no_overflows = (
            label(role="alarm"),
            label("No overflows", "dim"),
        )
        self.capturing, self.clipping = label(role="alarm"), label(role="alarm")
        self.clipping.setToolTip("Clipping makes false signals; lower the radio's gain")
        for each in (self.capturing, self.clipping):
            each.setContentsMargins(0, 0, 18, 0)
        self.notice = Notice()
        self._problem, self._message, self._message_until = "", "", 0.0
        self._news: tuple[tuple[int, str], ...] = ()
        self._counts: deque[tuple[float, int]] = deque(maxlen=10)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 2, 10, 4)
        row.addWidget(self.source, 1)
        for each in (self.capturing, self.rates, self.clipping, self.overflows):
            row.addWidget(each)
        row.addWidget(self.no_overflows)

    def say(self, *lines: str) -> None:
        self._message = "\n".join(map(plain, lines))
        self._message_until = time.monotonic() + _MESSAGE_SECONDS
        self._show_notice()

    def show_state(self, status: Status, frames: int, is_paused: bool) -> None:
        now = time.monotonic()
        if is_paused:
            self._counts.clear()
        self._counts.append((now, frames))
        then, earlier = self._counts[0]
        self.source.setText(plain(status.source))
        shortened = replace(status, device=plain(status.device, 40))
        drawn = None if is_paused else (frames - earlier) / max(now - then, 0.1)
        self.rates.setText(rate_line(shortened, drawn))
        self.capturing.setText(_activity(status.capturing or Capturing()))
        self.overflows.setText(f"Overflows: {status.overflows}")
        self.overflows.setVisible(status.overflows > 0)
        self.no_overflows.setVisible(status.counts_overflows and not status.overflows)
        self.clipping.setText(f"Clipping: {100 * status.clipped:.3g}%")
        self.clipping.setVisible(status.clipped > 0)
        self._problem = plain(status.problem)
        self._tell_news(status)
        self._show_notice()

    def _tell_news(self, status: Status) -> None:
        old, self._news = self._news, status.news[-_MOST_NEWS:]
        if new := [item[1] for item in self._news if item not in old]:
            self.say(*new)

    def _show_notice(self) -> None:
        message = self._message if time.monotonic() < self._message_until else ""
        self.notice.show_text("\n".join(filter(None, (self._problem, message))))


def _activity(state: Capturing) -> str:
    """What must not go unseen when the panel is folded or hidden."""
    parts = ["Armed"] * state.armed + [f"Firings: {state.firings}"] * (state.firings > 0)
    if state.recording is not None:
        parts.append(f"Recording {duration(round(state.recording, 0))}")
    limit = state.storage.most_bytes
    if (used := min(state.written_bytes / limit, 1) if limit else 1) >= _NEARLY_FULL:
        parts.append(f"Disk limit: {used:.0%}")
    return "      ".join(parts)
