# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells from `clip_meter`'s counts whether a signal is clipped."""

import logging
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
    """A branch for a stream, which counts runs of so many samples."""

    def __init__(self, run: int, input: str, device: str) -> None:
        # Not a method, as a cycle would keep the blocks until the next collection.
        def add(counts: NDArray[np.uint32]) -> None:
            totals[0] += counts.sum(axis=0, dtype=np.int64)

        totals = self._totals = np.zeros((1, 3), np.int64)
        self.meter = clip_meter(run, input, device)
        self.meter.set_max_output_buffer(0, _RING_ITEMS)
        self.path: tuple[Any, VectorSink] = self.meter, VectorSink(add, np.uint32, 3)

    def share(self) -> float:
        """As `share_of`, for the stream so far."""
        return share_of(self._totals)


def share_of(counts: Any) -> float:
    """The part of some runs' samples that piles up at full scale; 0 without a pile."""
    samples, at_limit, below = np.sum(counts, axis=0)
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
