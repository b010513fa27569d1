# SPDX-License-Identifier: GPL-3.0-or-later
"""The waterfall's past, as rings of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..feed import Frame
from .band import Band, Span, decibels, pool

ROWS = 2048
_MOST_COLUMNS = 8192


class _Layer:
    """Rows of the whole band at a bounded width, and of the view at one pixel each.

    New rows reach the view at full resolution. A new view starts from the former.
    """

    def __init__(self, columns: int, dtype: type) -> None:
        self._whole: NDArray[Any] = np.zeros((ROWS, columns), dtype)
        self._written = np.zeros(ROWS, bool)
        self.view: NDArray[Any] = np.zeros((ROWS, 1), dtype)
        self._part = 0.0, 1.0

    def put(self, slots: NDArray[np.intp], rows: NDArray[Any]) -> None:
        columns = self._whole.shape[1]
        fits = rows.shape[-1] == columns
        self._whole[slots] = rows if fits else pool(rows, (0, 1), columns)
        self.view[slots] = pool(rows, self._part, self.view.shape[1])
        self._written[slots] = True

    def erase(self, slots: NDArray[np.intp]) -> None:
        self.view[slots], self._written[slots] = 0, False

    def look_at(self, part: Span, width: int, slots: NDArray[np.intp]) -> None:
        self._part, self.view = part, np.zeros((ROWS, width), self.view.dtype)
        slots = slots[self._written[slots]]
        self.view[slots] = pool(self._whole[slots], part, width)


class History:
    """Row n is in slot `-n % ROWS`, so that slots run from new to old."""

    def __init__(self, band: Band, row_seconds: float) -> None:
        self.band, self.row_seconds = band, row_seconds
        self.count = 0
        self.changed = np.zeros(ROWS, bool)  # slots; whoever draws them clears this
        columns = min(band.bins, _MOST_COLUMNS)
        self._power = _Layer(columns, np.float32)
        self._mask = _Layer(columns, np.uint8)
        self._epoch: int | None = None
        self._base = 0  # the number of the epoch's row 0

    def add(self, frame: Frame) -> None:
        if frame.epoch != self._epoch:
            self._epoch, self._base = frame.epoch, self.count - frame.first_row
        before, first = self.count, self._base + frame.first_row
        if len(frame.rows):
            self.count = max(first + len(frame.rows), before)
            # Rows that a slow or paused window missed get the mean over that time.
            if len(missed := self._slots(before, first)):
                self._power.put(missed, np.nan_to_num(frame.mean))
            self._put(self._power, first, frame.rows)
        self._mask.erase(self._slots(before, self.count))
        self.changed[self._slots(before, self.count)] = True
        if frame.mask is not None and len(frame.mask):
            first = self._base + frame.first_mask_row
            self._put(self._mask, first, frame.mask)

    def look_at(self, part: Span, width: int, height: int) -> None:
        for layer in (self._power, self._mask):
            layer.look_at(part, width, self.newest(height))

    def newest(self, count: int) -> NDArray[np.intp]:
        return (np.arange(min(count, ROWS)) + 1 - self.count) % ROWS

    def pixels(self, slots: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The view's levels in dB, and where it is flagged."""
        return decibels(self._power.view[slots]), self._mask.view[slots] != 0

    def _slots(self, first: int, end: int) -> NDArray[np.intp]:
        """Of those rows in a range that the ring holds."""
        return -np.arange(max(first, self.count - ROWS), min(end, self.count)) % ROWS

    def _put(self, layer: _Layer, first: int, rows: NDArray[Any]) -> None:
        slots = self._slots(first, first + len(rows))
        if len(slots):
            layer.put(slots, rows[max(self.count - ROWS - first, 0) :][: len(slots)])
            self.changed[slots] = True
