# SPDX-License-Identifier: GPL-3.0-or-later
"""A feed's threads, and what they tell its user."""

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
    """A daemon that rests until it is woken or closed.

    Its end by an exception is told, as the window would just fall still.
    """

    def __init__(self, name: str, work: Callable[[], None], news: News) -> None:
        super().__init__(name=name, target=work, daemon=True)
        self.has_failed = self.is_closing = False
        self._news, self._woken = news, threading.Event()

    def rest(self, seconds: float | None = None) -> bool:
        """For the thread itself: wait so long, or until woken. False if it must end."""
        self._woken.wait(seconds)
        self._woken.clear()
        return not self.is_closing

    def wake(self) -> None:
        """End its present rest, or else its next."""
        self._woken.set()

    def close(self, seconds: float | None) -> None:
        """Ask it to end, and wait so long for that."""
        self.is_closing = True
        self.wake()
        self.join(seconds)

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            log.exception("the thread %r has failed", self.name)
            reason = printable(brief(f"{type(error).__name__}: {error}"))
            self._news.fault = f"the thread {self.name!r} has failed: {reason}"
            self.has_failed = True
