# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs `rfi_flagger` beside a measurement, and sums up what it flags."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from gnuradio import blocks, gpudsp, gr
from numpy.typing import NDArray

from ..errors import GpudspError, block_errors
from ..sources import Replay, VectorSink, run_chain
from ..sources.formats import SampleType
from .events import EventFinder
from .patches import Scales
from .result import Event, Flags, Survey
from .waterfall import Power, Waterfall

_LEAST_BINS, _MOST_BINS = 16, 1 << 20  # the flagger's limits
_SHORTEST_BLOCK, _LONGEST_BLOCK = 16, 256
_BLOCK_PIXELS = 1 << 22  # bounds the memory that a large --nfft takes
_PIECE_PIXELS = 1 << 17  # summed up at a time
_HISTORY = 64  # the most spectra before a block that the flagger looks at
# Noise is correlated over about this many times a window's noise bandwidth.
_CORRELATION = 1.3

_Consumer = Callable[[Power, Power, NDArray[np.uint8]], None]


def check_bins(bins: int) -> None:
    """Refuse spectra that the flagger does not take."""
    if not _LEAST_BINS <= bins <= _MOST_BINS:
        raise GpudspError(
            f"--flag needs {_LEAST_BINS} to {_MOST_BINS} frequency bins, and this "
            f"--nfft gives {bins}"
        )


class Flagging:
    """The flagger's side of one measurement."""

    def __init__(
        self, psd: Any, hop: float, nfft: float, averages: int, sensitivity: float
    ) -> None:
        """`hop` and `nfft` are the segments' spacing and length in seconds."""
        bins = len(psd.frequencies())
        block = min(max(_BLOCK_PIXELS // bins, _SHORTEST_BLOCK), _LONGEST_BLOCK)
        self._options: dict[str, Any] = {"block": block, "sensitivity": sensitivity}
        self._options |= {"channels": bins, "device": psd.device()}
        self._fresh = min(_CORRELATION * psd.rbw() * hop, 1.0)  # what a segment adds
        self._channels_alike = _CORRELATION * psd.rbw() * nfft
        self._finder = self._make_finder(averages)
        self._averages = averages
        self._segments = 0
        self._cleaned, self._flagged = np.zeros(bins), np.zeros(bins)
        self._mask = Waterfall(bins, np.add)
        self._recent = self._last_cleaned = np.empty((0, bins), np.float32)

    def beside(self, psd: Any) -> Any:
        """A block that works as `psd` does, and also flags the spectra."""
        return _Tap(psd, self._options, self._add_full)

    def add_last(self, spectrum: Power, segments: int) -> None:
        """Flag the last, unfinished average, which is noisier than the others.

        The last cleaned spectrum stands in for the missing segments, and a new flagger
        sees the result after the spectra that came before it.
        """
        filled = spectrum
        if len(self._recent):
            share = segments / self._averages
            filled = share * spectrum + (1 - share) * self._last_cleaned
        else:
            self._finder = self._make_finder(segments)
        values = np.vstack((self._recent, filled)).view(np.uint8).reshape(-1, 4)
        results: list[NDArray[Any]] = []

        def keep_last(*ports: NDArray[Any]) -> None:
            results[:] = [port[-1:].copy() for port in ports]

        bins = spectrum.shape[1]
        with closing(Replay([values], SampleType.parse("rf32"))) as replay:
            run_chain(
                replay,
                _Tap(blocks.stream_to_vector(4, bins), self._options, keep_last),
                VectorSink(lambda spectra: None, np.float32, bins),
                lambda: None,
            )
        self._add(spectrum, results[0], results[1], results[2], segments)

    def finish(self, survey: Survey) -> Flags:
        """What was found in the spectra of `survey`."""
        if self._segments != survey.segments:
            raise GpudspError(
                f"the flagger ended at segment {self._segments} of {survey.segments}"
            )
        width = survey.rate / survey.nfft
        lowest = float(survey.frequencies[0]) - width / 2
        events = []
        for patch in self._finder.finish():
            start, stop = (survey.sample_at(row) for row in (patch.start, patch.stop))
            low, high = (lowest + channel * width for channel in patch.occupied())
            events.append(Event(start, stop - start, low, high, patch.steady))
        return Flags(
            cleaned=self._cleaned / self._segments,
            occupancy=self._flagged / self._segments,
            mask=self._mask,
            events=events,
        )

    def _make_finder(self, averages: int) -> EventFinder:
        looks = 1 + (averages - 1) * self._fresh
        rows_alike = looks / (averages * self._fresh)
        bins, block = self._options["channels"], self._options["block"]
        alike = rows_alike, self._channels_alike
        return EventFinder(
            Scales(bins, block, looks, *alike, self._options["sensitivity"])
        )

    def _add_full(self, power: Power, replaced: Power, mask: NDArray[np.uint8]) -> None:
        self._recent = np.vstack((self._recent, power[-_HISTORY:]))[-_HISTORY:]
        self._last_cleaned = replaced[-1:].copy()
        self._add(power, power, replaced, mask, self._averages)

    def _add(
        self,
        power: Power,
        judged: Power,
        replaced: Power,
        flags: NDArray[np.uint8],
        segments_each: int,
    ) -> None:
        # The flagger marks silence as invalid, but nothing occupies it. Values that are
        # not finite are about to stop the scan.
        mask = (flags > 0) & (power > 0) & np.isfinite(power)
        cleaned = np.where(mask, replaced, power)
        self._cleaned += cleaned.sum(axis=0, dtype=float) * segments_each
        self._flagged += mask.sum(axis=0) * segments_each
        self._segments += len(power) * segments_each
        self._mask.add(mask.astype(np.float32))
        self._finder.add(judged, replaced, mask)


class _Tap(gr.hier_block2):
    """A block that makes spectra, with a flagger on its output."""

    def __init__(self, first: Any, options: dict[str, Any], consume: _Consumer) -> None:
        super().__init__("flagger_tap", first.input_signature(), first.output_signature())
        with block_errors():
            flagger = gpudsp.rfi_flagger(replace="background", **options)
        bins = options["channels"]
        # The consumer makes several copies of what it gets, and a GPU's ring is large.
        most = max(_PIECE_PIXELS // bins, _HISTORY)
        self._sink = VectorSink(consume, np.float32, bins, (np.float32, np.uint8), most)
        self._fallible = [block for block in (first, flagger) if hasattr(block, "error")]
        self.connect(self, first, self)
        self.connect(first, (self._sink, 0))
        self.connect(first, flagger, (self._sink, 1))
        self.connect((flagger, 1), (self._sink, 2))

    def error(self) -> str:
        """What ended a block early, as `run_chain` asks. Raises the consumer's fault."""
        if self._sink.failure:
            raise self._sink.failure
        return next(filter(None, (block.error() for block in self._fallible)), "")
