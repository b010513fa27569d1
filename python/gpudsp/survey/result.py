# SPDX-License-Identifier: GPL-3.0-or-later
"""What a scan measures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..quantities import show
from ..sources.formats.sigmf_writer import Annotation
from .waterfall import Waterfall

Values = NDArray[np.float64]

FLOOR_DB = -300.0  # as in welch_psd


def decibels(power: "NDArray[np.floating[Any]]") -> Values:
    """10 log10 of power, never below FLOOR_DB."""
    levels: Values = 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10), dtype=float))
    return levels


def segment_start(segment: int, segments: int, length: int, hop: int) -> int:
    """The first sample of one of so many segments, if each stands for the hop around its
    middle. The first and the last reach the ends of them all."""
    if segment >= segments:
        return (segments - 1) * hop + length
    return segment * hop + ((length - hop) // 2 if segment else 0)


@dataclass(frozen=True)
class Event:
    """One burst, or one steady signal."""

    start: int  # counted from the first sample read
    samples: int
    low: float  # Hz, as in `Survey.frequencies`
    high: float
    steady: bool
    power: float = math.nan  # above the noise while it lasts, in full scale²
    snr_db: float = math.nan  # in its own band
    utc: str | None = None  # of its start, if known

    def levels(self) -> dict[str, float]:
        """Its power in dBFS and its SNR, as the files give them."""
        power_db = 10 * math.log10(max(self.power, 10 ** (FLOOR_DB / 10)))
        return {"power_db": round(power_db, 2), "snr_db": round(self.snr_db, 2)}

    def annotation(self) -> Annotation:
        """As SigMF has it."""
        label, more = (
            "steady" if self.steady else "burst",
            {**self.levels(), "utc": self.utc},
        )
        return Annotation(self.start, self.samples, self.low, self.high, label, more)


@dataclass(frozen=True)
class Flags:
    """What the detector found."""

    cleaned: Values  # the mean spectrum, with the noise floor in place of flagged pixels
    occupancy: Values  # the share of the time for which each bin is flagged
    mask: Waterfall  # how many pixels of each cell are flagged
    events: list[Event]  # earliest first

    @classmethod
    def of(
        cls,
        mean: Values,
        excess: Values,
        occupancy: Values,
        mask: Waterfall,
        events: list[Event],
    ) -> "Flags":
        """From what signals add to the `mean`, and events in any order."""
        in_order = sorted(events, key=lambda event: (event.start, event.low))
        return cls(np.maximum(mean - excess, 0), occupancy, mask, in_order)

    def summary(self) -> str:
        """One line on how much was found."""
        steady = sum(event.steady for event in self.events)
        return (
            f"{np.nanmean(self.occupancy):.2%} flagged; events: "
            f"{len(self.events) - steady} burst, {steady} steady"
        )


@dataclass(frozen=True)
class Survey:
    """A whole recording's spectrum and waterfall. Power is linear, full scale²/Hz."""

    name: str
    device: str
    rate: float
    centre: float | None
    samples: int
    nfft: int
    hop: int
    segments: int
    averages: int  # segments in each spectrum that went into `peak` and `waterfall`
    rbw: float
    frequencies: Values  # Hz, ascending; offsets if `centre` is None
    mean: Values  # over every segment
    peak: Values  # the highest spectrum in each bin
    waterfall: Waterfall
    flags: Flags | None = None  # if the settings asked for them
    clipped: float = 0.0  # the share of the samples, if they pile up at full scale
    skipped: float = 0.0  # the seconds of the source before the first sample
    # If several were stitched. Bins between them are NaN, and a spectrum of the waterfall
    # is one pass over them all.
    tunings: int = 1
    retunes: Sequence[tuple[int, float | None]] = ()  # each tuning's first sample, and Hz
    taps: int | None = None  # the spectrometer's, if it was used
    # The means of Stokes Q, U and V, if two polarisations were read. The rest is of I.
    polarised: Sequence[Values] = ()

    @property
    def length(self) -> int:
        """Samples in a segment."""
        return self.nfft * (self.taps or 1)

    def sample_at(self, spectrum: int) -> int:
        """Where a spectrum begins. The first and the last reach the segments' ends."""
        return segment_start(
            spectrum * self.averages, self.segments, self.length, self.hop
        )

    def row_edges(self) -> Values:
        """When each waterfall row begins and the last ends, in seconds after `skipped`.

        A segment stands for the hop around its middle.
        """
        if self.tunings > 1:
            passes, per_row = self.waterfall.spectra, self.waterfall.spectra_per_row
            shares: Values = np.append(np.arange(0, passes, per_row), passes) / passes
            return shares * (self.samples / self.rate)
        per_row = self.waterfall.spectra_per_row * self.averages
        edges = np.append(np.arange(0, self.segments, per_row), self.segments)
        seconds: Values = (edges * self.hop + (self.length - self.hop) / 2) / self.rate
        return seconds

    def column_edges(self) -> Values:
        """Where each waterfall column begins and the last ends, in Hz."""
        bins = len(self.frequencies)
        edges = np.append(np.arange(0, bins, self.waterfall.bins_per_column), bins)
        hertz: Values = self.frequencies[0] + (edges - 0.5) * self.rate / self.nfft
        return hertz

    def summary(self) -> str:
        """One line on what was measured, and how finely."""
        tuning = (
            "centre unknown"
            if self.centre is None
            else f"centre {show(self.centre, 'Hz')}"
        )
        if self.tunings > 1:
            tuning = f"{self.tunings} tunings"
        plural = "s" if self.segments > 1 else ""
        start = f" from {self.skipped:.10g} s" if self.skipped else ""
        taps = f" with {self.taps} tap{'s' * (self.taps > 1)}" if self.taps else ""
        return (
            f"{self.samples / self.rate:.6g} s{start} at {show(self.rate, 'S/s')}, "
            f"{tuning}, {self.segments} segment{plural} of {self.nfft}{taps}, "
            f"RBW {show(self.rbw, 'Hz', 4)}{', Stokes I' if self.polarised else ''}"
        )
