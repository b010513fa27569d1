# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph of a source and an analyzer, as a feed."""

import atexit
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace

from gnuradio import gr

from .. import clipping, interrupts
from ..errors import GpudspError, block_errors
from ..sources import Source
from ..sources.chain import join
from ..sources.formats import times
from .feed import Detail, Frame, Settings, Status
from .news import Thread
from .orders import Order, Trigger
from .processing import Analyzer

log = logging.getLogger(__name__)

_POLL_S = 0.02
_REMIND_S = 60.0  # of clipping, in the log
_CLOSE_S = 10.0  # a lost radio's driver may never return


class Session:
    """Runs until it is closed. A thread of its own does all that may have to wait.

    `orders` are carried out before the first sample.
    """

    is_remote = False

    @interrupts.held()
    def __init__(
        self,
        source: Source,
        settings: Settings,
        device: str,
        orders: Sequence[Order] = (),
    ) -> None:
        self._source = source
        self._graph = gr.top_block()
        with block_errors():
            self._analyzer = Analyzer(
                source.rate,
                source.centre or 0.0,
                settings,
                source.sample_type.name,
                device,
                source,
                orders,
            )
        try:
            self._graph.connect(*source.path(), self._analyzer)
            source.start()
            self._graph.start()
        except (GpudspError, ValueError, RuntimeError) as error:
            self._analyzer.close()
            raise GpudspError(str(error)) from None
        self._controls: dict[str, float] = {}
        self._problem = ""
        self._has_ended = False
        self._is_hurried = False  # as a recording is that is computed again
        self._logged, self._reminder_at = "", 0.0
        self._worker = Thread("session", self._work, self._analyzer.news)
        self._worker.start()
        atexit.register(self.close)

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""
        return self._analyzer.take()

    def status(self) -> Status:
        """The state now."""
        source, status = self._source, self._analyzer.status()
        return replace(
            status,
            source=source.name,
            overflows=source.overflows(),
            counts_overflows=source.counts_overflows,
            front_end=source.front_end,
            problem=source.fault() or source.problem() or status.problem or self._problem,
            failed=status.failed or bool(source.fault()) or self._worker.has_failed,
            tuner=source.tuner,
            position=source.elapsed(),
            duration=source.duration,
            loop=source.loop,
        )

    def settings(self) -> Settings:
        """As last asked for."""
        return self._analyzer.settings()

    def configure(self, settings: Settings) -> None:
        """Ask for new settings. Frames say when they have taken effect."""
        self._analyzer.configure(settings)

    def control(self, name: str, value: float) -> None:
        """Set a control to the nearest value that it allows, if the source has it."""
        if self._source.has_control(name) and math.isfinite(value):
            self._controls[name] = value

    def order(self, order: Order) -> None:
        """Ask for something. `Status.news` tells of a refusal."""
        self._analyzer.order(order)

    def trigger(self) -> Trigger:
        """As last ordered."""
        return self._analyzer.trigger()

    def take_detail(self) -> Detail | None:
        """The answer to the latest `Look` that was computed, once."""
        return self._analyzer.take_detail()

    @interrupts.held()
    def close(self) -> None:
        """Stop, and release everything."""
        atexit.unregister(self.close)
        self._worker.close(_CLOSE_S)
        self._analyzer.close()  # its files need not wait for a driver

    def _work(self) -> None:
        try:
            while self._worker.rest(min(_POLL_S, self._source.poll_seconds)):
                self._step()
        finally:
            self._stop()
            self._analyzer.close()
            self._graph.disconnect_all()
            self._source.close()

    def _step(self) -> None:
        if self._source.poll():
            self._analyzer.restart()
        if self._controls and not self._source.is_lost:
            name, *_ = list(self._controls)  # at once, as another thread adds to them
            self._apply(name, self._controls.pop(name))
        status = self.status()
        self._log_news(status)
        if status.duration is None or status.failed:
            return
        if status.loop and (status.ended or self._is_hurried):
            self._apply("position", 0)
        elif status.ended and self._analyzer.has_changed():
            self._apply("position", 0, is_again=True)

    def _stop(self) -> None:
        self._graph.stop()
        join(self._graph)

    def _log_news(self, status: Status) -> None:
        if status.ended and not self._has_ended:
            self._has_ended = True
            try:
                self._source.check_end()
            except GpudspError as error:
                self._problem = str(error)
        # A lost source says so itself, before it calls a driver that may never return. A
        # failure is the error of whoever runs this.
        is_told = self._source.is_lost or status.failed
        if status.problem not in ("", self._logged) and not is_told:
            log.warning("%s %s", times.now(), status.problem)
        self._logged = status.problem
        if status.clipped and time.monotonic() >= self._reminder_at:
            log.warning("%s %s", times.now(), clipping.warning(status.clipped))
            self._reminder_at = time.monotonic() + _REMIND_S

    def _apply(self, name: str, value: float, is_again: bool = False) -> None:
        source = self._source
        try:
            if name == "loop":
                source.control(name, value)
            elif name == "position":
                self._play_from(value, is_again)
            else:
                try:
                    source.control(name, value)
                finally:  # a refusal leaves it at the nearest value
                    self._analyzer.restart()
            self._problem = ""
        except (GpudspError, ValueError, RuntimeError) as error:
            self._problem = str(error)

    def _play_from(self, seconds: float, is_again: bool) -> None:
        """The recording may have ended, or be about to."""
        self._stop()
        self._source.control("position", seconds)
        if is_again != self._is_hurried:
            self._source.set_realtime(not is_again)
            self._is_hurried = is_again
        self._analyzer.follow_seek(self._graph.start, is_again)
