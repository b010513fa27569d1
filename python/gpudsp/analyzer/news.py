# SPDX-License-Identifier: GPL-3.0-or-later
"""What a feed's threads tell its user."""

import logging
import threading
from collections.abc import Callable

from ..errors import brief, printable

log = logging.getLogger(__name__)

_MOST_ITEMS = 8


class News:
    """Any thread may add to it. `items` is for `Status.news`."""

    def __init__(self) -> None:
        self.items: tuple[tuple[int, str], ...] = ()
        self.fault = ""  # that has ended a thread, for `Status.problem`
        self._lock = threading.Lock()

    def tell(self, text: str) -> None:
        """Add an item, in place of the oldest."""
        log.info("%s", text)
        with self._lock:
            serial = self.items[-1][0] + 1 if self.items else 1
            self.items = (*self.items[1 - _MOST_ITEMS :], (serial, text))


class Thread(threading.Thread):
    """A daemon whose end by an exception is told, as the window would just fall still."""

    def __init__(self, name: str, work: Callable[[], None], news: News) -> None:
        super().__init__(name=name, target=work, daemon=True)
        self.has_failed = False
        self._news = news

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            log.exception("the thread %r has failed", self.name)
            reason = printable(brief(f"{type(error).__name__}: {error}"))
            self._news.fault = f"the thread {self.name!r} has failed: {reason}"
            self.has_failed = True
