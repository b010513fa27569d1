# SPDX-License-Identifier: GPL-3.0-or-later
"""What builds up over frames: the traces, the persistence glow and the occupancy."""

import math

import numpy as np
from numpy.typing import NDArray

from ..feed import Floats, Frame, Histogram
from .band import Band

NAMES = {"live": "Live", "average": "Average", "max": "Max hold", "min": "Min hold"}


def _seconds(frame: Frame, segments: int) -> float:
    hop = frame.settings.nfft * (1 - frame.settings.overlap)
    return segments * hop / frame.samp_rate


def _finite(power: Floats, instead: Floats | float) -> Floats:
    """One bad sample must not spoil an average or a hold for good."""
    good = np.isfinite(power)
    return power if good.all() else np.where(good, power, instead).astype(np.float32)


class Traces:
    """Linear power in each bin, under the keys of `NAMES`, for one epoch."""

    def __init__(self, band: Band) -> None:
        self.band = band
        self.power: dict[str, Floats] = {}
        self._is_fresh, self._weight = True, 0.0
        self._flagged = np.zeros(band.bins, np.float32)
        self._mask_rows = 0

    def add(self, frame: Frame, average_seconds: float) -> None:
        """Take in a frame. With `average_seconds` 0, the average forgets nothing."""
        if frame.mask is not None and len(frame.mask):
            self._flagged += frame.mask.sum(0, np.float32)
            self._mask_rows += len(frame.mask)
        if not frame.segments:
            return
        if self._is_fresh:
            self._is_fresh, self._weight = False, 0.0
            self.power = {name: np.zeros(self.band.bins, np.float32) for name in NAMES}
            self.power["min"][:] = np.inf
        power = self.power
        np.maximum(power["max"], _finite(frame.maximum, 0.0), out=power["max"])
        np.fmin(power["min"], frame.minimum, out=power["min"])
        if np.isfinite(frame.mean).any():
            if average_seconds:
                seconds = _seconds(frame, frame.segments)
                self._weight *= math.exp(-seconds / average_seconds)
            self._weight += frame.segments
            share = frame.segments / self._weight
            power["live"] = _finite(frame.mean, power["average"])
            power["average"] *= 1 - share
            power["average"] += share * power["live"]

    def restart(self) -> None:
        """Start the average, the holds and the occupancy again with the next frame."""
        self._is_fresh = True
        self._flagged[:] = 0
        self._mask_rows = 0

    def occupancy(self) -> Floats | None:
        """The fraction of the time that each bin was flagged."""
        return self._flagged / np.float32(self._mask_rows) if self._mask_rows else None


class Glow:
    """A fading average of histograms, for as long as their cells stay the same."""

    def __init__(self) -> None:
        self.latest: Histogram | None = None
        self._sum: Floats = np.zeros((0, 0), np.float32)
        self._cells: object = None
        self._weight = 0.0

    def add(self, frame: Frame, decay_seconds: float) -> None:
        if (new := frame.histogram) is None:
            return
        cells = new.fractions.shape, new.min_db, new.max_db, new.first_bin, new.last_bin
        if cells != self._cells:
            self._cells, self._sum, self._weight = cells, np.zeros_like(new.fractions), 0
        # Brightness is a fourth root, so it falls by e in the decay time.
        seconds = _seconds(frame, new.spectra * frame.settings.averages)
        keep = math.exp(-4 * seconds / decay_seconds) if decay_seconds else 1.0
        self._sum *= keep
        self._sum += new.fractions * np.float32(new.spectra)
        self._sum += 1e-20  # denormal numbers are slow
        self._weight = self._weight * keep + new.spectra
        self.latest = new

    def brightness(self) -> NDArray[np.uint8]:
        """[level, column], from 0 to 255, where a cell that is rarely hit still shows."""
        full = 0.3 * self._weight
        root = np.sqrt(self._sum)
        np.sqrt(root, out=root)
        root *= 255 / full**0.25
        return np.minimum(root, 255, out=root).astype(np.uint8)
