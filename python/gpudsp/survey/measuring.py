# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures a source in one pass, in memory that does not depend on its length.

`welch_psd` gives nothing for the last, unfinished average, so the samples of that are
kept and go through a second block that averages just as many segments as are left.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import GpudspError, Option, block_errors
from ..sources import Samples, Source
from .analysis import Analysis
from .passes import measure_passes
from .result import Flags, Survey
from .settings import Settings
from .waterfall import Power, Waterfall

_PERIOD_SAMPLES = 1 << 23  # are summed on the device, before a NaN is noticed
_LEAST_PERIOD = 64


def measure(
    source: Source,
    settings: Settings | None = None,
    progress: Callable[[int], object] = lambda samples: None,
    filterbank: Path | None = None,
) -> Survey:
    """Read to the end, and measure every complete segment.

    `progress` is told now and then how many samples have been read. Raises GpudspError
    on bad settings, samples that are not finite, or a fault of the device. Ctrl-C ends a
    source that has no end of its own, and gives the result so far.

    A source that has a `second` polarisation gives Stokes parameters. Every whole
    spectrum goes into the file `filterbank`, if that is given.
    """
    settings = settings or Settings()
    if source.second and not settings.taps:
        raise GpudspError(Option("stokes", True), " needs ", Option("taps"))
    if source.tunings and (filterbank or source.second):
        raise GpudspError(
            Option("filterbank" if filterbank else "stokes", True),
            f" needs one tuning, and {source.name} has {len(source.tunings)}",
        )
    if source.tunings:
        return measure_passes(source, settings, progress)
    return _Measurement(source, settings, filterbank).run(progress)


class _Measurement:
    """Of a source that has one tuning."""

    def __init__(
        self, source: Source, settings: Settings, filterbank: Path | None
    ) -> None:
        self._source, self._settings, self._filterbank = source, settings, filterbank
        self._averages = settings.averages_for(source.samples)
        period = max(
            _PERIOD_SAMPLES // max(self._averages * settings.hop, 1), _LEAST_PERIOD
        )
        self._analysis = Analysis(source, settings, period, restarts=False)
        self._segments = 0
        self._sum, self._peak = np.zeros((2, len(self._analysis.offsets)))
        self._signals: list[Any] = []
        self._tails = [
            _Tail(settings, self._averages) for _ in range(1 + bool(source.second))
        ]
        self._polarised = np.zeros((len(self._analysis.polarised), len(self._sum)))

    def run(self, progress: Callable[[int], object]) -> Survey:
        def tick() -> None:
            self._collect()
            progress(analysis.timeline.samples)

        source, settings, analysis = self._source, self._settings, self._analysis
        analysis.keep_samples(*(tail.add for tail in self._tails))
        if self._filterbank:
            self._check_spectra(source.samples)
            analysis.write_filterbank(self._filterbank)
        if analysis.detector:
            analysis.detector._begin_scan()
        analysis.run(tick)
        self._collect()
        samples = analysis.timeline.samples
        segments = settings.segments_in(samples)
        left = segments % self._averages
        if self._segments + left != segments:
            raise GpudspError(
                f"the flowgraph ended at segment {self._segments} of {segments}"
            )
        self._check_spectra(samples)
        with block_errors():
            waterfall = Waterfall.of(len(self._sum), analysis.totals.waterfall())
            last = self._add_last(left)
        waterfall.add(last)
        mean = self._sum / segments
        survey = Survey(
            name=source.name,
            device=analysis.device,
            rate=source.rate,
            centre=source.centre,
            samples=samples,
            nfft=settings.nfft,
            hop=settings.hop,
            segments=segments,
            averages=self._averages,
            rbw=analysis.rbw,
            frequencies=analysis.offsets + (source.centre or 0.0),
            mean=mean,
            peak=np.maximum(self._peak, mean),
            waterfall=waterfall,
            skipped=source.skipped,
            clipped=analysis.clipping.share(),
            taps=settings.taps,
            polarised=list(self._polarised / segments),
        )
        if analysis.detector:
            return replace(survey, flags=self._flags(survey, last, left))
        return survey

    def _check_spectra(self, samples: int | None) -> None:
        segments = self._settings.segments_in(samples) if samples else self._averages
        if self._filterbank and segments < self._averages:
            raise GpudspError(
                f"{self._source.name} has {segments} segments, and so no spectrum for ",
                Option("filterbank", True),
                "; give fewer ",
                Option("averages"),
            )

    def _collect(self) -> None:
        for sums, totals in zip(self._polarised, self._analysis.polarised, strict=True):
            for period in totals.take_periods():
                sums += period.sums * self._averages
        for period in self._analysis.totals.take_periods():
            self._analysis.check_finite(period, period.start * self._analysis.step)
            self._sum += period.sums * self._averages
            np.maximum(self._peak, period.peaks, out=self._peak)
            self._segments += period.length * self._averages
        if self._analysis.detector:
            self._signals += self._analysis.detector.take_signals()

    def _add_last(self, segments: int) -> Power:
        """The spectrum of the unfinished average, if there is one."""
        if not segments:
            return np.empty((0, len(self._sum)), np.float32)
        psd = self._analysis.make_psd(segments, self._analysis.device)
        view = self._source.sample_type.view
        ports = psd.process(*(view(np.concatenate(tail.kept)) for tail in self._tails))
        products: Power = np.reshape(ports, (-1, len(self._sum)))
        last = products[:1]
        if not np.isfinite(last).all():
            raise self._analysis.not_finite(self._segments * self._settings.hop, segments)
        self._sum += last[0] * float(segments)
        self._polarised += products[1:] * float(segments)
        # A short average is noisier. Counted by its share, it does not lift the noise,
        # and a burst in it reads as it would anywhere else.
        np.maximum(self._peak, last[0] * (segments / self._averages), out=self._peak)
        return last

    def _flags(self, survey: Survey, last: Power, segments: int) -> Flags:
        detector = self._analysis.detector
        with block_errors():
            detector._end_scan(segments / self._averages or 1)
            detector.process(last)
        self._collect()
        (use,) = detector.take_occupancy()
        events = [
            self._analysis.event_of(
                signal,
                survey.sample_at(signal.start),
                survey.sample_at(signal.start + signal.length),
                survey.centre,
            )
            for signal in self._signals
            if not signal.ongoing
        ]
        mask = Waterfall.of(len(self._sum), detector._mask(), np.add)
        return Flags.of(survey.mean, use.excess, use.occupancy, mask, events)


class _Tail:
    """Keeps the samples of the unfinished average."""

    def __init__(self, settings: Settings, averages: int) -> None:
        self.kept: deque[Samples] = deque()
        self._settings, self._averages = settings, averages
        self._samples = self._kept_samples = 0

    def add(self, samples: Samples) -> None:
        self._samples += len(samples)
        segments = self._settings.segments_in(self._samples)
        finished = segments - segments % self._averages
        wanted = self._samples - finished * self._settings.hop
        fresh = min(len(samples), wanted)
        self.kept.append(samples[len(samples) - fresh :].copy())
        self._kept_samples += fresh
        while (excess := self._kept_samples - wanted) > 0:
            oldest = self.kept.popleft()
            if len(oldest) > excess:
                self.kept.appendleft(oldest[excess:])
            self._kept_samples -= min(len(oldest), excess)
