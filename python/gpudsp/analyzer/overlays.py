# SPDX-License-Identifier: GPL-3.0-or-later
"""The flagger's mask and the detector's findings, for an analyzer's frames."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gnuradio import gpudsp

from ..errors import reason_of
from .feed import Floats, Frame, Settings, Signal
from .signal_list import SignalList

MOST_FLAGGED_BINS = 2**17  # the flagger keeps hundreds of spectra

_FLAGGER_BLOCK = 16
_MOST_LIVE_PIXELS = 2**20  # that are flagged at once, in about 0.3 s on a core
_OCCUPANCY_SPECTRA = 64  # in each report

Keeps = Callable[[float, float, float], bool]


def needs_detector(settings: Settings) -> bool:
    """Occupancy is the detector's, as it is in `scan`."""
    return settings.flagger or settings.signals


class _Run:
    """A block that takes numbered rows by `process`, and begins anew at a gap."""

    def __init__(self, block: Any, bins: int) -> None:
        self.block, self.bins = block, bins
        self.end: int | None = None  # of its rows, while it has some

    def add(self, first: int, rows: Floats) -> Any:
        self.end = first + len(rows)
        return self.block.process(rows, last=False)

    def finish(self) -> Any:
        self.end = None
        return self.block.process(np.zeros((0, self.bins), np.float32))


class Overlays:
    """Both blocks run behind, so a frame gets the findings of earlier ones.

    With `keeps`, the frames are a sweep's dwells: they get no mask, and their signals go
    in one list. If a stream `is_live` and too fast, only its latest rows get a mask.
    """

    def __init__(self, device: str, keeps: Keeps | None, is_live: bool) -> None:
        self.problem = ""
        self._device, self._keeps, self._is_live = device, keeps, is_live
        self._flagger: _Run | None = None
        self._detector: _Run | None = None
        self._mask_row = 0
        self._list = SignalList()
        self._latest: Frame | None = None

    def signals(self) -> tuple[Signal, ...]:
        """Any thread may call it."""
        return self._list.signals

    def add(self, frame: Frame, first_spectrum: int, spectra: Floats) -> list[Frame]:
        """The frame with its findings, after the last ones of an epoch that it ends."""
        last, bins = self._latest, len(frame.mean)
        frames = self.finish() if last and last.epoch != frame.epoch else []
        if not last or last.settings != frame.settings:
            self._prepare(frame.settings, bins)
        if not frame.settings.signals or (frames and not self._keeps):
            self._list.clear()
        self._latest = frame
        try:
            frame = self._flagged(frame)
            frame = self._searched(frame, first_spectrum, spectra.reshape(-1, bins))
        except RuntimeError as error:
            self._give_up(error)
        return [*frames, frame]

    def finish(self) -> list[Frame]:
        """At an epoch's end: a frame of what the blocks still owe, if they are in use."""
        if not (last := self._latest) or not (self._flagger or self._detector):
            return []
        late = replace(
            last,
            segments=0,
            rows=last.rows[:0],
            first_row=last.first_row + len(last.rows),
            histogram=None,
            peaks=last.rows[:0],
            band_peaks=None,
        )
        try:
            if self._flagger and self._flagger.end is not None:
                late = self._with_mask(late, self._flagger.finish())
            if self._detector and self._detector.end is not None:
                late = self._with_findings(late, self._detector, is_last=True)
        except RuntimeError as error:
            self._give_up(error)
        return [late]

    def _prepare(self, settings: Settings, bins: int) -> None:
        self.problem = ""
        flags = settings.flagger and not self._keeps
        if flags and bins > MOST_FLAGGED_BINS:
            flags = False
            self.problem = f"the flagger takes at most {MOST_FLAGGED_BINS} bins"

        def run(wanted: bool, old: _Run | None, make: Any, **options: int) -> _Run | None:
            if not wanted or (old and old.bins == bins):
                return old if wanted else None
            return _Run(make(bins, device=self._device, **options), bins)

        try:
            self._flagger = run(
                flags, self._flagger, gpudsp.rfi_flagger, block=_FLAGGER_BLOCK
            )
            self._detector = run(
                needs_detector(settings),
                self._detector,
                gpudsp.signal_detector,
                period=_OCCUPANCY_SPECTRA,
            )
        except (ValueError, RuntimeError, MemoryError) as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self._flagger = self._detector = None
        self.problem = reason_of(error)

    def _flagged(self, frame: Frame) -> Frame:
        if not (flagger := self._flagger) or not len(frame.rows):
            return frame
        most = max(_MOST_LIVE_PIXELS // flagger.bins, _FLAGGER_BLOCK)
        if self._is_live and len(frame.rows) > most:
            flagger.finish()
            self._mask_row = frame.first_row + len(frame.rows) - most
            return self._with_mask(frame, flagger.block.process(frame.rows[-most:]))
        if flagger.end != frame.first_row:
            flagger.finish()
            self._mask_row = frame.first_row
        return self._with_mask(frame, flagger.add(frame.first_row, frame.rows))

    def _with_mask(self, frame: Frame, outputs: Any) -> Frame:
        first, (_, mask) = self._mask_row, outputs
        self._mask_row += len(mask)
        return replace(frame, mask=mask, first_mask_row=first) if len(mask) else frame

    def _searched(self, frame: Frame, first: int, spectra: Floats) -> Frame:
        if not (detector := self._detector) or not len(spectra):
            return frame
        if detector.end not in (None, first):
            self._with_findings(frame, detector, is_last=True)
        detector.add(first, spectra)
        return self._with_findings(frame, detector, is_last=False)

    def _with_findings(self, frame: Frame, detector: _Run, is_last: bool) -> Frame:
        if is_last:
            detector.finish()
        found = detector.block.take_signals()
        if frame.settings.signals:
            self._list.add(found, frame, self._keeps, is_last)
        if not (uses := detector.block.take_occupancy()):
            return frame
        lengths = [use.length for use in uses]
        shares = np.average([use.occupancy for use in uses], 0, lengths)
        return replace(
            frame, occupancy=shares.astype(np.float32), occupancy_rows=sum(lengths)
        )
