# SPDX-License-Identifier: GPL-3.0-or-later
"""What builds up over frames: the traces, the persistence glow and the occupancy."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..feed import Detail, Floats, Frame, Histogram
from .band import Band, Span
from .measurements import band_power

NAMES = {"live": "Live", "average": "Average", "max": "Max hold", "min": "Min hold"}


def _seconds(frame: Frame, segments: int) -> float:
    hop = frame.settings.nfft * (1 - frame.settings.overlap)
    return segments * hop / frame.samp_rate


def _finite(power: Floats, instead: Floats | float) -> Floats:
    """One bad sample must not spoil an average or a hold for good."""
    good = np.isfinite(power)
    return power if good.all() else np.where(good, power, instead).astype(np.float32)


class _Occupancy:
    """The mean of the frames' own, or of the mask of a server that gives none."""

    def __init__(self) -> None:
        self._sum: Any = 0
        self._rows: Any = 0
        self._is_given = False

    def add(self, frame: Frame) -> None:
        if frame.occupancy is not None and frame.occupancy_rows:
            if not self._is_given:
                self._sum, self._rows, self._is_given = 0, 0, True
            rows = np.isfinite(frame.occupancy) * float(frame.occupancy_rows)
            self._sum += _finite(frame.occupancy, 0.0) * rows
            self._rows += rows
        is_version_1 = not frame.row_samples and frame.tunings == 1
        if frame.mask is not None and is_version_1 and not self._is_given:
            self._sum += frame.mask.sum(0, np.float64)
            self._rows += len(frame.mask)

    def shares(self) -> Floats | None:
        if not np.any(self._rows):
            return None
        return np.asarray(self._sum / np.maximum(self._rows, 1), np.float32)


class Traces:
    """Linear power in each bin, under the keys of `NAMES`, for one epoch.

    It is 0 in a bin of which nothing is known, as where a sweep has not yet been.
    """

    def __init__(self, band: Band) -> None:
        self.band = band
        self.power: dict[str, Floats] = {}
        self._is_fresh = True
        self._weight: Any = 0.0  # of the average; for each bin, once they differ
        self._known = np.zeros(band.bins, bool)
        self._lowest: Floats = np.zeros(0, np.float32)
        self._occupancy, self._flags = _Occupancy(), False
        self._marked: Span | None = None  # the band of the next two
        self._band_mean = self._band_peak = math.nan

    def add(self, frame: Frame, average_seconds: float) -> None:
        """Take in a frame. With `average_seconds` 0, the average forgets nothing."""
        if self._flags and not frame.settings.flagger:
            self._occupancy = _Occupancy()
        self._flags = frame.settings.flagger
        self._occupancy.add(frame)
        if not frame.segments:
            return
        if self._is_fresh:
            self._begin()
        if frame.band_peaks is not None:
            self._add_band_peaks(frame.settings.band, frame.band_peaks)
        power = self.power
        np.maximum(power["max"], _finite(frame.maximum, 0.0), out=power["max"])
        power["min"] = _finite(np.fmin(self._lowest, frame.minimum, out=self._lowest), 0)
        good = np.isfinite(frame.mean)
        if good.any():
            if average_seconds:
                seconds = _seconds(frame, frame.segments)
                self._weight *= math.exp(-seconds / average_seconds)
            new: Any = frame.segments if good.all() else good * float(frame.segments)
            self._weight = self._weight + new
            share = np.float32(new / np.maximum(self._weight, 1))
            power["live"] = _finite(frame.mean, power["average"])
            power["average"] *= 1 - share
            power["average"] += share * power["live"]
            self._known |= good

    def add_detail(self, detail: Detail) -> None:
        """Take on the spectra of its samples, in the bins that its columns cover."""
        if self._is_fresh:
            self._begin()
        columns = Band(detail.first_hz, detail.column_hz, detail.rows.shape[1], 0.0)
        bins: Any = np.arange(self.band.bins)
        at = np.floor(columns.position(self.band.hz(bins)))
        inside = (at >= 0) & (at < columns.bins)
        at = at[inside].astype(np.intp)
        mean = _finite(detail.rows.mean(0), 0.0)[at]
        self.power["live"][inside] = self.power["average"][inside] = mean
        self.power["max"][inside] = _finite(detail.peaks.max(0), 0.0)[at]
        self._known |= inside
        if detail.band_means is not None and detail.band_peaks is not None:
            self._add_band_peaks(detail.look.band, detail.band_peaks)
            self._band_mean = float(detail.band_means.mean())

    def restart(self) -> None:
        """Start the average, the holds and the occupancy again with the next frame."""
        self._is_fresh, self._occupancy = True, _Occupancy()

    def known(self) -> NDArray[np.bool_]:
        """The bins that have been measured."""
        return self._known

    def occupancy(self) -> Floats | None:
        """The fraction of the time that each bin held a signal."""
        return self._occupancy.shares()

    def band_power(self, span: Span) -> tuple[float, float]:
        """The average's in a span, and the highest of a single segment or NaN."""
        is_marked = span == self._marked
        mean = self._band_mean if is_marked else math.nan
        if math.isnan(mean):
            mean = float(band_power(self.power["average"], self.band, span))
        return mean, self._band_peak if is_marked else math.nan

    def _begin(self) -> None:
        self._is_fresh, self._weight, self._marked = False, 0.0, None
        self.power = {name: np.zeros(self.band.bins, np.float32) for name in NAMES}
        self._lowest = np.full(self.band.bins, np.inf, np.float32)
        self._known = np.zeros(self.band.bins, bool)

    def _add_band_peaks(self, span: Span | None, peaks: Floats) -> None:
        if span != self._marked:
            self._marked, self._band_peak = span, math.nan
        peaks = peaks[np.isfinite(peaks)]
        self._band_peak = float(np.fmax.reduce(peaks, initial=self._band_peak))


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
