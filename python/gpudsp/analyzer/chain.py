# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer's blocks for one choice of settings, and the frames that they give."""

import itertools
import math
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gnuradio import blocks, gpudsp

from ..clipping import ClipWatch
from .feed import Frame, Histogram, Settings
from .limits import window_spec
from .mailbox import Mailbox
from .sink import Outputs, TunedSink, Tuning

MOST_FLAGGED_BINS = 2**17  # the flagger keeps hundreds of spectra

_ROWS_A_SECOND, _HISTOGRAMS_A_SECOND = 60, 30
_MOST_BINS_A_SECOND = 2**23  # of each detector: together 100 MB/s from the card
_CLIP_COUNTS_A_SECOND, _CLIP_COUNTS_KEPT = 4, 8  # so a warning of clipping stays for 2 s
_MOST_REACH = 8
_LEVELS, _COLUMNS = 256, 1024
_FLAGGER_BLOCK = 16
_MOST_COUNT = 2**31 - 1
_UNDER_WAY = 3  # histograms that fit their ring, so may have old cells after a setter

_chains = itertools.count()


@dataclass(frozen=True)
class Stream:
    """What stays the same while an analyzer lives."""

    input: str
    device: str
    period: int | None  # samples after which a stream of one tuning may repeat


class Chain:
    """`paths` lists what to connect, with None for the source."""

    def __init__(
        self, stream: Stream, settings: Settings, tuning: Tuning, mailbox: Mailbox
    ) -> None:
        self.settings = settings
        self.tuning = self.planned = tuning
        self._is_muted = False
        self._delivering = threading.Lock()
        self._stream = stream
        self._mailbox = mailbox
        self._first_epoch = next(_chains) << 32
        self._cells = 0.0, 0.0, 0, 0  # a Histogram's fields
        self._cells_from = math.inf  # the first histogram that has them
        self._is_real = stream.input.startswith("r")
        self._bins = settings.nfft // 2 if self._is_real else settings.nfft
        self._overlap = int(settings.nfft * settings.overlap)
        self._hop = settings.nfft - self._overlap

        rows_a_second = min(_ROWS_A_SECOND, _MOST_BINS_A_SECOND / self._bins)
        self._averages = self._count(1, rows_a_second)
        self.psd = self._welch(self._averages, ("mean", "max", "min"))
        self._bandwidth = self.psd.rbw()
        self.sink = self._sink(self._on_spectra, self._averages, self._bins, ports=3)
        self.blocks = [self.psd]
        self.paths: list[tuple[Any, ...]] = [(None, self.psd)]
        self.paths += [((self.psd, port), (self.sink, port)) for port in range(3)]
        run = round(tuning.samp_rate / _CLIP_COUNTS_A_SECOND)
        self.clipping = ClipWatch(run, stream.input, self.psd.device(), _CLIP_COUNTS_KEPT)
        self.blocks.append(self.clipping.meter)
        self.paths.append((None, *self.clipping.path))
        if settings.persistence:
            self._add_persistence()
        if settings.flagger and self._bins <= MOST_FLAGGED_BINS:
            self._add_flagger()

    def suits(self, settings: Settings) -> bool:
        """Whether these blocks can take on `settings`, and suit the stream's rate."""
        own = self.settings
        same = replace(settings, min_db=own.min_db, max_db=own.max_db, span=own.span)
        return same == own and 0.5 < self.tuning.samp_rate / self.planned.samp_rate < 2

    def adjust(self, settings: Settings) -> None:
        """Take on settings that suit."""
        if settings.persistence:
            self._set_cells(settings, _UNDER_WAY)
        self.settings = settings

    def mute(self) -> None:
        """Give no frame from now on."""
        with self._delivering:
            self._is_muted = True

    def problem(self) -> str:
        """Why some result is missing, if one is."""
        if self.settings.flagger and self._bins > MOST_FLAGGED_BINS:
            limit = f"the flagger takes at most {MOST_FLAGGED_BINS} bins"
        else:
            limit = ""
        return next(filter(None, (block.error() for block in self.blocks)), limit)

    def _count(self, segments: int, a_second: float) -> int:
        """How many runs of `segments` make an output, for about so many a second."""
        step = self._hop * segments
        wanted = round(self.planned.samp_rate / step / a_second)
        return min(max(wanted, self._overlap // (step * _MOST_REACH) + 1), _MOST_COUNT)

    def _restart_tag(self, segments: int) -> str:
        """Restarting at each turn of a short loop would leave little or nothing."""
        span = segments * self._hop + self._overlap
        return "" if (self._stream.period or math.inf) < 8 * span else "rx_freq"

    def _welch(self, averages: int, detectors: tuple[str, ...]) -> Any:
        return gpudsp.welch_psd(
            self.settings.nfft,
            noverlap=self._overlap,
            averages=averages,
            window=window_spec(self.settings.window),
            scaling="spectrum",
            detectors=detectors,
            nyquist=False,
            restart_tag=self._restart_tag(averages),
            input=self._stream.input,
            device=self._stream.device,
        )

    def _sink(self, deliver: Any, segments: int, length: int, **more: Any) -> TunedSink:
        reach = math.ceil(self._overlap / (segments * self._hop))
        return TunedSink(deliver, self.planned, reach, length, **more)

    def _add_persistence(self) -> None:
        averages = self.settings.averages
        columns = min(self._bins, _COLUMNS)
        self._spectra = self._count(averages, _HISTOGRAMS_A_SECOND)
        psd = self._welch(averages, ("mean",))
        self._persistence = gpudsp.persistence(
            self._bins,
            levels=_LEVELS,
            spectra=self._spectra,
            columns=columns,
            device=self._stream.device,
            restart_tag=self._restart_tag(averages * self._spectra),
        )
        self._persistence.set_max_output_buffer(0, _UNDER_WAY + 1)
        self._set_cells(self.settings, 0)
        self._histogram_sink = self._sink(
            self._on_histograms, averages * self._spectra, _LEVELS * columns
        )
        self.blocks += [psd, self._persistence]
        self.paths.append((None, psd, self._persistence, self._histogram_sink))

    def _set_cells(self, settings: Settings, under_way: int) -> None:
        low, high = settings.span
        first = min(math.floor(low * self._bins), self._bins - 1)
        last = max(math.ceil(high * self._bins) - 1, first)
        self._cells_from = math.inf
        self._persistence.set_range(settings.min_db, settings.max_db)
        self._persistence.set_span(first, last)
        self._cells = settings.min_db, settings.max_db, first, last
        self._cells_from = self._persistence.items_out() + under_way

    def _add_flagger(self) -> None:
        flagger = gpudsp.rfi_flagger(
            self._bins,
            block=_FLAGGER_BLOCK,
            restart_tag=self._restart_tag(self._averages),
            device=self._stream.device,
        )
        sink = self._sink(self._on_mask, self._averages, self._bins, dtype=np.uint8)
        self.blocks.append(flagger)
        self.paths.append((self.psd, flagger, blocks.null_sink(4 * self._bins)))
        self.paths.append(((flagger, 1), sink))

    def _epoch(self, outputs: Outputs) -> int:
        return self._first_epoch + outputs.tuning.changes

    def _on_spectra(self, outputs: Outputs) -> None:
        if self._is_muted:
            return
        self.tuning = outputs.tuning
        centre, rate, _ = outputs.tuning
        means, maxima, minima = outputs.ports
        bin_hz = rate / self.settings.nfft
        frame = Frame(
            epoch=self._epoch(outputs),
            settings=self.settings,
            samp_rate=rate,
            center_freq=centre,
            first_hz=centre - (0 if self._is_real else self._bins // 2) * bin_hz,
            bin_hz=bin_hz,
            rbw=self._bandwidth * rate,
            segments=len(means) * self._averages,
            mean=means.mean(axis=0, dtype=np.float64).astype(np.float32),
            maximum=np.fmax.reduce(maxima),
            minimum=np.fmin.reduce(minima),
            rows=means,
            first_row=outputs.first,
            row_seconds=self._averages * self._hop / rate,
        )
        with self._delivering:
            if not self._is_muted:
                self._mailbox.put(frame)

    def _on_histograms(self, outputs: Outputs) -> None:
        cells = self._cells
        if self._histogram_sink.index_of(outputs) >= self._cells_from:
            (each,) = outputs.ports
            fractions = (each[0] if len(each) == 1 else each.mean(0)).reshape(_LEVELS, -1)
            histogram = Histogram(fractions, *cells, spectra=len(each) * self._spectra)
            self._mailbox.put_histogram(self._epoch(outputs), histogram)

    def _on_mask(self, outputs: Outputs) -> None:
        self._mailbox.put_mask(self._epoch(outputs), outputs.first, outputs.ports[0])
