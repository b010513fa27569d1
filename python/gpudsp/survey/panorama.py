# SPDX-License-Identifier: GPL-3.0-or-later
"""Sums the readings of any number of tunings on one grid of frequencies."""

from typing import NamedTuple

import numpy as np

from ..errors import GpudspError, Option
from ..quantities import show
from .coverage import Coverage
from .result import Values
from .waterfall import Power

MOST_BINS = 1 << 24


class Reading(NamedTuple):
    """Consecutive spectra at one tuning."""

    start: int  # in samples
    stop: int
    centre: float | None
    spectra: int
    mean: Values
    peak: Power
    occupancy: Values | None  # these two if signals are looked for
    excess: Values | None


class Panorama:
    """Each bin of a reading goes to the nearest of the grid. Other bins are NaN."""

    def __init__(self, coverage: Coverage) -> None:
        self.coverage = coverage
        bins = coverage.bins
        if bins > MOST_BINS:
            raise GpudspError(
                f"{show(coverage.low, 'Hz', 6)} to {show(coverage.high, 'Hz', 6)} makes "
                f"{bins} bins, and {MOST_BINS} is the limit; give a smaller ",
                Option("nfft"),
            )
        self.frequencies = coverage.low + coverage.spacing * np.arange(bins)
        self._sums = np.zeros((4, bins))  # weights, and three of a reading's fields
        self._peaks = np.zeros(bins, np.float32)
        self._best = np.zeros(bins, np.float32)  # the highest weight
        self.spectra = 0

    def add(self, reading: Reading) -> None:
        """Take one in."""
        grid, own = self.coverage.places(reading.centre)
        weights = self.coverage.weights[own]
        fields = 1.0, reading.mean, reading.occupancy, reading.excess
        for sums, values in zip(self._sums, fields, strict=True):
            if values is not None:
                shares = np.broadcast_to(values, reading.mean.shape)[own]
                sums[grid] += weights * reading.spectra * shares
        # A last resort gives way to any other view.
        best, peaks = self._best[grid], self._peaks[grid]
        peaks[weights > 1e6 * best] = 0
        np.maximum(peaks, reading.peak[own], out=peaks, where=1e6 * weights > best)
        np.maximum(best, weights, out=best, casting="same_kind")
        self.spectra += reading.spectra

    def clear(self) -> None:
        """Forget all readings."""
        self._sums[:] = self._peaks[:] = self._best[:] = self.spectra = 0

    @property
    def mean(self) -> Values:
        """The mean spectrum."""
        return self._mean_of(1)

    @property
    def occupancy(self) -> Values:
        """The share of the time for which each bin held a signal."""
        return self._mean_of(2)

    @property
    def excess(self) -> Values:
        """What those signals add to the mean."""
        return self._mean_of(3)

    @property
    def peak(self) -> Values:
        """The highest spectrum."""
        return np.where(self._best > 0, self._peaks, np.nan).astype(float)

    def _mean_of(self, field: int) -> Values:
        with np.errstate(invalid="ignore"):
            mean: Values = self._sums[field] / self._sums[0]
        return mean
