# SPDX-License-Identifier: GPL-3.0-or-later
"""Computes finer rows than the waterfall's, from the samples of a buffer or a file."""

import logging
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from gnuradio import gpudsp

from ..errors import GpudspError, reason_of
from ..sources import Samples
from ..sources.formats import SampleType
from .capture.archive import Archive, Run, runs
from .feed import Detail, Floats, Settings
from .limits import window_spec
from .news import News, Thread
from .orders import Look, Span

log = logging.getLogger(__name__)

MOST_ROWS = MOST_COLUMNS = 2048
_PIECE_VALUES = 1 << 22  # in all the segments of a piece
_MOST_AVERAGES = 2**31 - 1  # welch_psd's limit
_ATTEMPTS = 4
_CLOSE_S = 10.0


class Details:
    """Answers `Look`s on a thread of its own."""

    def __init__(self, archive: Archive, news: News, device: str) -> None:
        self._archive, self._device = archive, device
        self._orders: deque[tuple[Look, Settings]] = deque(maxlen=1)
        self._answers: deque[Detail] = deque(maxlen=1)
        self._worker = Thread("details", self._work, news)
        self._worker.start()

    def order(self, look: Look, settings: Settings) -> None:
        """It takes the place of any that waits, or is being computed."""
        self._orders.append((look, settings))
        self._worker.wake()

    def take(self) -> Detail | None:
        """The latest answer, once."""
        return self._answers.pop() if self._answers else None

    def close(self) -> None:
        """End the thread."""
        self._worker.close(_CLOSE_S)

    def _work(self) -> None:
        while not self._worker.is_closing:
            if not self._orders:
                self._worker.rest()
                continue
            look, settings = self._orders.pop()
            try:
                detail = self._answer(look, settings)
            except (GpudspError, OSError, ValueError, RuntimeError, MemoryError) as error:
                log.warning("cannot compute finer rows: %s", reason_of(error))
                detail = _empty(look, settings)
            if detail:
                self._answers.append(detail)

    def _answer(self, look: Look, settings: Settings) -> Detail | None:
        """None if it has given way."""
        margin = 0.0
        for _ in range(_ATTEMPTS):
            if not (run := _longest_run(self._archive, look)):
                break
            run = run._replace(start=run.start + int(margin * run.length))
            rows = _Rows(look, settings, run, self._archive.sample_type, self._device)
            for start, stop in rows.pieces():
                if self._orders or self._worker.is_closing:
                    return None
                if (samples := self._archive.read(start, stop)) is None:
                    break
                rows.add(samples, last=stop == rows.stop)
            if detail := rows.answer():
                return detail
            margin = 4 * margin or 1 / 32  # a live buffer keeps losing its oldest
        return _empty(look, settings)


def _longest_run(archive: Archive, look: Look) -> Run | None:
    """Among those whose band reaches the span."""
    low, high = look.span
    reaching = (
        run
        for run in runs(archive, look.start, look.stop)
        if low < run.centre + run.rate / 2 and high > run.centre - run.rate / 2
    )
    return max(reaching, key=lambda run: run.length, default=None)


def _empty(look: Look, settings: Settings) -> Detail:
    low, high = look.span
    rows = np.zeros((0, 1), np.float32)
    return Detail(look, settings, look.start, 1, (low + high) / 2, high - low, rows, rows)


class _Rows:
    """The rows of one `Look`, which grow as its samples are added in their order."""

    def __init__(
        self, look: Look, settings: Settings, run: Run, kind: SampleType, device: str
    ) -> None:
        nfft, self._kind = settings.nfft, kind
        overlap, hop = settings.noverlap, settings.hop
        segments = (run.length - overlap) // hop
        averages = max(look.row_segments, math.ceil(segments / MOST_ROWS))
        self._averages = max(min(averages, segments, _MOST_AVERAGES), 1)
        step = self._averages * hop
        # Rows stay on the Look's own grid, unless that leaves none.
        aligned = run.start + (look.start - run.start) % step
        self._start = aligned if aligned + step + overlap <= run.stop else run.start
        count = min((run.stop - self._start - overlap) // step, MOST_ROWS)
        self.stop = self._start + (count * step + overlap if count > 0 else 0)
        self._piece = max(_PIECE_VALUES // nfft, 1) * hop

        def welch(averages: int, *detectors: str) -> Any:
            return gpudsp.welch_psd(
                nfft,
                noverlap=overlap,
                averages=averages,
                window=window_spec(settings.window),
                scaling="spectrum",
                detectors=detectors,
                nyquist=False,
                input=kind.name,
                device=device,
            )

        self._psd = welch(self._averages, "mean", "max")
        # The highest power of a band is not the sum of its bins' highest.
        self._segment_psd = welch(1, "mean") if look.band and self._averages > 1 else None

        bin_hz = run.rate / nfft
        first_hz = run.centre - (nfft // 2 * bin_hz if kind.is_complex else 0)
        bins = nfft if kind.is_complex else nfft // 2

        def within(span: Span, slack: float) -> slice:
            low, high = (np.clip((hz - first_hz) / bin_hz, -1, bins) for hz in span)
            first, last = math.ceil(low - slack), math.floor(high + slack)
            return slice(max(first, 0), min(last + 1, bins))

        self._shown = within(look.span, 0.5)
        self._band = look.band and within(look.band, 0)
        if look.band and self._band and self._band.start >= self._band.stop:
            self._band = within((sum(look.band) / 2,) * 2, 0.5)  # narrower than a bin
        self._band_scale = 1 / (nfft * self._psd.rbw())
        self._group = max(
            math.ceil((self._shown.stop - self._shown.start) / MOST_COLUMNS), 1
        )
        self._blank = replace(
            _empty(look, settings),
            first_sample=self._start,
            row_samples=step,
            first_hz=first_hz + (self._shown.start + (self._group - 1) / 2) * bin_hz,
            column_hz=self._group * bin_hz,
        )
        self._fields: dict[str, list[Floats]] = {}
        self._segment_powers: Floats = np.zeros(0, np.float32)  # of the unfinished row

    def pieces(self) -> Iterator[tuple[int, int]]:
        """The start and the stop of each that `add` needs."""
        if self._shown.start < self._shown.stop:
            for start in range(self._start, self.stop, self._piece):
                yield start, min(start + self._piece, self.stop)

    def add(self, samples: Samples, last: bool) -> None:
        values = self._kind.view(samples)
        means, peaks = self._psd.process(values, last=last)
        new = {"rows": self._columns(means), "peaks": self._columns(peaks)}
        if self._band:
            new["band_means"] = new["band_peaks"] = self._band_power(means)
        if self._segment_psd:
            powers = self._band_power(self._segment_psd.process(values, last=last))
            new["band_peaks"] = self._row_peaks(powers)
        for name, rows in new.items():
            self._fields.setdefault(name, []).append(rows)

    def answer(self) -> Detail | None:
        """None if there is no row."""
        count = min((sum(map(len, each)) for each in self._fields.values()), default=0)
        fields: dict[str, Any] = {
            name: np.concatenate(each)[:count] for name, each in self._fields.items()
        }
        return replace(self._blank, **fields) if count else None

    def _columns(self, spectra: Floats) -> Floats:
        shown, group = spectra[:, self._shown], self._group
        columns = shown[:, ::group].copy()
        for offset in range(1, group):
            others = shown[:, offset::group]
            some = columns[:, : others.shape[1]]
            np.maximum(some, others, out=some)
        return columns

    def _band_power(self, spectra: Floats) -> Floats:
        power: Floats = spectra[:, self._band].sum(1) * np.float32(self._band_scale)
        return power

    def _row_peaks(self, powers: Floats) -> Floats:
        powers = np.concatenate([self._segment_powers, powers])
        whole, self._segment_powers = np.split(
            powers, [len(powers) - len(powers) % self._averages]
        )
        peaks: Floats = whole.reshape(-1, self._averages).max(1)
        return peaks
