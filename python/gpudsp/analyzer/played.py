# SPDX-License-Identifier: GPL-3.0-or-later
"""Which samples of a recording a stream has had, through seeks and loops."""

import threading
from collections.abc import Callable

import numpy as np

from ..errors import GpudspError
from ..sources import Samples, Source

_MOST_SEEKS = 256


class Played:
    """A `capture.archive.Recording`. `end` gives the samples of the stream so far."""

    def __init__(self, source: Source, end: Callable[[], int]) -> None:
        self._source, self._end = source, end
        self._lock = threading.Lock()
        self._seeks = [(0, 0)]  # a sample of the stream, and the file's that it is

    def note_seek(self) -> None:
        """After a seek, while the flowgraph is stopped."""
        with self._lock:
            self._seeks.append((self._end(), self._source.position()))
            del self._seeks[:-_MOST_SEEKS]

    def stretches(self) -> list[tuple[int, int]]:
        """The start and the stop of each run of samples that it has."""
        return [(self._seeks[0][0], self._end())]

    def position(self, sample: int) -> int:
        """Which of the file's samples it is."""
        with self._lock:
            earlier = [seek for seek in self._seeks if seek[0] <= sample]
        first, in_file = earlier[-1] if earlier else (0, 0)
        return (in_file + sample - first) % (self._source.samples or 1)

    def read(self, start: int, stop: int) -> Samples | None:
        """None unless all of them are there."""
        with self._lock:
            seeks = list(self._seeks)
        length = self._source.samples
        if not length or not seeks[0][0] <= start < stop <= self._end():
            return None
        pieces = []
        ends = [*(sample for sample, _ in seeks[1:]), stop]
        try:
            for (sample, in_file), end in zip(seeks, ends, strict=True):
                first = max(start, sample)
                if (count := min(stop, end) - first) > 0:
                    at = (in_file + first - sample) % length
                    pieces += self._looped(at, count, length)
        except GpudspError:
            return None
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def _looped(self, start: int, count: int, length: int) -> list[Samples]:
        pieces = [self._source.read(start, min(start + count, length))]
        if rest := count - len(pieces[0]):
            turn = self._source.read(0, min(rest, length))
            pieces.append(np.resize(turn, (rest, turn.shape[1])))
        return pieces
