# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures a source in one pass, in memory that does not depend on its length.

`welch_psd` gives spectra of a few segments each, which are summed here and drawn into
the waterfall. It gives nothing for the last, unfinished average, so the samples of that
are kept and go through a second block that averages just as many segments as are left.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gnuradio import gpudsp

from .. import interrupts
from ..clipping import ClipWatch
from ..errors import GpudspError, Option, block_errors
from ..rings import RING_STEP, fits_a_ring
from ..sources import Replay, Samples, Source, VectorSink, run_chain
from .result import Survey
from .waterfall import MAX_ROWS, Power, Waterfall

if TYPE_CHECKING:
    from .flagging import Flagging

MAX_NFFT = 1 << 24
MAX_AVERAGED_SAMPLES = 1 << 26  # bounds what is kept for the last average
_DEFAULT_AVERAGES = 16
_CLIPPING_RUN = 1 << 26
_DEFAULT_AVERAGED_SAMPLES = 1 << 22


@dataclass(frozen=True)
class Settings:
    """How to measure. The defaults are `welch_psd`'s."""

    nfft: int = 1024
    overlap: float = 0.5  # as a fraction of a segment
    window: str | tuple[str, float] = "hann"
    averages: int | None = None  # None: 16, or fewer where that fills the waterfall
    device: str = "auto"
    sensitivity: float | None = None  # the flagger's; None: flag nothing

    @property
    def hop(self) -> int:
        """Samples from the start of one segment to the next."""
        return self.nfft - int(self.nfft * self.overlap)

    def segments_in(self, samples: int) -> int:
        """How many complete segments that many samples hold."""
        return max((samples - self.nfft) // self.hop + 1, 0)


def measure(
    source: Source,
    settings: Settings | None = None,
    progress: Callable[[int], object] = lambda samples: None,
) -> Survey:
    """Read to the end, and measure every complete segment.

    `progress` is told now and then how many samples have been read. Raises GpudspError
    on bad settings, samples that are not finite, or a fault of the device. Ctrl-C ends a
    source that has no end of its own, and gives the result so far.
    """
    settings = settings or Settings()
    if source.samples is not None:
        _check_length(source.name, source.samples, settings)
    averages = _choose_averages(source.samples, settings)
    make_flagging = _flagging_for(source, settings)
    _check_bins(source, settings)
    psd = _make_psd(source, settings, averages, settings.device)
    offsets = np.asarray(psd.frequencies(), float)
    device, rbw = psd.device(), psd.rbw()
    totals = _Totals(source, settings, averages, len(offsets))
    tail = _Tail(settings, averages)
    flagging = make_flagging(psd, averages) if make_flagging else None
    clipping = _make_clip_watch(source, device)

    def run(feed: Source, psd: Any, segments: int, *branches: Sequence[Any]) -> None:
        sink = VectorSink(
            lambda spectra: totals.add(spectra, segments), np.float32, len(offsets)
        )
        run_chain(feed, psd, sink, lambda: progress(tail.samples), branches)

    tap = VectorSink(tail.add, np.uint8, source.sample_type.size)
    run(
        source,
        flagging.beside(psd) if flagging else psd,
        averages,
        [tap],
        clipping.path,
    )
    del psd  # so that two blocks never hold the device's memory at once
    _check_length(source.name, tail.samples, settings)
    segments = settings.segments_in(tail.samples)
    if left := segments % averages:
        with closing(Replay(tail.kept, source.sample_type)) as replay:
            run(replay, _make_psd(source, settings, left, device), left)
    if totals.segments != segments:
        raise GpudspError(
            f"the flowgraph ended at segment {totals.segments} of {segments}"
        )

    if flagging and left:
        flagging.add_last(totals.last, left)

    mean = totals.sum / segments
    survey = Survey(
        name=source.name,
        device=device,
        rate=source.rate,
        centre=source.centre,
        samples=tail.samples,
        nfft=settings.nfft,
        hop=settings.hop,
        segments=segments,
        averages=averages,
        rbw=rbw,
        frequencies=offsets + (source.centre or 0.0),
        mean=mean,
        peak=np.maximum(totals.peak, mean),
        waterfall=totals.waterfall,
        skipped=source.skipped,
        clipped=clipping.share(),
    )
    return replace(survey, flags=flagging.finish(survey)) if flagging else survey


def _check_length(name: str, samples: int, settings: Settings) -> None:
    if samples == 0:
        raise GpudspError(f"{name} holds no samples")
    if samples < settings.nfft:
        raise GpudspError(
            f"{name} holds {samples} samples, fewer than one segment of {settings.nfft}; "
            "give a smaller ",
            Option("nfft"),
        )


def _choose_averages(samples: int | None, settings: Settings) -> int:
    if settings.averages is not None:
        most = MAX_AVERAGED_SAMPLES // settings.hop
        if settings.averages > most:
            raise GpudspError(
                Option("averages"),
                f" is {settings.averages}; with this ",
                Option("nfft"),
                " and ",
                Option("overlap"),
                f" it may reach {most}",
            )
        return settings.averages
    averages = min(_DEFAULT_AVERAGES, _DEFAULT_AVERAGED_SAMPLES // settings.hop)
    if samples is not None:
        averages = min(averages, -(-settings.segments_in(samples) // MAX_ROWS))
    return max(averages, 1)


def _make_psd(source: Source, settings: Settings, averages: int, device: str) -> Any:
    with block_errors():
        return gpudsp.welch_psd(
            nperseg=settings.nfft,
            noverlap=settings.nfft - settings.hop,
            averages=averages,
            window=settings.window,
            samp_rate=source.rate,
            input=source.sample_type.name,
            device=device,
        )


def _check_bins(source: Source, settings: Settings) -> None:
    bins = _bins(source, settings)
    if 1 <= settings.nfft <= MAX_NFFT and not fits_a_ring(bins):
        rounder = settings.nfft // (2 * RING_STEP) * 2 * RING_STEP
        raise GpudspError(
            Option("nfft", settings.nfft),
            f" gives {bins} bins, too many for GNU Radio to buffer unless their number "
            "is rounder; give ",
            Option("nfft", rounder if source.sample_type.is_complex else rounder - 2),
        )


def _bins(source: Source, settings: Settings) -> int:
    return settings.nfft if source.sample_type.is_complex else settings.nfft // 2 + 1


def _make_clip_watch(source: Source, device: str) -> ClipWatch:
    try:
        return ClipWatch(_CLIPPING_RUN, source.sample_type.name, device)
    except RuntimeError as error:
        raise GpudspError(str(error)) from error


def _flagging_for(
    source: Source, settings: Settings
) -> "Callable[[Any, int], Flagging] | None":
    """Check that the scan can flag as asked, before its blocks are made."""
    if (sensitivity := settings.sensitivity) is None:
        return None
    try:
        with interrupts.held():
            from .flagging import Flagging, check_bins
    except ImportError as error:
        raise GpudspError(f"--flag needs python3-scipy: {error}") from None
    check_bins(_bins(source, settings))
    hop, nfft = settings.hop / source.rate, settings.nfft / source.rate
    return lambda psd, averages: Flagging(psd, hop, nfft, averages, sensitivity)


class _Tail:
    """Counts the samples, and keeps those of the unfinished average."""

    def __init__(self, settings: Settings, averages: int) -> None:
        self.samples = 0
        self._settings = settings
        self._averages = averages
        self.kept: deque[Samples] = deque()
        self._kept_samples = 0

    def add(self, samples: Samples) -> None:
        self.samples += len(samples)
        segments = self._settings.segments_in(self.samples)
        finished = segments - segments % self._averages
        wanted = self.samples - finished * self._settings.hop
        fresh = min(len(samples), wanted)
        self.kept.append(samples[len(samples) - fresh :].copy())
        self._kept_samples += fresh
        while (excess := self._kept_samples - wanted) > 0:
            oldest = self.kept.popleft()
            if len(oldest) > excess:
                self.kept.appendleft(oldest[excess:])
            self._kept_samples -= min(len(oldest), excess)


class _Totals:
    """The sum, the peak, the waterfall and the last of the spectra so far."""

    def __init__(
        self, source: Source, settings: Settings, averages: int, bins: int
    ) -> None:
        self.segments = 0
        self.sum = np.zeros(bins)
        self.peak = np.zeros(bins)
        self.waterfall = Waterfall(bins)
        self.last = np.empty((0, bins), np.float32)
        self._source = source
        self._settings = settings
        self._averages = averages

    def add(self, spectra: Power, segments_each: int) -> None:
        total = spectra.sum(axis=0, dtype=float)
        if not np.isfinite(total).all():
            good = int(np.isfinite(spectra).all(axis=1).argmin())
            raise self._not_finite(self.segments + good * segments_each, segments_each)
        self.sum += total * segments_each
        # A short average is noisier. Counted by its share, it does not lift the noise,
        # and a burst in it reads as it would anywhere else.
        share = segments_each / self._averages
        np.maximum(self.peak, spectra.max(axis=0) * share, out=self.peak)
        self.waterfall.add(spectra)
        self.last = spectra[-1:].copy()
        self.segments += len(spectra) * segments_each

    def _not_finite(self, segment: int, segments: int) -> GpudspError:
        skipped = round(self._source.skipped * self._source.rate)
        first = skipped + segment * self._settings.hop
        last = first + (segments - 1) * self._settings.hop + self._settings.nfft - 1
        return GpudspError(
            f"{self._source.name} has NaN, infinite or huge values between samples "
            f"{first} and {last} ({first / self._source.rate:.6g} s); if its type is "
            f"not {self._source.sample_type.name}, give ",
            Option("format"),
        )
