# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks that all measurements share. Spectra stay on the device: only their sums
and the signals in them come back."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gpudsp

from ..clipping import ClipWatch
from ..errors import GpudspError, Option, block_errors
from ..gpudsp_python import spectrum_totals
from ..sources import Samples, Source, VectorSink, run_paths
from ..sources.chain import Link
from ..sources.formats import times
from .result import Event
from .settings import Settings
from .spectra_file import open_filterbank
from .timeline import Timeline

_CLIPPING_RUN = 1 << 26


class Analysis:
    """`totals` reports each `period` of spectra, and `polarised` do so for any Stokes
    Q, U and V.

    With `restarts`, all blocks begin anew at each rx_freq tag, and any `detector` reports
    the occupancy of the same periods. Otherwise it reports once.
    """

    def __init__(
        self, source: Source, settings: Settings, period: int, restarts: bool
    ) -> None:
        if source.samples is not None:
            settings.check_length(source.name, source.samples)
        self.source, self.settings = source, settings
        self.averages = settings.averages_for(source.samples)
        self.step = self.averages * settings.hop  # samples from spectrum to spectrum
        settings.check_bins(
            source.sample_type.is_complex, "the detector" if restarts else "--flag"
        )
        self._tag = "rx_freq" if restarts else ""
        self.psd = self.make_psd(self.averages, settings.device)
        self.device, self.rbw = str(self.psd.device()), float(self.psd.rbw())
        self.offsets = np.asarray(self.psd.frequencies(), float)
        self.spacing = source.rate / settings.nfft
        self.timeline = Timeline(source, settings, self.averages, restarts)
        shared = {"restart_tag": self._tag, "device": self.device}
        self.detector: Any = None
        with block_errors():
            self.totals, *self.polarised = (
                spectrum_totals(len(self.offsets), period, **shared)
                for _ in range(4 if source.second else 1)
            )
            self.clipping = ClipWatch(_CLIPPING_RUN, source.sample_type.name, self.device)
            if settings.sensitivity is not None:
                self.detector = gpudsp.signal_detector(
                    len(self.offsets),
                    settings.sensitivity,
                    first_freq=self.offsets[0],
                    spacing=self.spacing,
                    period=period if restarts else 0,
                    **shared,
                )
        self._links: list[Link] = [
            ((self.psd, port), (each, 0)) for port, each in enumerate(self.polarised, 1)
        ]

    def make_psd(self, averages: int, device: str) -> Any:
        """A `welch_psd` for the source, or a `spectrometer`. Port 0 has all the power."""
        settings = self.settings
        shared = {
            "averages": averages,
            "window": settings.window,
            "samp_rate": self.source.rate,
            "input": self.source.sample_type.name,
            "device": device,
            "restart_tag": self._tag,
        }
        if self.source.second:
            shared |= {"inputs": 2, "products": "stokes"}
        with block_errors():
            if settings.taps:
                return gpudsp.spectrometer(settings.nfft, settings.taps, **shared)
            overlap = settings.nfft - settings.hop
            return gpudsp.welch_psd(nperseg=settings.nfft, noverlap=overlap, **shared)

    def keep_samples(self, *keepers: Callable[[Samples], None]) -> None:
        """Give the samples of each polarisation to its function too."""
        self.timeline.keep = keepers[0]
        if second := self.source.second:
            sink = VectorSink(keepers[1], np.uint8, second.sample_type.size)
            self._links.append(((second.block(), 0), (sink, 0)))

    def write_filterbank(self, path: Path) -> None:
        """Write every spectrum to that file too."""
        ifs, interval = 1 + len(self.polarised), self.step / self.source.rate
        sink = open_filterbank(
            path, self.source, self.offsets, self.spacing, interval, ifs
        )
        self._links += [((self.psd, port), (sink, port)) for port in range(ifs)]

    def run(self, tick: Callable[[], object]) -> None:
        """Read to the end, as `run_paths` does."""
        links, self._links = self._links, []
        if second := self.source.second:
            links.append(((second.block(), 0), (self.psd, 1)))
        paths: list[Sequence[Any]] = [(self.psd, self.totals)]
        paths += [(self.psd, self.detector)] if self.detector else []
        run_paths(self.source, [*paths, [self.timeline], self.clipping.path], tick, links)
        self.psd = None  # so that two never hold the device's memory at once
        self.settings.check_length(self.source.name, self.timeline.samples)

    def check_finite(self, period: Any, sample: int) -> None:
        """Refuse a period of `totals` that has a NaN. It begins at that sample."""
        if period.finite < period.length:
            first = sample + period.finite * self.step
            raise self.not_finite(first, self.averages)

    def not_finite(self, sample: int, segments: int) -> GpudspError:
        """The error for so many segments from that sample on."""
        source = self.source
        first = round(source.skipped * source.rate) + sample
        last = first + (segments - 1) * self.settings.hop + self.settings.length - 1
        return GpudspError(
            f"{source.name} has NaN, infinite or huge values between samples "
            f"{first} and {last} ({first / source.rate:.6g} s); if its type is "
            f"not {source.sample_type.name}, give ",
            Option("format"),
        )

    def event_of(self, signal: Any, start: int, stop: int, centre: float | None) -> Event:
        """The detector's signal, which lies between those samples."""
        seconds = self.timeline.time_at(start)
        return Event(
            start,
            stop - start,
            signal.low + (centre or 0.0),
            signal.high + (centre or 0.0),
            signal.steady,
            signal.power,
            signal.snr_db,
            None if seconds is None else times.from_seconds(seconds),
        )
