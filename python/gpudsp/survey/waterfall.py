# SPDX-License-Identifier: GPL-3.0-or-later
"""A waterfall of bounded size, for a stream of spectra of any length."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Power = NDArray[np.float32]
Mask = NDArray[np.bool_]

MAX_ROWS = 720  # even, as rows merge in pairs
MAX_COLUMNS = 1024


class Waterfall:
    """Each cell keeps the highest power that fell in it, so that no peak is lost.

    A row holds `spectra_per_row` spectra, which doubles whenever the rows run out, and a
    column holds `bins_per_column` bins. The last of either may hold fewer. With
    `np.add` to `combine` them, a cell keeps their sum instead.
    """

    def __init__(self, bins: int, combine: np.ufunc = np.maximum) -> None:
        self._combine: Any = combine
        self.spectra = 0
        self.spectra_per_row = 1
        self.bins_per_column = -(-bins // MAX_COLUMNS)
        self._column_starts = np.arange(0, bins, self.bins_per_column)
        self._cells = np.zeros((MAX_ROWS, len(self._column_starts)), np.float32)

    @classmethod
    def of(
        cls,
        bins: int,
        parts: tuple[Power, int, int],
        combine: np.ufunc = np.maximum,
    ) -> "Waterfall":
        """One that a block has begun: its cells, `spectra` and `spectra_per_row`."""
        made = cls(bins, combine)
        made._cells, made.spectra, made.spectra_per_row = parts
        return made

    @property
    def power(self) -> Power:
        """The rows so far: earliest first, lowest frequency first."""
        return self._cells[: -(-self.spectra // self.spectra_per_row)]

    def add(self, spectra: Power) -> None:
        """Append spectra of linear power, one to a row of the array."""
        while self.spectra + len(spectra) > MAX_ROWS * self.spectra_per_row:
            self._merge_rows()
        while len(spectra):
            row, used = divmod(self.spectra, self.spectra_per_row)
            run, spectra = np.split(spectra, [self.spectra_per_row - used])
            peaks = self._combine.reduceat(self._combine.reduce(run), self._column_starts)
            self._combine(self._cells[row], peaks, out=self._cells[row])
            self.spectra += len(run)

    def _merge_rows(self) -> None:
        self._cells[: MAX_ROWS // 2] = self._combine(self._cells[::2], self._cells[1::2])
        self._cells[MAX_ROWS // 2 :] = 0
        self.spectra_per_row *= 2
