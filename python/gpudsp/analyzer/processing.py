# SPDX-License-Identifier: GPL-3.0-or-later
"""The block that turns a stream into frames, and takes a window's orders."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from gnuradio import gr

from ..sources import Source
from ..sources.formats import SampleType
from .buffer import Buffer, Mark
from .capture import Archive, Captures
from .collector import Collector
from .details import Details
from .feed import Detail, Frame, Settings, Status
from .limits import check_order, check_tuning
from .listening import Listener
from .news import News
from .orders import Listen, Look, Order, Trigger
from .plans import Planner
from .played import Played

_DEFAULTS = Settings()


class Analyzer(gr.hier_block2):
    """A sink that is a `Feed`. Tags rx_freq and rx_rate override what it is told.

    Every change is made inside its one block, so the flowgraph is never disturbed.
    `source` is the one that feeds it, if that is known. `orders` are carried out before
    this returns. One that is dropped closes by itself.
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
        check_tuning(center_freq, samp_rate)
        self._planner = Planner(center_freq, samp_rate, settings, input, device, source)
        self.sink = self._planner.block
        kind, device = SampleType.parse(input), self.sink.device()
        super().__init__(
            "analyzer", gr.io_signature(1, 1, kind.size), gr.io_signature(0, 0, 0)
        )
        self.connect(self, self.sink)

        news = self.news = News()
        buffer = Buffer(self.sink, kind, Mark(0, center_freq, samp_rate, None))
        self._is_stitched = bool(source and source.tunings)
        self._played = None
        if source and source.duration is not None:
            self._played = Played(source, buffer.end)
        archive = Archive(buffer, self._played)
        self._captures = Captures(buffer, archive, news, device)
        self._details = Details(archive, news, device)
        self._listener = Listener(buffer, news, device)
        closers = self._listener.close, self._details.close, self._captures.close
        self._collector = Collector(
            self, self._planner, archive, source, news, self._captures.end_stream, closers
        )
        for order in orders:
            self.order(order)
        self._captures.wait_for_orders()

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""
        return self._collector.mailbox.take()

    def status(self) -> Status:
        """The state now. It has `ended` once the last frame can be taken."""
        return replace(
            self._collector.status(),
            capturing=self._captures.status(),
            listening=self._listener.state(),
            news=self.news.items,
        )

    def settings(self) -> Settings:
        """As last asked for."""
        return self._planner.asked

    def configure(self, settings: Settings) -> None:
        """Ask for new settings. Bad ones are left out, and `status` says why."""
        self._planner.ask(settings)

    def control(self, name: str, value: float) -> None:
        """Does nothing, since the source belongs to the flowgraph."""

    def order(self, order: Order) -> None:
        """Ask for something. `Status.news` tells of a refusal."""
        try:
            check_order(order, self.settings())
        except ValueError as error:
            self.news.tell(str(error))
            return
        if isinstance(order, Look):
            self._details.order(order, self.settings())
        elif not isinstance(order, Listen):
            self._captures.order(order)
        elif self._is_stitched and order.frequency is not None:
            self.news.tell("A span of several tunings cannot be listened to")
        else:
            self._listener.order(order)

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
        self._collector.restart()

    def has_changed(self) -> bool:
        """Whether it has computed with other settings since the last seek."""
        return self._planner.has_changed

    def follow_seek(self, start: Callable[[], None], is_again: bool) -> None:
        """For a recording whose flowgraph is stopped: begin anew, and call its `start`.

        A run that only computes it again neither fires the trigger nor sounds.
        """
        with self._collector.turn:  # or the last run's end would be taken for this one's
            self._collector.catch_up()
            self._planner.has_changed = False
            self.restart()
            self.sink.mute_trigger(is_again)
            self._listener.is_muted = is_again
            if self._played:
                self._played.note_seek()
            start()

    def samples(self) -> int:
        """How many have gone into spectra, or wait to."""
        return int(self.sink.items_in())

    def close(self) -> None:
        """Finish the files, and end its threads. The flowgraph may go on running."""
        self._collector.close()
