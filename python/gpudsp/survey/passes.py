# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures a source that has several tunings, and stitches them."""

from collections.abc import Callable

import numpy as np

from ..sources import Source
from .joining import Sighting
from .panorama import Panorama, Reading
from .result import Event, Flags, Survey
from .settings import Settings
from .watch import Watch
from .waterfall import Waterfall

_PERIOD = 1024


class PassCounter:
    """A pass ends where the source returns to a tuning that it has had."""

    def __init__(self) -> None:
        self._seen: set[float | None] = set()
        self._last: float | None = None

    def begins_anew(self, centre: float | None) -> bool:
        """Whether the next reading, which has this tuning, begins a further pass."""
        is_back = centre in self._seen and centre != self._last
        if is_back:
            self._seen.clear()
        self._seen.add(centre)
        self._last = centre
        return is_back


def measure_passes(
    source: Source, settings: Settings, progress: Callable[[int], object]
) -> Survey:
    """As `measure` does."""

    def add(reading: Reading) -> None:
        if passes.begins_anew(reading.centre):
            end_pass()
        if not retunes or retunes[-1][1] != reading.centre:
            retunes.append((reading.start, reading.centre))
        whole.add(reading)
        latest.add(reading)

    def end_pass() -> None:
        waterfall.add(np.nan_to_num(latest.peak).astype(np.float32)[None])
        mask.add(np.nan_to_num(latest.occupancy).astype(np.float32)[None])
        latest.clear()

    def keep(sighting: Sighting) -> None:
        if not sighting.is_ongoing:
            events.append(sighting.event)

    watch = Watch(source, settings, _PERIOD)
    analysis, passes = watch.analysis, PassCounter()
    whole, latest = (Panorama(watch.coverage(None)) for _ in range(2))
    bins = len(whole.frequencies)
    waterfall, mask = Waterfall(bins), Waterfall(bins, np.add)
    events: list[Event] = []
    retunes: list[tuple[int, float | None]] = []
    watch.run(add, keep, lambda: progress(watch.timeline.samples))
    end_pass()
    flags = Flags.of(whole.mean, whole.excess, whole.occupancy, mask, events)
    return Survey(
        name=source.name,
        device=analysis.device,
        rate=source.rate,
        centre=float(whole.frequencies[[0, -1]].mean()),
        samples=watch.timeline.samples,
        nfft=settings.nfft,
        hop=settings.hop,
        segments=whole.spectra * analysis.averages,
        averages=analysis.averages,
        rbw=analysis.rbw,
        frequencies=whole.frequencies,
        mean=whole.mean,
        peak=np.maximum(whole.peak, whole.mean),
        waterfall=waterfall,
        flags=flags if analysis.detector else None,
        clipped=analysis.clipping.share(),
        skipped=source.skipped,
        tunings=len(source.tunings),
        retunes=retunes,
        taps=settings.taps,
    )
