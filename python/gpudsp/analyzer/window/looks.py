# SPDX-License-Identifier: GPL-3.0-or-later
"""Orders the `Look`s that the window needs, one at a time, as a feed wants them."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..feed import Detail, Feed, Settings
from ..orders import Look

Stretches = Sequence[tuple[int, int]]

_PATIENCE_SECONDS = 20.0  # a server that starts again has forgotten the order


def available(start: int, stop: int, stretches: Stretches) -> range:
    """The longest run of these samples that is there."""
    runs = (range(max(start, first), min(stop, end)) for first, end in stretches)
    return max(runs, key=len, default=range(0))


class _Asked(NamedTuple):
    purpose: str
    look: Look
    analysis: object
    samples: range  # that were there for it


class Looks:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._answered: dict[str, _Asked] = {}
        self._waiting: _Asked | None = None
        self._ordered_at = self._patience = 0.0

    def is_waiting(self, purpose: str) -> bool:
        return self._waiting is not None and self._waiting.purpose == purpose

    def follow(
        self, wanted: Mapping[str, Look], stretches: Stretches, settings: Settings
    ) -> tuple[str, Detail] | None:
        """An answer that has come, with the purpose for which it is wanted.

        A look is ordered again when more of its samples are there, but not when fewer.
        """
        analysis = settings.nfft, settings.window, settings.overlap
        asked = {
            purpose: _Asked(
                purpose, look, analysis, available(look.start, look.stop, stretches)
            )
            for purpose, look in wanted.items()
        }
        self._answered = {k: v for k, v in self._answered.items() if k in asked}
        waiting = self._waiting
        if waiting and not _is_alike(waiting, asked.get(waiting.purpose)):
            self._waiting = waiting = None
        elif waiting and time.monotonic() > self._ordered_at + self._patience:
            self._order(waiting.look, 4 * self._patience)  # it may only be long
        answer = None
        detail = self._feed.take_detail() if waiting else None
        if waiting and detail and detail.look == waiting.look:
            self._answered[waiting.purpose], self._waiting = waiting, None
            answer = waiting.purpose, detail
        if not self._waiting:
            self._waiting = next(filter(self._is_due, asked.values()), None)
            if self._waiting:
                self._order(self._waiting.look, _PATIENCE_SECONDS)
        return answer

    def _order(self, look: Look, patience: float) -> None:
        self._feed.order(look)
        self._ordered_at, self._patience = time.monotonic(), patience

    def _is_due(self, asked: _Asked) -> bool:
        done, samples = self._answered.get(asked.purpose), asked.samples
        if not samples or not done or not _is_alike(done, asked):
            return bool(samples)
        return samples[0] not in done.samples or samples[-1] not in done.samples


def _is_alike(one: _Asked, other: _Asked | None) -> bool:
    return other is not None and (one.look, one.analysis) == (other.look, other.analysis)
