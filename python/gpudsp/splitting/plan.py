# SPDX-License-Identifier: GPL-3.0-or-later
"""How to cut the band, and which channels to keep."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import GpudspError
from ..quantities import show

log = logging.getLogger(__name__)

MAX_CHANNELS = 65536
_MOST_MISS = 0.01  # of the spacing: what rounding a typed frequency may cost
_EXACT = 1e-3
_MOST_FINER = 8  # channels that are narrower still would not hold the signal


@dataclass(frozen=True)
class Plan:
    """The defaults are `channelizer`'s. With nothing chosen, every channel is kept."""

    channels: int
    decimation: int | None = None
    taps_per_channel: int = 17
    numbers: Sequence[range] = ()  # -1 is the last channel
    frequencies: Sequence[float] = ()  # Hz; each chooses the nearest channel
    device: str = "auto"

    def __post_init__(self) -> None:
        if (self.decimation or 0) > self.channels:
            raise GpudspError(
                f"--decimation {self.decimation} must be from 1 to {self.channels}"
            )

    def chosen(self, rate: float, centre: float) -> list[int]:
        """The channels to keep, numbered from 0, each once and in order."""
        count = self.channels
        kept: set[int] = set()
        for span in self.numbers:
            for end in (span[0], span[-1]):
                if not -count <= end < count:
                    raise GpudspError(
                        f"--select {end} is not a channel; with --channels {count} they "
                        f"are 0 to {count - 1}, or {-count} to -1"
                    )
            kept.update(number % count for number in span)
        for frequency in self.frequencies:
            kept.add(round((frequency - centre) * count / rate) % count)
        self._warn_if_off_grid(rate, centre)
        return sorted(kept or range(count))

    def _warn_if_off_grid(self, rate: float, centre: float) -> None:
        turns = (np.array(self.frequencies, float) - centre) / rate
        misses = _misses(turns, self.channels)
        off_grid = np.flatnonzero(np.abs(misses) > _MOST_MISS)
        if not off_grid.size:
            return
        wanted, miss = (
            self.frequencies[off_grid[0]],
            misses[off_grid[0]] * rate / self.channels,
        )
        counts = np.arange(
            self.channels, min(_MOST_FINER * self.channels, MAX_CHANNELS) + 1
        )
        finer = next(
            (n for n in counts if np.abs(_misses(turns, n)).max() < _EXACT), None
        )
        log.warning(
            "--at %s is not on a channel%s: the nearest is at %s, %s away; %s",
            show(wanted, "Hz"),
            f", nor are {off_grid.size - 1} more" if off_grid.size > 1 else "",
            show(wanted - miss, "Hz"),
            show(abs(miss), "Hz", 4),
            f"--channels {finer} has one on each, {show(rate / finer, 'Hz', 4)} wide"
            if finer
            else "another --channels moves the grid, and a smaller --decimation keeps "
            "more of a channel's edges",
        )


def _misses(turns: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """How far each frequency, as a part of the rate, lies from a channel, in channels."""
    misses: NDArray[np.float64] = turns * count - np.round(turns * count)
    return misses
