# SPDX-License-Identifier: GPL-3.0-or-later
"""Bands at the extremes of `gpudsp scan`: of noise alone, or of thousands of signals."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..sources import Options
from . import checks
from .inputs import Samples, repeat

_PIECE = 1 << 24  # samples, which repeat
_BURST = 1 << 15
_NOISE = 300.0
_CARRIERS, _CARRIER_BINS = 3000, 32768
_BURSTS = -(-10_000 * _PIECE // 2**30)  # in a piece
_BURST_STARTS = np.arange(_BURSTS) * (_PIECE // _BURSTS) + _BURST

Band = NDArray[np.complex64]


class Extreme(NamedTuple):
    flags: str
    has_bursts: bool = False
    has_carriers: bool = False

    def write(self, path: Path, rate: float, samples: int, seed: int) -> Samples:
        random = np.random.default_rng(seed)
        band = random.standard_normal(2 * _PIECE, np.float32).view(np.complex64) * _NOISE
        if self.has_bursts:
            _add_bursts(band, random)
        if self.has_carriers:
            _add_carriers(band, random)
        repeat(path, band.view(np.float32).round().astype("<i2"), 2 * samples)
        return Samples(path, Options(rate=rate))

    def check(self, file: Samples, samples: int, folder: Path) -> None:
        if samples < file.lengths.unit:
            return
        if "--flag" in self.flags:
            pieces, rest = divmod(samples, _PIECE)
            bursts = pieces * _BURSTS + int((rest > _BURST_STARTS).sum())
            events = bursts * self.has_bursts + _CARRIERS * self.has_carriers
            found = len(checks.annotations(folder / "events.sigmf-meta"))
            checks.require("the count of events", found, events, events / 50)
        else:
            power = (10 ** (checks.levels(folder) / 10)).mean() * file.rate * 2**30
            checks.require("the noise's power", power, 2 * _NOISE**2, _NOISE**2 / 50)


EXTREMES = {
    "noise": Extreme(""),
    "noise/flag": Extreme("--flag"),
    "noise/bins": Extreme("--nfft 1048576"),
    "bursts": Extreme("--flag", has_bursts=True),
    "carriers": Extreme(f"--flag --nfft {_CARRIER_BINS}", has_carriers=True),
}


def _add_bursts(band: Band, random: np.random.Generator) -> None:
    """Each is 20 bins of 1024 wide, and 20 dB over the noise."""
    for start in _BURST_STARTS:
        bins = np.zeros(_BURST, complex)
        used = random.integers(-_BURST // 3, _BURST // 3) + np.arange(_BURST // 50)
        bins[used] = np.exp(2j * np.pi * random.random(len(used)))
        band[start : start + _BURST] += (
            10 * _NOISE * (2 * _BURST) ** 0.5 * np.fft.ifft(bins)
        )


def _add_carriers(band: Band, random: np.random.Generator) -> None:
    """Each is 15 dB over the noise in its bin."""
    bins = np.zeros(_CARRIER_BINS, complex)
    places = np.arange(_CARRIERS) * _CARRIER_BINS // _CARRIERS + 5
    bins[places] = np.exp(2j * np.pi * random.random(_CARRIERS))
    band.reshape(-1, _CARRIER_BINS)[:] += (
        10 * _NOISE * _CARRIER_BINS**0.5 * np.fft.ifft(bins)
    )
