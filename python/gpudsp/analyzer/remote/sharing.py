# SPDX-License-Identifier: GPL-3.0-or-later
"""Shares among viewers what a feed has once: its `Look`, and its held samples."""

import time
from collections.abc import Iterable

from ..feed import Detail, Feed, Status
from ..orders import Keep, Look

_PATIENCE_S = 10.0  # for a detail, before the next viewer has its turn


class Looks:
    """Viewers take turns, as a feed drops a `Look` that waits for the next."""

    def __init__(self) -> None:
        self.details: dict[bytes, Detail] = {}
        self._waiting: dict[bytes, Look] = {}
        self._ordered: dict[bytes, Look] = {}
        self._busy_until = 0.0

    def add(self, viewer: bytes, look: Look) -> None:
        """It replaces that viewer's, if one still waits."""
        self._waiting[viewer] = look

    def forget(self, viewer: bytes) -> None:
        """Drop its looks and its detail."""
        for each in (self.details, self._waiting, self._ordered):
            each.pop(viewer, None)

    def step(self, feed: Feed) -> None:
        """Collect an answer, and order the next."""
        if detail := feed.take_detail():
            self._busy_until = 0.0
            for viewer in [v for v, look in self._ordered.items() if look == detail.look]:
                del self._ordered[viewer]
                self.details[viewer] = detail
        if self._waiting and time.monotonic() >= self._busy_until:
            viewer = next(iter(self._waiting))
            self._ordered[viewer] = self._waiting.pop(viewer)
            self._busy_until = time.monotonic() + _PATIENCE_S
            feed.order(self._ordered[viewer])


class Keepers:
    """Holds samples while a viewer wants them: it asked, or it saw them freeze."""

    def __init__(self) -> None:
        self._viewers: set[bytes] = set()
        self._frozen = 0  # the serial of the latest such capture

    def add(self, viewer: bytes, feed: Feed) -> None:
        """Keep the latest samples."""
        self._viewers.add(viewer)
        feed.order(Keep(True))

    def remove(self, viewer: bytes, feed: Feed) -> None:
        """Let go, if it was the last."""
        if self._viewers == {viewer}:
            feed.order(Keep(False))
        self._viewers.discard(viewer)

    def step(self, feed: Feed, status: Status, viewers: Iterable[bytes]) -> None:
        """Give a capture that has frozen to those viewers."""
        latest = status.capturing and status.capturing.latest
        if latest and latest.frozen and latest.serial != self._frozen:
            self._frozen = latest.serial
            self._viewers.update(viewers)
            if not self._viewers:
                feed.order(Keep(False))
