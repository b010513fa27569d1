# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph of a source and an analyzer, as a feed."""

import atexit
import logging
import math
import threading
import time
from dataclasses import replace

from gnuradio import gr

from .. import clipping, interrupts
from ..errors import GpudspError, block_errors
from ..sources import Source
from ..sources.formats import times
from .feed import Frame, Settings, Status
from .processing import Analyzer

log = logging.getLogger(__name__)

_POLL_S = 0.02
_REMIND_S = 60.0  # of clipping, in the log
_CLOSE_S = 10.0  # a lost radio's driver may never return


class Session:
    """Runs until it is closed. A thread of its own does all that may have to wait."""

    @interrupts.held()
    def __init__(self, source: Source, settings: Settings, device: str) -> None:
        self._source = source
        self._graph = gr.top_block()
        with block_errors():
            self._analyzer = Analyzer(
                source.rate,
                source.centre or 0.0,
                settings,
                source.sample_type.name,
                device,
                source.period,
            )
        self._graph.connect(*source.path(), self._analyzer)
        try:
            source.start()
            self._graph.start()
        except (GpudspError, ValueError, RuntimeError) as error:
            self._analyzer.close()
            raise GpudspError(str(error)) from None
        self._controls: dict[str, float] = {}
        self._problem = ""
        self._has_ended = False
        self._logged, self._reminder_at = "", 0.0
        self._closing = threading.Event()
        self._worker = threading.Thread(target=self._work, name="session", daemon=True)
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

    @interrupts.held()
    def close(self) -> None:
        """Stop, and release everything."""
        atexit.unregister(self.close)
        self._closing.set()
        self._worker.join(_CLOSE_S)

    def _work(self) -> None:
        while not self._closing.wait(_POLL_S):
            if self._source.poll():
                with self._analyzer.paused():
                    self._follow_tuning()
            if self._controls and not self._source.is_lost:
                name = next(iter(self._controls))
                self._apply(name, self._controls.pop(name))
            self._log_news()
        self._analyzer.close()
        self._graph.stop()
        self._graph.wait()
        self._graph.disconnect_all()
        self._source.close()

    def _log_news(self) -> None:
        status = self.status()
        if status.ended and not self._has_ended:
            self._has_ended = True
            try:
                self._source.check_end()
            except GpudspError as error:
                self._problem = str(error)
        # A lost source says so itself, before it calls a driver that may never return.
        if status.problem not in ("", self._logged) and not self._source.is_lost:
            log.warning("%s %s", times.now(), status.problem)
        self._logged = status.problem
        if status.clipped and time.monotonic() >= self._reminder_at:
            log.warning("%s %s", times.now(), clipping.warning(status.clipped))
            self._reminder_at = time.monotonic() + _REMIND_S

    def _follow_tuning(self) -> None:
        self._analyzer.set_samp_rate(self._source.rate)
        self._analyzer.set_center_freq(self._source.centre or 0.0)

    def _apply(self, name: str, value: float) -> None:
        source = self._source
        if name == "loop":
            source.control(name, value)
            if not (value and self._analyzer.status().ended):
                return
        with self._analyzer.paused():
            try:
                if name in ("position", "loop"):
                    # The recording may have ended, or be about to.
                    self._graph.stop()
                    self._graph.wait()
                    source.control(name, value)
                    self._analyzer.renew()
                    self._graph.start()
                else:
                    try:
                        source.control(name, value)
                    finally:  # a refusal leaves it at the nearest value
                        self._follow_tuning()
                self._problem = ""
            except (GpudspError, ValueError, RuntimeError) as error:
                self._problem = str(error)
