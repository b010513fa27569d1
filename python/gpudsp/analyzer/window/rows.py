# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs of the waterfall's rows, and where they lie in time and in the stream.

Times are in seconds on the history's own scale, which starts at 0 and only rises.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..feed import Detail, Floats
from .band import Band, Span
from .measurements import band_power

Packed = NDArray[np.uint16]

_DROPPED_BITS = 15
_INFINITY = 0xFF00  # packed; NaNs and negative numbers lie above it
_HIGHEST = 0xE300  # 301 dB, so that sums of rows stay finite


def pack(power: Floats) -> Packed:
    """The exponent and 8 bits of the mantissa: within 0.01 dB, and in the same order.

    What is not a finite power becomes 0.
    """
    bits = np.ascontiguousarray(power, np.float32).view(np.uint32)
    packed = (bits + np.uint32(1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
    packed[packed >= _INFINITY] = 0
    return np.minimum(packed, _HIGHEST, out=packed).astype(np.uint16)


def unpack(packed: Packed) -> Floats:
    return np.left_shift(packed, _DROPPED_BITS, dtype=np.uint32).view(np.float32)


class Clock(NamedTuple):
    """Ties times to the stream's samples, for as long as one tuning lasts."""

    zero: float  # the time of sample 0
    rate: float
    centre: float

    def time_of(self, sample: float) -> float:
        return self.zero + sample / self.rate

    def sample_at(self, time: float) -> int:
        return round((time - self.zero) * self.rate)


class Layer:
    """Some of a band's bins, in columns of `group` bins. Arrays are [row, column]."""

    def __init__(self, band: Band, bins: slice, most_columns: int) -> None:
        count = bins.stop - bins.start
        self.bins, self.group = bins, math.ceil(count / most_columns)
        self.band = Band(
            band.hz(bins.start + (self.group - 1) / 2),
            band.bin_hz * self.group,
            math.ceil(count / self.group),
            band.rbw,
        )
        # "means" and "peaks" have the largest of a column's bins, and "power" their mean.
        self.arrays: dict[str, NDArray[Any]] = {}

    def row_bytes(self) -> int:
        """With peaks, but with no flags."""
        return self.band.bins * (4 if self.group == 1 else 6)

    def packed(self, means: Floats, peaks: Floats | None) -> dict[str, Packed]:
        found = {"means": pack(self.columns(means))}
        if peaks is not None:
            found["peaks"] = pack(self.columns(peaks))
        if self.group > 1:
            found["power"] = pack(self.columns(means, np.add) / self.group)
        return found

    def columns(self, rows: NDArray[Any], keep: Any = np.fmax) -> Any:
        rows = rows[:, self.bins]
        if self.group == 1:
            return rows
        return keep.reduceat(rows, np.arange(0, rows.shape[1], self.group), 1)

    def covers(self, span: Span) -> bool:
        low, high = self.band.edges()
        return (
            low - self.band.bin_hz / 2
            <= span[0]
            <= span[1]
            <= high + self.band.bin_hz / 2
        )


@dataclass(eq=False)
class Rows:
    """Rows of equal length that follow each other, with one band and one setting."""

    start: float
    seconds: float  # of each
    band: Band
    layers: list[Layer]  # all of the band, and perhaps a part in finer columns
    room: int  # for so many rows
    clock: Clock | None = None  # None if they are not tied to samples
    marked: Span | None = None  # the band of "band_means" and "band_peaks"
    count: int = 0
    # A value for each row. "dates" has its end, in seconds since 1970.
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, detail: Detail, clock: Clock, rbw: float) -> "Rows":
        count, columns = detail.rows.shape
        band = Band(detail.first_hz, detail.column_hz, columns, rbw)
        start = clock.time_of(detail.first_sample + detail.settings.noverlap / 2)
        layers = [Layer(band, slice(0, columns), columns)]
        seconds = detail.row_samples / clock.rate
        rows = cls(start, seconds, band, layers, count, clock, detail.look.band)
        rows.append(
            detail.rows,
            detail.peaks,
            band_means=detail.band_means,
            band_peaks=detail.band_peaks,
        )
        return rows

    @property
    def stop(self) -> float:
        return self.start + self.count * self.seconds

    def append(self, means: Floats, peaks: Floats | None, **values: Any) -> None:
        for layer in self.layers:
            self._write(layer.arrays, self.count, layer.packed(means, peaks))
        self._write(self.arrays, self.count, values)
        self.count += len(means)

    def flag(self, first: int, mask: NDArray[np.uint8]) -> None:
        for layer in self.layers:
            self._write(layer.arrays, first, {"flags": layer.columns(mask, np.maximum)})

    def close(self) -> None:
        """Give back the room that is left."""
        if self.count < self.room:
            self.room = self.count
            for arrays in self._all_arrays():
                arrays.update(
                    {k: each[: self.count].copy() for k, each in arrays.items()}
                )

    def size_in_bytes(self) -> int:
        return sum(each.nbytes for of in self._all_arrays() for each in of.values())

    def layer_for(self, span: Span) -> Layer:
        return self.layers[-1] if self.layers[-1].covers(span) else self.layers[0]

    def band_power(self, span: Span, rows: slice) -> tuple[Floats, Floats]:
        """Each row's mean power in a span, and that of its highest segment or NaN."""
        known = self.arrays if span == self.marked else {}
        if "band_means" in known:
            means = known["band_means"][rows]
        else:
            layer = self.layer_for(span)
            part = layer.band.within(span)
            packed = layer.arrays.get("power", layer.arrays["means"])[rows, part]
            means = band_power(unpack(packed), layer.band.part(part), span)
        peaks = known.get("band_peaks")
        return means, np.full_like(means, np.nan) if peaks is None else peaks[rows]

    def date_at(self, time: float) -> float | None:
        if "dates" not in self.arrays:
            return None
        row = min(int((time - self.start) / self.seconds), self.count - 1)
        end = self.start + (row + 1) * self.seconds
        return float(self.arrays["dates"][row]) - (end - time)

    def _all_arrays(self) -> Iterator[dict[str, NDArray[Any]]]:
        yield self.arrays
        yield from (layer.arrays for layer in self.layers)

    def _write(self, arrays: dict[str, Any], first: int, new: dict[str, Any]) -> None:
        for name, values in new.items():
            if values is not None:
                if name not in arrays:
                    arrays[name] = np.zeros((self.room, *values.shape[1:]), values.dtype)
                arrays[name][first : first + len(values)] = values
