# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that turns a stream into frames, and takes a window's orders."""

import atexit
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gnuradio import gr

from .. import clipping
from ..gpudsp_python import analyzer_sink
from ..sources import Source
from ..sources.formats import SampleType
from ..survey import Settings as ScanSettings
from .buffer import Buffer, Mark
from .capture import Archive, Captures
from .details import Details
from .feed import Detail, Frame, Settings, Status
from .limits import check, check_order, check_tuning, window_spec
from .listening import Listener
from .mailbox import Mailbox
from .news import News
from .orders import Listen, Look, Order, Trigger
from .overlays import Overlays, needs_detector
from .played import Played
from .readings import frame_of
from .stitching import Stitcher

_POLL_S = 0.01
_METER_POLLS = 150  # over which the rate is measured
_DWELL_SPECTRA = 8  # for the detector to know the noise
_CLOSE_S = 5.0
_DEFAULTS = Settings()


class Analyzer(gr.hier_block2):
    """A sink that is a `Feed`. Tags rx_freq and rx_rate override what it is told.

    Every change is made inside its one block, so the flowgraph is never disturbed. A
    thread of its own makes new engines, and collects the results. `source` is the one
    that feeds it, if that is known. `orders` are carried out before this returns.
    """

    is_remote = False

    def __init__(
        self,
        samp_rate: float,
        center_freq: float = 0.0,
        settings: Settings = _DEFAULTS,
        input: str = "cf32",
        device: str = "auto",
        source: Source | None = None,
        orders: Sequence[Order] = (),
    ) -> None:
        check(settings)
        check_tuning(center_freq, samp_rate)
        self._source = source
        self._settings = self._applied = settings
        self._by_serial = {0: settings}  # those that readings may still have
        self.sink = analyzer_sink(
            center_freq,
            samp_rate,
            analyzer_sink.plan(*self._plan(settings)),
            _focus(0, settings),
            input,
            device,
        )
        kind, device = SampleType.parse(input), self.sink.device()
        super().__init__(
            "analyzer", gr.io_signature(1, 1, kind.size), gr.io_signature(0, 0, 0)
        )
        self.connect(self, self.sink)

        self._buffer = Buffer(self.sink, kind, Mark(0, center_freq, samp_rate, None))
        self._played = None
        if source and source.duration is not None:
            self._played = Played(source, self._buffer.end)
        self._stitcher = None
        if source and source.tunings:
            self._stitcher = Stitcher(source.tunings, source.span, source.pass_seconds)
        self._overlays = Overlays(
            device, self._stitcher.keeps if self._stitcher else None
        )
        self._mailbox, self._news = Mailbox(), News()
        archive = Archive(self._buffer, self._played)
        self._captures = Captures(
            self._buffer, archive, self._news, device, is_live=not self._played
        )
        self._details = Details(archive, device)
        self._listener = Listener(self._buffer, self._news, device)
        self._lengthen_dwell(settings)
        for order in orders:
            self.order(order)
        self._captures.wait_for_orders()

        self._problem = ""
        self._rate = self._clipped = 0.0
        self._has_ended = False
        self._working, self._closing = threading.Lock(), threading.Event()
        self._worker = threading.Thread(target=self._work, name="analyzer", daemon=True)
        self._worker.start()
        atexit.register(self.close)

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""
        return self._mailbox.take()

    def status(self) -> Status:
        """The state now. It has `ended` once the last frame can be taken."""
        fault = self.sink.error()
        return Status(
            device=self.sink.device(),
            samples_per_second=self._rate,
            problem=fault or self._problem or self._overlays.problem,
            ended=self._has_ended,
            clipped=self._clipped,
            failed=bool(fault),
            capturing=self._captures.status(),
            listening=self._listener.state(),
            signals=self._overlays.signals(),
            news=self._news.items,
        )

    def settings(self) -> Settings:
        """As last asked for."""
        return self._settings

    def configure(self, settings: Settings) -> None:
        """Ask for new settings. Bad ones are left out, and `status` says why."""
        try:
            check(settings)
        except ValueError as error:
            self._problem = str(error)
        else:
            self._settings, self._problem = settings, ""

    def control(self, name: str, value: float) -> None:
        """Does nothing, since the source belongs to the flowgraph."""

    def order(self, order: Order) -> None:
        """Ask for something. `Status.news` tells of a refusal."""
        try:
            check_order(order, self._settings)
        except ValueError as error:
            self._news.tell(str(error))
            return
        if isinstance(order, Look):
            self._details.order(order, self._settings)
        elif isinstance(order, Listen) and order.frequency is not None and self._stitcher:
            self._news.tell("A span of several tunings cannot be listened to")
        elif isinstance(order, Listen):
            self._listener.order(order)
        else:
            self._captures.order(order)

    def trigger(self) -> Trigger:
        """As last ordered."""
        return self._captures.trigger()

    def take_detail(self) -> Detail | None:
        """The answer to the latest `Look` that was computed, once."""
        return self._details.take()

    def set_center_freq(self, hz: float) -> None:
        """Say that the source is retuned. What is in flight is left out."""
        check_tuning(hz, 1)
        self.sink.retune(hz, None)

    def set_samp_rate(self, hz: float) -> None:
        """Say that the source has a new rate. What is in flight is left out."""
        check_tuning(0, hz)
        self.sink.retune(None, hz)

    def restart(self) -> None:
        """Begin an epoch behind what is in flight, as after a change of gain."""
        self.sink.retune(None, None)

    def follow_seek(self, is_again: bool) -> None:
        """For a recording, while the flowgraph is stopped: its next run is a new start.

        One that only computes it again does not fire the trigger.
        """
        with self._working:
            self._collect()
            self._follow_settings()
            self.restart()
            self.sink.mute_trigger(is_again)
            if self._stitcher:
                self._stitcher.finish()
            if self._played:
                self._played.note_seek()
            self._has_ended = False

    def samples(self) -> int:
        """How many have gone into spectra, or wait to."""
        return int(self.sink.items_in())

    def close(self) -> None:
        """Finish the files, and end its threads. The flowgraph may go on running."""
        atexit.unregister(self.close)
        self._closing.set()
        self._worker.join(_CLOSE_S)
        for part in (self._listener, self._details, self._captures):
            part.close()

    def _work(self) -> None:
        counts: deque[tuple[float, int]] = deque(maxlen=_METER_POLLS)
        while not self._closing.wait(_POLL_S):
            counts.append((time.monotonic(), self.samples()))
            (then, earlier), (now, count) = counts[0], counts[-1]
            self._rate = (count - earlier) / (now - then) if now > then else 0.0
            with self._working:
                self._follow_settings()
                self._collect()

    def _plan(self, settings: Settings) -> tuple[Any, ...]:
        source, scan = self._source, ScanSettings(settings.nfft, settings.overlap)
        averages = scan.averages_for(source.samples if source else None)
        return (
            settings.nfft,
            settings.nfft - scan.hop,
            window_spec(settings.window),
            settings.averages
            * (settings.persistence and not (source and source.tunings)),
            averages * needs_detector(settings),
        )

    def _follow_settings(self) -> None:
        if (settings := self._settings) == self._applied:
            return
        serial, plan = max(self._by_serial) + 1, self._plan(settings)
        try:
            if plan == self._plan(self._applied):
                self.sink.set_focus(_focus(serial, settings))
            else:
                self.sink.set_plan(analyzer_sink.plan(*plan), _focus(serial, settings))
        except (ValueError, RuntimeError, MemoryError) as error:
            if self._settings is settings:
                self._settings = self._applied
            self._problem = str(error) or "out of memory"  # a MemoryError has no text
        else:
            self._by_serial[serial] = self._applied = settings
            self._lengthen_dwell(settings)

    def _lengthen_dwell(self, settings: Settings) -> None:
        if self._source:
            nfft, overlap, *_, averages = self._plan(settings)
            segments = max(_DWELL_SPECTRA * averages, 1)
            self._source.set_least_dwell(segments * (nfft - overlap) + overlap)

    def _collect(self) -> None:
        is_over = self.sink.has_ended() or bool(self.sink.error())
        readings = self.sink.take_readings()
        for reading in readings:
            self._by_serial = {
                k: v for k, v in self._by_serial.items() if k >= reading.serial
            }
            frame = frame_of(reading, self._by_serial[reading.serial], self._buffer)
            self._put(self._overlays.add(frame, reading.first_spectrum, reading.spectra))
        if counts := self.sink.take_clip_counts():
            self._clipped = clipping.share_of(counts)
        if is_over and (readings or not self._has_ended):
            self._put(self._overlays.finish())
            if self._stitcher and (last := self._stitcher.finish()):
                self._mailbox.put(last)
            self._captures.end_stream()
        self._has_ended = is_over

    def _put(self, frames: list[Frame]) -> None:
        for frame in frames:
            if shown := (self._stitcher.add(frame) if self._stitcher else frame):
                self._mailbox.put(shown)


def computed(settings: Settings) -> Settings:
    """Those that a recording is computed again for: all but what follows the view."""
    usual = _DEFAULTS
    return replace(
        settings,
        min_db=usual.min_db,
        max_db=usual.max_db,
        span=usual.span,
        band=usual.band,
    )


def _focus(serial: int, settings: Settings) -> Any:
    levels = settings.min_db, settings.max_db
    return analyzer_sink.focus(serial, levels, settings.span, settings.band)
