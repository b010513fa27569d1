# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that turns a stream into frames."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gnuradio import gr

from ..gpudsp_python import lock_flowgraph, unlock_flowgraph
from ..sources.formats import SampleType
from .chain import Chain, Stream
from .feed import Frame, Settings, Status
from .limits import check, check_tuning
from .mailbox import Mailbox
from .sink import Tuning

_POLL_S = 0.03  # changes that come within this time are made together
_METER_POLLS = 50  # over which the rate is measured
_CLOSE_S = 5.0
_DEFAULTS = Settings()


class Analyzer(gr.hier_block2):
    """A sink that is a `Feed`. Tags rx_freq and rx_rate override what it is told.

    New settings or a new tuning need new blocks. A thread builds them, and swaps them in
    with lock() and unlock() once the flowgraph runs. GNU Radio then drops the samples in
    all of that flowgraph's rings. Call `close` before stopping the flowgraph for good.

    `period` is the length of a looping stream that has one tuning.
    """

    def __init__(
        self,
        samp_rate: float,
        center_freq: float = 0.0,
        settings: Settings = _DEFAULTS,
        input: str = "cf32",
        device: str = "auto",
        period: int | None = None,
    ) -> None:
        check(settings)
        check_tuning(center_freq, samp_rate)
        self._mailbox = Mailbox()
        tuning = Tuning(float(center_freq), float(samp_rate))
        self._chain = Chain(
            Stream(input, device, period), settings, tuning, self._mailbox
        )
        self._stream = Stream(input, self._chain.psd.device(), period)
        size = SampleType.parse(input).size
        super().__init__(
            "analyzer", gr.io_signature(1, 1, size), gr.io_signature(0, 0, 0)
        )
        self._wire(self.connect, self._chain)

        self._lock = threading.Lock()
        self._settings = settings
        self._told: Tuning | None = None  # a tuning that no chain has yet
        self._pauses = 0
        self._swapping = threading.Lock()
        self._retired: Chain | None = None
        self._problem = ""
        self._earlier_samples = 0
        self._rate = 0.0
        self._closing = threading.Event()
        self._worker = threading.Thread(target=self._work, name="analyzer", daemon=True)
        self._worker.start()

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""
        return self._mailbox.take()

    def status(self) -> Status:
        """The state now."""
        chain = self._chain
        is_over = chain.sink.has_run and not chain.sink.is_running and not self._pauses
        return Status(
            device=chain.psd.device(),
            samples_per_second=self._rate,
            problem=self._problem or chain.problem(),
            clipped=chain.clipping.share(),
            ended=is_over and not self._swapping.locked() and chain is self._chain,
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

    def set_center_freq(self, hz: float) -> None:
        """Say that the source is retuned. What is in flight is dropped."""
        self._retune(center_freq=float(hz))

    def set_samp_rate(self, hz: float) -> None:
        """Say that the source has a new rate. What is in flight is dropped."""
        self._retune(samp_rate=float(hz))

    def samples(self) -> int:
        """How many have gone into spectra, or wait to."""
        with self._lock:
            return self._earlier_samples + int(self._chain.psd.items_in())

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Give no frames and leave the flowgraph alone, then begin a new epoch."""
        with self._lock:
            self._pauses += 1
        try:
            with self._swapping, self._lock:
                self._mute(self._told or self._chain.tuning)
            yield
        finally:
            with self._lock:
                self._pauses -= 1

    def renew(self) -> None:
        """Make the changes that are due. Only if paused, with the flowgraph stopped."""
        told = self._told
        if new := self._build(self._settings, told):
            self._rewire(new, told)

    def close(self) -> None:
        """Make no more changes to the flowgraph."""
        self._closing.set()
        self._worker.join(_CLOSE_S)

    def _retune(self, **change: Any) -> None:
        with self._lock:
            before = self._told or self._chain.tuning
            after = before._replace(**change)
            check_tuning(after.center_freq, after.samp_rate)
            if after != before:
                self._mute(after)

    def _mute(self, next_tuning: Tuning) -> None:
        self._told = next_tuning._replace(changes=0)
        self._chain.mute()
        self._mailbox.clear()

    def _wire(self, join: Callable[..., None], chain: Chain) -> None:
        for path in chain.paths:
            join(*(self if end is None else end for end in path))

    def _work(self) -> None:
        counts: deque[tuple[float, int]] = deque(maxlen=_METER_POLLS)
        while not self._closing.wait(_POLL_S):
            counts.append((time.monotonic(), self.samples()))
            (then, earlier), (now, count) = counts[0], counts[-1]
            self._rate = (count - earlier) / (now - then) if now > then else 0.0
            if self._may_swap():
                self._follow_requests()

    def _follow_requests(self) -> None:
        old, settings, told = self._chain, self._settings, self._told
        if not told and old.suits(settings):
            if settings != old.settings:
                old.adjust(settings)
            return
        new = self._build(settings, told)
        with self._swapping:
            if new and self._may_swap():
                self._swap(new, told)

    def _may_swap(self) -> bool:
        # lock() on a block that is in no flowgraph would crash.
        is_free = not self._pauses and not self._closing.is_set()
        return is_free and self._chain.sink.is_running

    def _build(self, settings: Settings, told: Tuning | None) -> Chain | None:
        tuning = told or self._chain.tuning._replace(changes=0)
        try:
            return Chain(self._stream, settings, tuning, self._mailbox)
        except (ValueError, RuntimeError, MemoryError) as error:
            self._withdraw(settings, _reason(error))
            return None

    def _withdraw(self, settings: Settings, problem: str) -> None:
        """Stay with the chain's settings, unless still others have been asked for."""
        if self._settings is settings:
            self._settings = self._chain.settings
        self._problem = problem

    def _swap(self, new: Chain, told: Tuning | None) -> None:
        old = self._chain
        if fault := self._restart(lambda: self._rewire(new, told)):
            # As when a GPU has room for the new blocks, but not for their rings.
            if again := self._restart(lambda: self._go_back(old, told)):
                fault = f"the flowgraph did not start again: {again}"
            self._withdraw(new.settings, fault)
        # GNU Radio does not keep Python's sinks alive, and under another's lock() they
        # may still be running.
        self._retired = old if old.sink.is_running else None

    def _restart(self, change: Callable[[], None]) -> str:
        """Make a change under lock(). Says why the flowgraph did not go on, if so."""
        lock_flowgraph(self.to_hier_block2())
        change()
        try:
            unlock_flowgraph(self.to_hier_block2())
        except (RuntimeError, MemoryError) as error:
            return _reason(error)
        return ""

    def _go_back(self, old: Chain, told: Tuning | None) -> None:
        self._wire(self.disconnect, self._chain)
        self._wire(self.connect, old)
        with self._lock:
            self._told = self._told or told
            self._earlier_samples -= old.psd.items_in()
            self._chain = old

    def _rewire(self, new: Chain, told: Tuning | None) -> None:
        old = self._chain
        self._wire(self.disconnect, old)
        self._wire(self.connect, new)
        with self._lock:
            if self._told is told:
                self._told = None
            if not self._told and not told and old.tuning[:2] != new.planned[:2]:
                self._told = old.tuning._replace(changes=0)  # a tag came meanwhile
            if self._told:
                new.mute()
            self._earlier_samples += old.psd.items_in()
            self._chain = new


def _reason(error: Exception) -> str:
    return str(error) or "out of memory"  # a MemoryError has no text
