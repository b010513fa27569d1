# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a frame's bins lie, and their reduction to pixels."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..feed import Frame

Span = tuple[float, float]
_Bins = NDArray[np.intp]

_FLOOR = 1e-30
# NumPy's reduceat pays for each output, so short runs are quicker in whole passes.
_MOST_PASSES = 8


class Band(NamedTuple):
    """Bin n is centred on `first_hz + n * bin_hz`, and covers positions n to n + 1."""

    first_hz: float
    bin_hz: float
    bins: int
    rbw: float

    @classmethod
    def of(cls, frame: Frame) -> "Band":
        return cls(frame.first_hz, frame.bin_hz, len(frame.mean), frame.rbw)

    def hz(self, index: float) -> float:
        return self.first_hz + index * self.bin_hz

    def position(self, hz: float) -> float:
        return (hz - self.first_hz) / self.bin_hz + 0.5

    def edges(self) -> Span:
        return self.hz(-0.5), self.hz(self.bins - 0.5)

    def within(self, span: Span) -> slice:
        """The bins that a span of frequencies touches."""
        low, high = (min(max(self.position(hz), 0), self.bins) for hz in span)
        return slice(math.floor(low), math.ceil(high))

    def centred_in(self, span: Span) -> slice:
        """The bins whose centres are in a span, or else the one that holds its middle."""
        low, high = (min(max(self.position(hz), -1), self.bins + 1) for hz in span)
        first, stop = math.ceil(low - 0.5), math.floor(high + 0.5)
        if first >= stop:
            first = math.floor((low + high) / 2)
            stop = first + 1
        return slice(max(first, 0), max(stop, 0))

    def touches(self, span: Span) -> bool:
        bins = self.within(span)
        return bool(bins.start < bins.stop)

    def part(self, bins: slice) -> "Band":
        return self._replace(first_hz=self.hz(bins.start), bins=bins.stop - bins.start)

    def fractions(self, span: Span) -> Span:
        """A span of frequencies as parts of the whole band."""
        low, high = (round(self.position(hz) / self.bins, 9) for hz in span)
        return max(low, 0.0), min(high, 1.0)


def decibels(power: Any) -> Any:
    return 10 * np.log10(np.maximum(power, _FLOOR))


@lru_cache(maxsize=16)
def _runs(count: int, part: Span, width: int) -> tuple[_Bins, _Bins, int]:
    """Each pixel's first and last bin, and the most bins that any pixel has."""
    edges = np.linspace(part[0] * count, part[1] * count, width + 1)
    if edges[1] - edges[0] <= 1:
        centres = ((edges[:-1] + edges[1:]) / 2).astype(np.intp).clip(0, count - 1)
        return centres, centres, 1
    bounds = np.ceil(edges - 0.5).astype(np.intp).clip(0, count)
    starts = np.minimum(bounds[:-1], count - 1)
    lasts = np.maximum(bounds[1:] - 1, starts)
    return starts, lasts, int((lasts - starts).max()) + 1


def pool(
    values: NDArray[Any], part: Span, width: int, keep: Any = np.maximum
) -> NDArray[Any]:
    """Fit a part of the last axis, given in fractions, to `width` pixels.

    Every bin reaches a pixel, so a peak of one bin keeps its height.
    """
    starts, lasts, longest = _runs(values.shape[-1], part, width)
    if longest > _MOST_PASSES:
        return np.asarray(keep.reduceat(values[..., : lasts[-1] + 1], starts, -1))
    pooled = values.take(starts, -1)
    for step in range(1, longest):
        keep(pooled, values.take(np.minimum(starts + step, lasts), -1), out=pooled)
    return pooled
