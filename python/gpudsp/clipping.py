# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells from `clip_meter`'s counts whether a signal is clipped."""

import logging
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .gpudsp_python import clip_meter
from .sources import VectorSink

log = logging.getLogger(__name__)

_LEAST_SAMPLES, _LEAST_SHARE = 16, 1e-4
_LEAST_PILE = 2  # times those just below, which span twice as many levels
_RING_ITEMS = 1024


class ClipWatch:
    """A branch for a stream. It judges the `last` runs of `run` samples, or else all."""

    def __init__(
        self, run: int, input: str, device: str, last: int | None = None
    ) -> None:
        # Not a method, as a cycle would keep the blocks until the next collection.
        def add(counts: NDArray[np.uint32]) -> None:
            if last:
                recent.extend(counts[-last:].astype(np.int64))
            else:
                recent.append(recent[0] + counts.sum(axis=0, dtype=np.int64))

        recent = deque([np.zeros(3, np.int64)], maxlen=last or 1)
        self._recent = recent
        self.meter = clip_meter(min(max(run, 1), 2**31), input, device)
        self.meter.set_max_output_buffer(0, _RING_ITEMS)
        self.path: tuple[Any, VectorSink] = self.meter, VectorSink(add, np.uint32, 3)

    def share(self) -> float:
        """The part of the samples that piles up at full scale; 0 without a pile."""
        samples, at_limit, below = np.sum(list(self._recent), axis=0)
        least = max(_LEAST_SAMPLES, _LEAST_SHARE * samples, _LEAST_PILE * below)
        return float(at_limit / samples) if at_limit >= least else 0.0


def warn(name: str, share: float) -> None:
    """Log it, if any of a source is clipped."""
    if share:
        log.warning("%s: %s", name, warning(share))


def warning(share: float) -> str:
    """What to tell the user."""
    return (
        f"{100 * share:.3g}% of the samples are clipped at full scale, which makes false "
        "signals; lower the radio's gain"
    )
