# SPDX-License-Identifier: GPL-3.0-or-later
"""What passes between the analyzer's processing and its window, near or far."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..sources.controls import FrontEnd, Tuner
from .orders import Listen, Look, Order, Span, Storage, Trigger

Floats = NDArray[np.float32]

LEAST_NFFT, MOST_NFFT = 64, 2**20
_NO_CONTROLS, _NO_STORAGE, _SILENCE = Tuner(), Storage(), Listen()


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
    band: Span = (0.0, 0.0)  # Hz, whose power is measured in each segment; or empty
    signals: bool = False  # whether to list them

    @property
    def noverlap(self) -> int:
        """The samples that a segment shares with the next."""
        return int(self.nfft * self.overlap)

    @property
    def hop(self) -> int:
        """Samples from the start of one segment to the next."""
        return self.nfft - self.noverlap


@dataclass(frozen=True)
class Signal:
    """A band in which transmissions were found."""

    low: float  # Hz
    high: float
    power: float  # of the latest, above the noise; linear, with full scale at 1
    snr_db: float
    count: int = 1  # the transmissions
    ongoing: bool = False


@dataclass(frozen=True)
class Captured:
    """The samples around a firing, or around a `Capture`."""

    serial: int  # from 1
    start: int
    stop: int
    sample: int  # where the segment that fired begins
    band: Span | None = None  # Hz, that was over the mask
    frozen: bool = False  # whether they stay in the buffer until `Keep(False)`


@dataclass(frozen=True)
class Capturing:
    """How the buffer, the trigger and the files are doing."""

    storage: Storage = _NO_STORAGE
    buffer_seconds: float = 0.0
    buffer_bytes: int = 0
    # The stretches of samples, each a start and a stop, that `Look` and `SaveBox` reach.
    samples: tuple[tuple[int, int], ...] = ()
    armed: bool = False
    firings: int = 0
    latest: Captured | None = None  # once all its samples have come
    recording: float | None = None  # its seconds so far, while `Record` is on
    files: int = 0  # recordings that are complete
    written_bytes: int = 0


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
    failed: bool = False  # the problem has ended the stream for good
    capturing: Capturing | None = None  # None from a server that cannot
    listening: Listen = _SILENCE  # with its bandwidth stated
    signals: tuple[Signal, ...] = ()  # by frequency
    # The latest things to tell the user once, such as a file's name or why an order was
    # refused, oldest first. Each has a serial number, from 1.
    news: tuple[tuple[int, str], ...] = ()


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
    at `first_hz + n * bin_hz`. A frame that brings only a late mask or occupancy has no
    segments and no rows, and repeats the last spectra.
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
    peaks: Floats | None = None  # as `rows`, but the highest of each row's segments
    band_peaks: Floats | None = None  # [row]: the same for the power in `settings.band`
    # Row n begins at sample `first_sample + n * row_samples` of the stream. With 0 for
    # `row_samples`, as in a sweep, rows are not tied to samples.
    first_sample: int = 0
    row_samples: int = 0
    time: float | None = None  # of the newest row's end, in seconds since 1970
    occupancy: Floats | None = None  # each bin's share of rows that held a signal
    occupancy_rows: int = 0  # that this covers; the detector runs behind too
    tunings: int = 1  # with more, it is stitched: a row is a pass, and bins are not nfft


@dataclass(frozen=True)
class Detail:
    """The answer to a `Look`: finer rows, of as many of its samples as were there.

    Row n begins at sample `first_sample + n * row_samples`, and its segments reach
    `nfft - hop` samples further. A column shows the largest of its bins, and column n
    lies at `first_hz + n * column_hz`.
    """

    look: Look
    settings: Settings
    first_sample: int
    row_samples: int
    first_hz: float
    column_hz: float
    rows: Floats  # [row, column], oldest first; none if the samples are gone
    peaks: Floats
    band_means: Floats | None = None  # [row]: the power in `look.band`, at full scale 1
    band_peaks: Floats | None = None  # and its highest in a single segment


class Feed(Protocol):
    """A source of frames. No method waits, and none raises for a fault: see `Status`."""

    is_remote: bool  # so that its settings and storage are a server's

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

    def order(self, order: Order) -> None:
        """Ask for something. `Status.news` tells of a refusal."""

    def trigger(self) -> Trigger:
        """As last ordered. `Capturing.armed` says whether it still is."""

    def take_detail(self) -> Detail | None:
        """The answer to the latest `Look` that was computed, once."""

    def close(self) -> None:
        """Stop, and release everything."""
