# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands that move the view, which the feed's persistence then follows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt5.QtCore import QObject, QTimer

from ..feed import Feed
from .commands import Command
from .model import Model
from .plots import Plots

_SETTLE_MS = 120
_WIDTHS_IN_VIEW = 8  # of a signal that is gone to


class ZoomControls(QObject):
    """A server has other viewers, so it follows only what the user does by hand."""

    def __init__(self, feed: Feed, model: Model, plots: Plots) -> None:
        super().__init__(plots)
        self._feed, self._model, self._plots = feed, model, plots
        self._is_by_hand = False
        self.settling = QTimer(self)
        self.settling.setInterval(_SETTLE_MS)
        self.settling.setSingleShot(True)
        self.settling.timeout.connect(self.follow)
        plots.moved.connect(self.settling.start)
        plots.spectrum.sigRangeChangedManually.connect(self._note_hand)
        plots.waterfall.sigRangeChangedManually.connect(self._note_hand)

    def commands(self) -> list[Command]:
        plots = self._plots
        moves: list[tuple[str, str, Callable[[], None]]] = [
            ("Autoscale", "A", plots.autoscale),
            ("Full span", "F", plots.full_span),
            ("Zoom in", "+ =", partial(plots.zoom, 2)),
            ("Zoom out", "-", partial(plots.zoom, 0.5)),
            ("Pan left", "Left", partial(plots.pan, -0.2)),
            ("Pan right", "Right", partial(plots.pan, 0.2)),
        ]
        return [
            Command(name, keys, partial(self._move, run)) for name, keys, run in moves
        ]

    def go_to(self, low: float, high: float) -> None:
        """Show a signal with these edges, and its surroundings."""
        if traces := self._model.traces:
            first, last = traces.band.edges()
            half = max(high - low, 8 * traces.band.bin_hz) * _WIDTHS_IN_VIEW / 2
            half = min(half, (last - first) / 2)
            centre = min(max(low / 2 + high / 2, first + half), last - half)
            span = centre - half, centre + half
            self._move(partial(self._plots.spectrum.setXRange, *span, padding=0))

    def follow(self) -> None:
        """Give the feed the view's span and levels, once they are at rest."""
        if self.settling.isActive() or not (traces := self._model.traces):
            return
        is_by_hand, self._is_by_hand = self._is_by_hand, False
        if is_by_hand or not self._feed.is_remote:
            spectrum, before = self._plots.spectrum, self._feed.settings()
            low, high = spectrum.levels()
            span = traces.band.fractions(spectrum.span())
            after = replace(before, min_db=low, max_db=high, span=span)
            if after != before:
                self._feed.configure(after)

    def _move(self, run: Callable[[], None]) -> None:
        run()
        self._note_hand()

    def _note_hand(self) -> None:
        self._is_by_hand = self._model.traces is not None
        self.settling.start()
