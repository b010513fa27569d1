# SPDX-License-Identifier: GPL-3.0-or-later
"""Tunes to each burst that a `Watch` finds, and decimates it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import GpudspError, Option, block_errors
from ..receiving.bank import fast_rate
from ..sources.formats import times
from ..survey import Event
from ..survey.joining import Sighting
from ..survey.watch import Watch
from .history import History
from .tuning import FILTER_SHARE, decimation_for, make_tuner

RAW_TYPES = ("cu8", "cs16", "cf32")

_USUAL_SECONDS, _USUAL_BYTES = 10, 256 << 20  # of the buffer, whichever is less
_MOST_BYTES = 16 << 30
_MARGIN_SPECTRA = 3
# A decoder takes so many samples to learn the noise.
_MARGIN_OUTPUTS, _MOST_MARGIN_S = 4096, 0.02
_SPARE = 1.5  # the filter's width over the burst's, as 99% of it is not all
# rtl_433's demodulators filter by a share of the rate, so they need many samples for each
# symbol. They do best with no more noise than the band of a clear burst has.
_RAW_OVERSAMPLING, _CLEAR_DB = 5, 15
_RAW_RATES, _LEAST_RAW_RATE = 200e3, 250e3  # the first is doubled as often as is needed


@dataclass(frozen=True)
class Cutting:
    """What the user asks for. What is None is chosen to suit."""

    out_rate: float | None = None
    raw_type: str | None = None  # or else SigMF
    margin: float | None = None  # in seconds, at each end
    longest: float | None = None  # the seconds that the buffer holds


class Burst(NamedTuple):
    """Tuned samples."""

    samples: NDArray[np.complex64]
    rate: float
    centre: float
    start_s: float  # from the source's start
    start_time: str | None
    event: Event  # counted in these samples


class Cutter:
    """Keeps the samples for as long as the detector may take to tell of them."""

    def __init__(self, watch: Watch, cutting: Cutting) -> None:
        self.dropped = 0  # the bursts whose samples were gone
        self.clipped = 0  # those that were wider than `out_rate` allows
        self._watch, self._cutting = watch, cutting
        source = self._source = watch.analysis.source
        size = source.sample_type.size
        longest = min(_USUAL_SECONDS * source.rate, _USUAL_BYTES / size)
        longest = longest if cutting.longest is None else cutting.longest * source.rate
        margin = _MOST_MARGIN_S if cutting.margin is None else cutting.margin
        lead = watch.delay + round(margin * source.rate)
        capacity = min(round(longest) + 2 * lead, source.samples or math.inf)
        if capacity * size > _MOST_BYTES:
            raise GpudspError(
                f"the samples to keep would take {capacity * size / 2**30:.0f} GiB, and "
                f"{_MOST_BYTES >> 30} is the limit; give a smaller ",
                *(Option("buffer"), ", ", Option("margin"), " or ", Option("nfft")),
            )
        self._history = History(int(capacity), size, source.is_endless)
        watch.keep_samples(self._history.add, lead)
        # Not a method, as a cycle would keep the source open until the next collection.
        self._tuner = lru_cache(32)(
            partial(make_tuner, source.sample_type, source.rate, watch.analysis.device)
        )
        # This refuses a bad rate now.
        self._tuner(*self._rate_and_filter(source.rate / 100, 0))

    def cut(self, sighting: Sighting) -> Burst | None:
        """None for one that has not ended, that was on throughout, or that is dropped."""
        event, dwell, source = sighting.event, sighting.dwell, self._source
        if sighting.is_ongoing or not dwell:
            return None
        rate, bandwidth = self._rate_and_filter(event.high - event.low, event.snr_db)
        margin = round(self._margin(rate) * source.rate)
        start = max(event.start - margin, dwell.sample)
        stop = event.start + event.samples + margin
        rows = self._history.read(start, min(stop, dwell.end_sample or stop))
        if rows is None:
            self.dropped += 1
            return None
        self.clipped += event.high - event.low > 1.25 * bandwidth
        centre = float(round((event.low + event.high) / 2))
        offset = np.clip(centre - (dwell.centre or 0), -source.rate / 2, source.rate / 2)
        tuner = self._tuner(rate, bandwidth)
        with block_errors():
            tuner.set_frequency(0, offset)
            samples = tuner.process(source.sample_type.view(rows))[:, 0]
        scale = rate / source.rate
        first = min(round((event.start - start) * scale), len(samples))
        count = min(round(event.samples * scale), len(samples) - first)
        began = times.parse(event.utc or "")
        return Burst(
            samples,
            rate,
            centre,
            source.skipped + start / source.rate,
            began
            and times.from_seconds(sum(began) - (event.start - start) / source.rate),
            replace(event, start=first, samples=count),
        )

    def _margin(self, rate: float) -> float:
        if self._cutting.margin is not None:
            return self._cutting.margin
        spectra = _MARGIN_SPECTRA * self._watch.step / self._source.rate
        return max(spectra, min(_MARGIN_OUTPUTS / rate, _MOST_MARGIN_S))

    def _rate_and_filter(self, width: float, snr_db: float) -> tuple[float, float]:
        """There are few of each, so that tuners are used again."""
        source_rate, cutting = self._source.rate, self._cutting
        is_tight = cutting.raw_type and snr_db > _CLEAR_DB
        wanted = width if is_tight else _SPARE * width + self._watch.analysis.rbw
        if cutting.out_rate:
            rate = cutting.out_rate
        elif cutting.raw_type:
            steps = max(math.ceil(math.log2(_RAW_OVERSAMPLING * width / _RAW_RATES)), 0)
            rate = min(max(_RAW_RATES * 2**steps, _LEAST_RAW_RATE), source_rate)
        else:
            rate = source_rate / decimation_for(source_rate, wanted)
        rate = fast_rate(source_rate, rate)
        widest = min(FILTER_SHARE * rate, 0.8 * source_rate)
        return rate, widest / 2 ** (max(round(6 * math.log2(widest / wanted)), 0) / 6)
