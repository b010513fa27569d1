# SPDX-License-Identifier: GPL-3.0-or-later
"""What a server keeps for a viewer that comes later."""

from collections import deque
from dataclasses import replace

import numpy as np

from ..feed import Frame
from ..mailbox import Mailbox

_MOST_ROWS, _MOST_BYTES = 2048, 80 * 2**20
# It is kept and sent in pieces, so that no message takes long on a slow link.
_PIECE_ROWS, _PIECE_PIXELS = 64, 2**18


def bounded_mailbox() -> Mailbox:
    """One whose frames fit in a message."""
    return Mailbox(most_rows=256, most_pixels=2**22)


class History:
    """The epoch's latest rows, as frames. The oldest has the holds of all before it."""

    def __init__(self) -> None:
        self.epoch: int | None = None
        self._pieces: deque[Frame] = deque()
        self._newest, self._newest_rows = bounded_mailbox(), 0

    def add(self, frame: Frame) -> None:
        """A frame of another epoch replaces all."""
        if frame.epoch != self.epoch:
            self.epoch, self._newest_rows = frame.epoch, 0
            self._pieces.clear()
        self._newest.put(replace(frame, histogram=None))
        self._newest_rows += len(frame.rows)
        if self._newest_rows >= min(_PIECE_ROWS, _PIECE_PIXELS / len(frame.mean)):
            self._pieces.extend(filter(None, [self._newest.take()]))
            self._newest_rows = 0
            self._shorten()

    def frames(self) -> list[Frame]:
        """Oldest first. Only the last may lack rows."""
        if newest := self._newest.take():
            self._newest.put(newest)
        return [*self._pieces, newest] if newest else list(self._pieces)

    def _shorten(self) -> None:
        pieces = self._pieces
        while len(pieces) > 1 and (
            sum(len(piece.rows) for piece in pieces) > _MOST_ROWS
            or sum(map(_size_in_bytes, pieces)) > _MOST_BYTES
        ):
            dropped = pieces.popleft()
            pieces[0] = replace(
                pieces[0],
                maximum=np.fmax(dropped.maximum, pieces[0].maximum),
                minimum=np.fmin(dropped.minimum, pieces[0].minimum),
            )


def _size_in_bytes(frame: Frame) -> int:
    return sum(x.nbytes for x in vars(frame).values() if isinstance(x, np.ndarray))
