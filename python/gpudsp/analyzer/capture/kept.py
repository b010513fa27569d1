# SPDX-License-Identifier: GPL-3.0-or-later
"""The samples that stay in the buffer for the view."""

from ..buffer import Buffer, Hold


class Kept:
    """Those of a pause, of a frozen capture, and of the capture that will replace it.

    Together they take at most `room` samples, and they give way in that order.
    """

    def __init__(self, buffer: Buffer) -> None:
        self.frozen: Hold | None = None
        self.freezing: Hold | None = None
        self._paused: Hold | None = None
        self._buffer, self._room = buffer, 0

    def set_room(self, room: int) -> None:
        """Let go of what no longer fits."""
        self._room = room
        if _length(self.freezing) > room:
            self.freezing = None
        room -= _length(self.freezing)
        if _length(self.frozen) > room:
            self.frozen = None
        room -= _length(self.frozen)
        if self._paused:
            self._paused.release_before(max(self._paused.stop() - room, 0))

    def pause(self, end: int, most: int) -> None:
        """Keep so many from before `end`."""
        self._paused = self._buffer.hold(end - min(most, self._room), end)
        self.set_room(self._room)

    def freeze(self, start: int, sample: int, stop: int) -> bool:
        """Keep these as they come, or the part about `sample`. Says whether all fit."""
        fits = stop - start <= self._room
        if not fits:
            start = sample - max(sample - start, 0) * self._room // (stop - start)
            stop = start + self._room
        self.freezing = self._buffer.hold(start, stop) if start < stop else None
        self.set_room(self._room)
        return fits

    def replace_frozen(self) -> None:
        """Once the samples of `freeze` have come."""
        self.frozen, self.freezing = self.freezing, None

    def release(self) -> None:
        """All but a capture that is still to be shown."""
        self._paused = self.frozen = None


def _length(hold: Hold | None) -> int:
    return max(hold.stop() - hold.start(), 0) if hold else 0
