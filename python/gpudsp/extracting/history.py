# SPDX-License-Identifier: GPL-3.0-or-later
"""The latest samples of a stream, in bounded memory."""

import threading

import numpy as np

from ..sources import Samples


class History:
    """One thread adds samples, and another reads them."""

    def __init__(self, capacity: int, sample_size: int, is_endless: bool) -> None:
        self._ring = np.empty((capacity, sample_size), np.uint8)
        if is_endless:  # so that it takes its memory now, and not days later
            self._ring.fill(0)
        self._end = 0
        self._lock = threading.Lock()

    def add(self, samples: Samples) -> None:
        """Put them in place of the oldest."""
        kept = samples[-len(self._ring) :]
        with self._lock:
            self._end += len(samples)
            first, second = self._places(self._end - len(kept), len(kept))
            first[:], second[:] = np.split(kept, [len(first)])

    def read(self, start: int, stop: int) -> Samples | None:
        """A copy of those that have come, or None if the first is gone."""
        with self._lock:
            if start < self._end - len(self._ring):
                return None
            return np.concatenate(self._places(start, min(stop, self._end) - start))

    def _places(self, start: int, count: int) -> tuple[Samples, Samples]:
        first = self._ring[start % len(self._ring) :][:count]
        return first, self._ring[: count - len(first)]
