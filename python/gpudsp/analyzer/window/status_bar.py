# SPDX-License-Identifier: GPL-3.0-or-later
"""The lines that say how the source and the window are doing."""

import time
from collections import deque

from PyQt5.QtWidgets import QHBoxLayout, QWidget

from ...errors import printable
from ..feed import Status
from .fields import label, loose_label
from .readouts import rate_line

_MESSAGE_SECONDS = 6.0


class StatusBar(QWidget):
    """`notice` is for the owner to place: it shows problems and passing messages."""

    def __init__(self) -> None:
        super().__init__()
        self.source, self.rates = loose_label("dim"), label(role="dim")
        self.overflows, self.no_overflows = (
            label(role="alarm"),
            label("No overflows", "dim"),
        )
        self.clipping = label(role="alarm")
        self.clipping.setToolTip("Clipping makes false signals; lower the radio's gain")
        self.clipping.setContentsMargins(0, 0, 18, 0)
        self.notice = loose_label("notice")
        self.notice.setWordWrap(True)
        self._message, self._message_until = "", 0.0
        self._counts: deque[tuple[float, int]] = deque(maxlen=10)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 2, 10, 4)
        row.addWidget(self.source, 1)
        for each in (self.rates, self.clipping, self.overflows, self.no_overflows):
            row.addWidget(each)

    def say(self, message: str, seconds: float = _MESSAGE_SECONDS) -> None:
        self._message, self._message_until = message, time.monotonic() + seconds

    def show_state(self, status: Status, frames: int) -> None:
        now = time.monotonic()
        self._counts.append((now, frames))
        then, earlier = self._counts[0]
        self.source.setText(printable(status.source))
        self.rates.setText(rate_line(status, (frames - earlier) / max(now - then, 0.1)))
        self.overflows.setText(f"Overflows: {status.overflows}")
        self.overflows.setVisible(status.overflows > 0)
        self.no_overflows.setVisible(status.counts_overflows and not status.overflows)
        self.clipping.setText(f"Clipping: {100 * status.clipped:.3g}%")
        self.clipping.setVisible(status.clipped > 0)
        message = self._message if now < self._message_until else ""
        self.notice.setText("\n".join(filter(None, (printable(status.problem), message))))
        self.notice.setVisible(bool(self.notice.text()))
