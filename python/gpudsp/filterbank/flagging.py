# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes a file through the flagger, in memory that does not follow its length."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from gnuradio import gpudsp
from numpy.typing import NDArray

from ..errors import GpudspError, Option, block_errors
from ..gpudsp_python import filterbank_cleaner
from ..quantities import show
from .file import Filterbank
from .powers import find_powers

FILLS = {"background": None, "zero": 0.0, "nan": math.nan}

_PIECE_SAMPLES = 1 << 22

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Means:
    """Over time for each channel, and over each cell of a waterfall."""

    channels: Values
    cells: Values
    row_spectra: int
    column_channels: int

    @classmethod
    def of(cls, file: Filterbank, sums: tuple[Values, Values, int, int]) -> "Means":
        """From what the cleaner has summed."""
        channels, cells, high, wide = sums
        heights = np.minimum(file.spectra - np.arange(0, file.spectra, high), high)
        widths = np.minimum(file.channels - np.arange(0, file.channels, wide), wide)
        return cls(channels / file.spectra, cells / np.outer(heights, widths), high, wide)


@dataclass(frozen=True)
class Summary:
    """The first IF that was searched, before and after, and the share that is flagged."""

    file: Filterbank
    before: Means
    after: Means
    flagged: Means

    def share(self) -> str:
        """How much is flagged, in words."""
        return f"{self.flagged.channels.mean():.2%} flagged"


class Flagging:
    """A flagger for each IF that is searched. What one flags is replaced in all.

    `protect` has spans in Hz, `replace` is one of FILLS, and `options` go to the block.
    """

    def __init__(
        self,
        file: Filterbank,
        protect: Sequence[tuple[float, float]] = (),
        replace: str = "background",
        zero_is_data: bool | None = None,
        **options: Any,
    ) -> None:
        if replace == "nan" and file.bits < 32:
            raise GpudspError(
                Option("replace", "nan"), f" needs floats, and {file.name} holds integers"
            )
        self._file, self._fill = file, FILLS[replace]
        ranges = [run for span in protect for run in _channels_in(file, *span)]
        self._powers = find_powers(file)
        with block_errors():
            self._flaggers = [
                gpudsp.rfi_flagger(
                    file.channels,
                    replace="keep",
                    protect=ranges,
                    zero_is_data=each.zero_is_data
                    if zero_is_data is None
                    else zero_is_data,
                    **options,
                )
                for each in self._powers
            ]
        self.device = str(self._flaggers[0].device())

    def run(
        self, cleaned: BinaryIO, mask: BinaryIO, progress: Callable[[int], object]
    ) -> Summary:
        """Write the cleaned file, and the mask as NumPy does."""
        file, shown = self._file, self._powers[0].which_if
        cleaner = filterbank_cleaner(file.layout, file.spectra, shown, self._fill)
        cleaned.write(file.header)
        array = {
            "descr": "|b1",
            "fortran_order": False,
            "shape": (file.spectra, file.channels),
        }
        headers: Any = np.lib.format
        headers.write_array_header_1_0(mask, array)
        step, done = max(_PIECE_SAMPLES // (file.channels * file.ifs), 1), 0
        for first in range(0, file.spectra, step):
            masks = self._search(first, min(step, file.spectra - first))
            # The flagger is late, and reading again is cheaper than keeping the bytes.
            stored = file.stored(done, len(masks[0]))
            mask.write(cleaner.clean(stored, masks))
            cleaned.write(stored.data)
            done += len(masks[0])
            progress(done * file.channels * file.ifs)
        return Summary(file, *(Means.of(file, sums) for sums in cleaner.overviews()))

    def _search(self, first: int, count: int) -> list[NDArray[np.uint8]]:
        file = self._file
        stored, is_last = file.stored(first, count), first + count == file.spectra
        with block_errors():
            return [
                flagger.process(
                    file.layout.read(stored, each.which_if, each.gains, each.offsets),
                    last=is_last,
                )[1]
                for each, flagger in zip(self._powers, self._flaggers, strict=True)
            ]


def _channels_in(file: Filterbank, low: float, high: float) -> list[tuple[int, int]]:
    """The first and the last of each run of channels that reach into a span."""
    if file.frequencies is None:
        raise GpudspError(
            Option("protect"), f" needs frequencies, and {file.name} states none"
        )
    half = np.median(abs(np.diff(file.frequencies))) / 2
    inside = (file.frequencies + half > low) & (file.frequencies - half < high)
    if not inside.any():
        raise GpudspError(
            Option("protect", f"{show(low, 'Hz')} to {show(high, 'Hz')}"),
            f" holds no channel of {file.name}, which runs from "
            f"{show(file.frequencies.min(), 'Hz')} to "
            f"{show(file.frequencies.max(), 'Hz')}",
        )
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    return [(first, end - 1) for first, end in edges.reshape(-1, 2).tolist()]
