# SPDX-License-Identifier: GPL-3.0-or-later
"""What passes between the analyzer's processing and its window, near or far."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..sources.controls import FrontEnd, Tuner

Floats = NDArray[np.float32]

LEAST_NFFT, MOST_NFFT = 64, 2**20
_NO_CONTROLS = Tuner()


@dataclass(frozen=True)
class Settings:
    """What the window may change while running."""

    nfft: int = 4096
    window: str = "blackmanharris"  # one of welch_psd's names, or "kaiser:BETA"
    overlap: float = 0.5
    averages: int = 4  # segments in each spectrum of the persistence view
    persistence: bool = True
    flagger: bool = False
    min_db: float = -120.0  # the persistence view's levels, in dBFS
    max_db: float = 0.0
    span: tuple[float, float] = (0.0, 1.0)  # and its part of the bins


@dataclass(frozen=True)
class Status:
    """How the source and the processing are doing."""

    source: str = ""
    device: str = ""
    samples_per_second: float = 0.0  # as measured
    overflows: int = 0  # times that the source has lost samples
    problem: str = ""  # such as a lost radio or server; empty while all is well
    ended: bool = False
    tuner: Tuner = _NO_CONTROLS
    position: float | None = None  # seconds into a recording
    duration: float | None = None
    loop: bool = False
    counts_overflows: bool = False  # whether the source would tell of one
    clipped: float = 0.0  # the share of recent samples, if they pile up at full scale
    front_end: FrontEnd | None = (
        None  # a radio's, whose ranges in `tuner` are only advice
    )


@dataclass(frozen=True)
class Histogram:
    """How often spectra passed through each cell, since the last frame."""

    fractions: Floats  # [level, column], lowest level first
    min_db: float
    max_db: float
    first_bin: int
    last_bin: int
    spectra: int = 1  # that were counted


@dataclass(frozen=True)
class Frame:
    """All that the source gave since the last frame, at one tuning and one setting.

    Powers are linear, in `spectrum` scaling, so a full-scale tone reads 1. Bin n lies
    at `first_hz + n * bin_hz`.
    """

    epoch: int  # changes whenever frames must not be averaged with earlier ones
    settings: Settings
    samp_rate: float
    center_freq: float
    first_hz: float
    bin_hz: float
    rbw: float
    segments: int  # that the next three cover
    mean: Floats
    maximum: Floats  # of single segments
    minimum: Floats
    rows: Floats  # [row, bin] for the waterfall, oldest first; the last few at most
    first_row: int  # counted in this epoch
    row_seconds: float
    histogram: Histogram | None = None
    mask: NDArray[np.uint8] | None = None  # [row, bin]; the flagger runs behind
    first_mask_row: int = 0


class Feed(Protocol):
    """A source of frames. No method waits, and none raises for a fault: see `Status`."""

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""

    def status(self) -> Status:
        """The state now."""

    def settings(self) -> Settings:
        """As last asked for."""

    def configure(self, settings: Settings) -> None:
        """Ask for new settings. Frames say when they have taken effect."""

    def control(self, name: str, value: float) -> None:
        """Set the source's "frequency", "rate", "gain", "position" or "loop".

        A radio also has "bandwidth", "agc", "gain:STAGE", and "antenna" by its index.
        """

    def close(self) -> None:
        """Stop, and release everything."""
