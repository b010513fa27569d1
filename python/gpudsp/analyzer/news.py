# SPDX-License-Identifier: GPL-3.0-or-later
"""What a feed tells its user once."""

import logging
import threading

log = logging.getLogger(__name__)

_MOST_ITEMS = 8


class News:
    """Any thread may add to it. `items` is for `Status.news`."""

    def __init__(self) -> None:
        self.items: tuple[tuple[int, str], ...] = ()
        self._lock = threading.Lock()

    def tell(self, text: str) -> None:
        """Add an item, in place of the oldest."""
        log.info("%s", text)
        with self._lock:
            serial = self.items[-1][0] + 1 if self.items else 1
            self.items = (*self.items[1 - _MOST_ITEMS :], (serial, text))
