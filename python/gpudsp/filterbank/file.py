# SPDX-License-Identifier: GPL-3.0-or-later
"""An open filterbank file."""

import logging
import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import GpudspError
from ..gpudsp_python import filterbank_layout
from ..quantities import MOST_HERTZ, show
from . import header

log = logging.getLogger(__name__)

_LEAST_CHANNELS, _MOST_CHANNELS = 16, 1 << 20  # the flagger's limits
_MOST_IFS = 64
_DEPTHS = (1, 2, 4, 8, 16, 32)
_USUAL_HEADER_BYTES = 4096

Stored = NDArray[np.uint8]
Spectra = NDArray[np.float32]


class Filterbank:
    """Its header's facts, and any run of its spectra. The caller closes it."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        if path.exists() and not path.is_file():
            raise GpudspError(f"{path} is no regular file; name a filterbank file")
        self._file = path.open("rb")
        try:
            self._read_header()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Release the file."""
        self._file.close()

    def is_at(self, path: Path) -> bool:
        """Whether `path` is this file, by whatever name."""
        return path.exists() and os.path.samestat(
            path.stat(), os.fstat(self._file.fileno())
        )

    def stored(self, first: int, count: int) -> Stored:
        """The bytes of so many spectra."""
        stored = np.empty(count * self.spectrum_bytes, np.uint8)
        try:
            self._file.seek(len(self.header) + first * self.spectrum_bytes)
            size = self._file.readinto(stored.data)
        except OSError as error:
            raise GpudspError(f"cannot read {self.name}: {error.strerror}") from None
        if size != len(stored):
            raise GpudspError(f"{self.name} became shorter while it was being read")
        return stored

    def values(self, stored: Stored, which_if: int) -> Spectra:
        """One IF of those bytes, as spectra by channels."""
        ones = np.ones(self.channels, np.float32)
        values: Spectra = self.layout.read(stored, which_if, ones, 0 * ones)
        return values

    def summary(self) -> str:
        """One line on what it holds."""
        parts = [f"{self.spectra} spectra"]
        if self.interval:
            parts[-1] += f" in {self.spectra * self.interval:.6g} s"
        parts.append(f"{self.channels} channels")
        if self.frequencies is not None:
            first, last = (show(hertz, "Hz", 7) for hertz in self.frequencies[[0, -1]])
            parts[-1] += f" from {first} to {last}"
        parts.append(f"{self.bits} bit{'s' * (self.bits > 1)}")
        return ", ".join(parts + [f"{self.ifs} IFs"] * (self.ifs > 1))

    def _read_header(self) -> None:
        name, head = self.name, self._file.read(_USUAL_HEADER_BYTES)
        if not head.startswith(header.START):
            raise GpudspError(
                f"{name} is not a SIGPROC filterbank file, as it does not begin with "
                "HEADER_START; gpudsp scan --filterbank makes one from samples"
            )
        if header.END not in head:
            head += self._file.read(header.MOST_BYTES)
        keys, size = header.parse(name, head)
        self.header = head[:size]
        if keys.get("data_type", 1) not in (0, 1):
            raise GpudspError(
                f"{name} has data_type {keys['data_type']}, and a filterbank's is 1"
            )
        self.channels = self._count(
            keys.get("nchans"), "nchans", _LEAST_CHANNELS, _MOST_CHANNELS
        )
        self.ifs = self._count(keys.get("nifs", 1), "nifs", 1, _MOST_IFS)
        self.bits = self._count(keys.get("nbits"), "nbits", 1, 32)
        if self.bits not in _DEPTHS:
            raise GpudspError(
                f"{name} has nbits {self.bits}, which is not 1, 2, 4, 8, 16 or 32"
            )
        self.spectrum_bytes, odd_bits = divmod(self.channels * self.ifs * self.bits, 8)
        if odd_bits:
            raise GpudspError(
                f"{name} has nchans {self.channels} and nbits {self.bits}, so its "
                "spectra do not fill whole bytes"
            )
        is_signed = keys.get("signed", 0) > 0
        self.layout = filterbank_layout(self.bits, is_signed, self.channels, self.ifs)
        interval = float(keys.get("tsamp", 0))
        self.interval = interval if 1e-15 < interval < 1e15 else None  # seconds
        self.frequencies = self._frequencies(
            keys["fchannel"], keys.get("fch1"), keys.get("foff")
        )
        self._count_spectra(os.fstat(self._file.fileno()).st_size - size)

    def _count(self, value: int | None, key: str, least: int, most: int) -> int:
        if value is None:
            raise GpudspError(f"{self.name}: its SIGPROC header has no {key}")
        if not least <= value <= most:
            raise GpudspError(
                f"{self.name} has {key} {value}, which is not from {least} to {most}"
            )
        return value

    def _frequencies(
        self, table: list[float], first: float | None, step: float | None
    ) -> NDArray[np.float64] | None:
        """Each channel's centre in Hz, if the header tells."""
        if len(table) != self.channels:
            if (
                first is None
                or not step
                or not math.isfinite(first + step * self.channels)
            ):
                return None
            table = (first + step * np.arange(self.channels)).tolist()
        megahertz = np.array(table)
        is_usable = (abs(megahertz) <= MOST_HERTZ / 1e6).all() and np.ptp(megahertz) > 0
        return megahertz * 1e6 if is_usable else None

    def _count_spectra(self, size: int) -> None:
        self.spectra, extra = divmod(size, self.spectrum_bytes)
        self.samples: int | None = self.spectra * self.channels * self.ifs
        if not self.spectra:
            raise GpudspError(f"{self.name} holds no whole spectrum")
        if extra:
            log.warning(
                "%s ends in the middle of a spectrum (%d of %d bytes), which is left out",
                self.name,
                extra,
                self.spectrum_bytes,
            )
