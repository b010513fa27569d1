# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives the spectra and signals of a source as they come, through retunes and gaps."""

import sys
from collections import deque
from collections.abc import Callable
from typing import Any

from ..errors import GpudspError, Option
from ..sources import Samples, Source
from .analysis import Analysis
from .coverage import Coverage
from .joining import Joiner, Piece, Sighting
from .panorama import Reading
from .result import segment_start
from .settings import Settings
from .timeline import Dwell

_LATE_SPECTRA, _LATE_PIXELS = 448, 1 << 24  # the detector waits less for large spectra
_WAITING_BINS = 1 << 19
_KEEPING_POLL_S = 0.005  # a source that waits goes on only so often
_REMEMBERED_SPECTRA = 4096  # more than the detector takes to tell of a signal


class Watch:
    """A reading has `period` spectra, or fewer at the end of a dwell. The unfinished
    average there is left out."""

    def __init__(self, source: Source, settings: Settings, period: int) -> None:
        self.analysis = Analysis(source, settings, period, restarts=True)
        self.timeline, self.period = self.analysis.timeline, period
        self.step = self.analysis.step
        self.done = 0  # the samples of the readings so far
        # The most samples by which a reading or a burst's end comes late.
        slowest = min(_LATE_SPECTRA, _LATE_PIXELS // len(self.analysis.offsets) + 128)
        self.delay = (period + slowest) * self.step + settings.length
        # A source that can wait gets no further ahead of `done`, which bounds the memory.
        self._lead = (
            self.delay + _WAITING_BINS // len(self.analysis.offsets) * period * self.step
        )
        self._periods: deque[Any] = deque()
        self._uses: deque[Any] = deque()
        self._signals: deque[Any] = deque()
        self._spectra = 0
        self._dwell: Dwell | None = None
        self._coverage: tuple[float | None, Coverage] | None = None

    def keep_samples(self, keep: Callable[[Samples], None], lead: int) -> None:
        """Give them to `keep` too. A source that can wait gets at most `lead` ahead."""
        self.analysis.keep_samples(keep)
        self._lead, source = lead, self.analysis.source
        source.poll_seconds = min(source.poll_seconds, _KEEPING_POLL_S)

    def coverage(self, centre: float | None) -> Coverage:
        """Of all the source's tunings, or else of this one. It stays the same object
        while that holds."""
        analysis, source = self.analysis, self.analysis.source
        key = None if source.tunings else centre
        if not self._coverage or self._coverage[0] != key:
            tunings = source.tunings or [centre or 0.0]
            made = Coverage(
                tunings, source.span, analysis.offsets, source.rate, analysis.rbw
            )
            self._coverage = key, made
        return self._coverage[1]

    def run(
        self,
        on_reading: Callable[[Reading], None],
        on_sighting: Callable[[Sighting], None],
        tick: Callable[[], object],
    ) -> None:
        """Read to the end. All three are called on this thread."""

        def collect_and_tick() -> None:
            self._collect(on_reading, joiner, has_ended=False)
            tick()
            self._let_source_on()

        joiner = Joiner(on_sighting)
        self._let_source_on()
        self.analysis.run(collect_and_tick)
        self.timeline.dwells[-1].end_sample = self.timeline.samples
        self._collect(on_reading, joiner, has_ended=True)
        joiner.finish()
        if not self._spectra:
            raise GpudspError(
                f"{self.analysis.source.name} stays at no tuning for a whole spectrum; "
                "give a smaller ",
                Option("nfft"),
                " or fewer ",
                Option("averages"),
            )

    def _let_source_on(self) -> None:
        if self.analysis.source.can_wait():
            self.timeline.limit = self.done + self._lead

    def _collect(
        self, on_reading: Callable[[Reading], None], joiner: Joiner, has_ended: bool
    ) -> None:
        self._periods += self.analysis.totals.take_periods()
        # In this order, a dwell's signals are all there with its last occupancy.
        if detector := self.analysis.detector:
            self._uses += detector.take_occupancy()
            self._signals += detector.take_signals()
        dwells = self.timeline.dwells
        while dwells:
            dwell = dwells[0]
            is_over = has_ended or len(dwells) > 1
            spectra = self.timeline.spectra_in(dwell)
            if spectra and dwell is not self._dwell:
                self._dwell = dwell
                joiner.begin(dwell, self.coverage(dwell.centre))
            end = dwell.spectrum + spectra
            while self._signals and self._signals[0].start < end:
                signal = self._signals[0]
                if not is_over and signal.start + signal.length >= end:
                    break  # it is not known yet whether the dwell ends with it
                piece = self._piece(
                    self._signals.popleft(), dwell, spectra if is_over else None
                )
                joiner.add(piece, is_last_dwell=has_ended and len(dwells) == 1)
            while self._periods and (self._uses or not detector):
                if self._spectra + self._periods[0].length > end:
                    break
                on_reading(self._next_reading(dwell))
            if not is_over or self._spectra < end:
                break
            if spectra:
                joiner.end()
            self.done = dwells.popleft().end_sample or 0
        self.timeline.forget_times_before(self.done - _REMEMBERED_SPECTRA * self.step)

    def _next_reading(self, dwell: Dwell) -> Reading:
        period = self._periods.popleft()
        use = self._uses.popleft() if self._uses else None
        start = dwell.sample + (self._spectra - dwell.spectrum) * self.step
        self.analysis.check_finite(period, start)
        self._spectra += period.length
        self.done = start + period.length * self.step
        return Reading(
            start,
            self.done,
            dwell.centre,
            period.length,
            period.sums / period.length,
            period.peaks,
            use and use.occupancy,
            use and use.excess,
        )

    def _piece(self, signal: Any, dwell: Dwell, spectra: int | None) -> Piece:
        settings, averages = self.analysis.settings, self.analysis.averages
        first = signal.start - dwell.spectrum
        last = first + signal.length
        segments = spectra * averages if spectra else sys.maxsize
        start, stop = (
            dwell.sample
            + segment_start(row * averages, segments, settings.length, settings.hop)
            for row in (first, last)
        )
        return Piece(
            signal.id,
            self.analysis.event_of(signal, start, stop, dwell.centre),
            self.timeline.time_at(stop - 1),
            signal.ongoing,
            is_from_start=first <= 2,
            is_to_end=spectra is not None and last >= spectra - 2,
        )
