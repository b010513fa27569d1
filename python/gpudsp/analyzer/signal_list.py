# SPDX-License-Identifier: GPL-3.0-or-later
"""Sorts the detector's transmissions into a short list of bands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .feed import Frame, Signal

MOST_SIGNALS = 64
REMEMBERED_S = 60.0  # of the stream, after a band's last transmission

_LEAST_OVERLAP = 0.25  # of the wider of two transmissions in one band
_LEAST_SWEPT_SNR_DB = 2.0  # in a short dwell, a misjudged floor can pass for less


@dataclass
class _Entry:
    signal: Signal
    heard_at: float
    run: int  # of the detector, in which it was last heard
    open_id: int | None = None  # of a transmission that is announced and not over


class SignalList:
    """When it is full, the weakest give way."""

    def __init__(self) -> None:
        self.signals: tuple[Signal, ...] = ()
        self._entries: list[_Entry] = []
        self._run = 0

    def clear(self) -> None:
        self._entries, self.signals = [], ()

    def add(
        self,
        found: Sequence[Any],
        frame: Frame,
        keeps: Callable[[float, float, float], bool] | None,
        is_last: bool,
    ) -> None:
        """Take what the detector found in the frame's bins; `is_last` ends its run.

        A sweep has `keeps`, and there a steady signal is on until a dwell misses it.
        """
        end_row = frame.first_row + len(frame.rows)
        now = (frame.first_sample + end_row * frame.row_samples) / frame.samp_rate
        for each in found:
            signal = Signal(
                frame.first_hz + each.low * frame.bin_hz,
                frame.first_hz + each.high * frame.bin_hz,
                each.power * frame.bin_hz / frame.rbw,
                each.snr_db,
                ongoing=each.ongoing or bool(keeps and each.steady),
            )
            if not keeps or (
                signal.snr_db >= _LEAST_SWEPT_SNR_DB
                and keeps(frame.center_freq, signal.low, signal.high)
            ):
                self._note(signal, each.id, each.ongoing, now)
        if is_last:
            self._end_run(frame.center_freq, keeps)
        entries = [
            entry
            for entry in self._entries
            if entry.signal.ongoing or now - entry.heard_at < REMEMBERED_S
        ]
        self._entries = sorted(entries, key=lambda e: -e.signal.snr_db)[:MOST_SIGNALS]
        self.signals = tuple(sorted((e.signal for e in self._entries), key=_centre))

    def _note(self, signal: Signal, number: int, is_announced: bool, now: float) -> None:
        def likeness(entry: _Entry) -> float:
            return 2.0 if entry.open_id == number else _overlap(entry.signal, signal)

        entry = max(self._entries, key=likeness, default=None)
        if not entry or likeness(entry) < _LEAST_OVERLAP:
            entry = _Entry(signal, now, self._run)
            self._entries.append(entry)
        elif entry.open_id in (None, number):
            goes_on = entry.signal.ongoing and (signal.ongoing or entry.open_id == number)
            entry.signal = replace(signal, count=entry.signal.count + (not goes_on))
        else:
            return  # it lies on one that is still on
        entry.heard_at, entry.run = now, self._run
        entry.open_id = number if is_announced else None

    def _end_run(
        self, centre: float, keeps: Callable[[float, float, float], bool] | None
    ) -> None:
        for entry in self._entries:
            signal, entry.open_id = entry.signal, None
            if (
                entry.run != self._run
                and keeps
                and keeps(centre, signal.low, signal.high)
            ):
                entry.signal = replace(signal, ongoing=False)
        self._run += 1


def _centre(signal: Signal) -> float:
    return (signal.low + signal.high) / 2


def _overlap(one: Signal, other: Signal) -> float:
    shared = min(one.high, other.high) - max(one.low, other.low)
    widest = max(one.high - one.low, other.high - other.low)
    return shared / widest if widest else float(not shared)  # too fine for their centre
