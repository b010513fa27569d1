# SPDX-License-Identifier: GPL-3.0-or-later
"""Cuts a bank's audio into transmissions, where its squelches say."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pmt

from ..sources import Source, VectorSink
from ..sources.formats import times
from .bank import AudioBank
from .logbook import Audio, Logbook, Transmission

_MARGIN_S = 0.01  # before and after the signal: one of the squelch's frames
_LONGEST_OPENING_S = 0.7  # from a signal's start until its squelch opens
_LONGEST_FILE_S, _MOST_FILE_SAMPLES = 3600, 2**30  # WAV ends at 4 GiB
_CLOCKS_KEPT = 64


@dataclass
class _Listener:
    channel: int
    play: Callable[[Audio], None]
    lag: int  # so that the noise before a squelch closes is not heard
    played: int = 0
    start: int = 0  # of the latest transmission


class Recorder(VectorSink):
    """Takes audio that is not muted, and keeps the latest of it. So a transmission begins
    with its signal, however long the squelch took to open."""

    def __init__(self, bank: AudioBank, source: Source, logbook: Logbook) -> None:
        super().__init__(None, np.float32, bank.width)
        self._bank, self._source, self._logbook = bank, source, logbook
        rate = bank.audio_rate
        self._kept = round((max(_LONGEST_OPENING_S, *bank.hangs) + 2 * _MARGIN_S) * rate)
        self._recent = np.empty((2 * self._kept, len(bank.channels)), np.float32)
        self._first = self._end = 0  # the outputs that it holds
        self._delays = [round(seconds * rate) for seconds in bank.demodulator.delays()]
        self._margin = round(_MARGIN_S * rate)
        self._longest = min(_LONGEST_FILE_S * rate, _MOST_FILE_SAMPLES)
        self._clocks: deque[tuple[int, tuple[int, float]]] = deque(maxlen=_CLOCKS_KEPT)
        # For each open channel: its transmission, and the next output to write.
        self._open: dict[int, tuple[Transmission, int]] = {}
        self._listener: _Listener | None = None

    def listen(self, channel: int, play: Callable[[Audio], None]) -> None:
        """Give a channel's transmissions to `play`, with zeros between them."""
        lag = round(self._bank.hangs[channel] * self._bank.audio_rate) + self._margin
        self._listener = _Listener(channel, play, lag)

    def finish(self) -> None:
        """Once the stream has ended: end the transmissions that are still open."""
        for message in self._bank.demodulator.closings_at_end():
            self._follow(pmt.to_python(message))
        for channel in list(self._open):
            self._close(channel, self._end)
        self._play(self._end)

    def consume_vectors(self, audio: Audio) -> None:
        start, is_first = self._end, self._end == 0
        tags = sorted(
            self.get_tags_in_window(0, 0, len(audio)), key=lambda tag: tag.offset
        )
        events = []
        for tag in tags:
            if str(tag.key) == "squelch":
                events.append(pmt.to_python(tag.value))
            elif str(tag.key) == "rx_time":
                self._note_time(tag.offset, pmt.to_python(tag.value))
        for channel, is_gated in enumerate(self._bank.is_gated if is_first else ()):
            if not is_gated:
                self._begin(channel, max(self._delays[channel], 0), None)
        for event in events:
            self._take(audio[self._end - start : event["index"] - start])
            self._follow(event)
        self._take(audio[self._end - start :])

    def _note_time(self, output: int, value: object) -> None:
        match value:
            case (int(seconds), float(fraction)) if abs(fraction) < 1e9:
                self._clocks.append((output, (seconds, fraction)))

    def _take(self, audio: Audio) -> None:
        while len(audio):
            if self._end - self._first == len(self._recent):
                self._make_room()
            room = self._recent[self._end - self._first :][: len(audio)]
            room[:] = audio[: len(room), : room.shape[1]]
            audio = audio[len(room) :]
            self._end += len(room)
            if self._listener:
                self._play(self._end - self._listener.lag)

    def _play(self, end: int) -> None:
        if (listener := self._listener) and end > listener.played:
            audio = self._audio(listener.channel, listener.played, end).copy()
            if listener.channel not in self._open:
                audio[:] = 0
            audio[: max(listener.start - listener.played, 0)] = 0
            listener.played = end
            listener.play(audio)

    def _audio(self, channel: int, start: int, end: int) -> Audio:
        return self._recent[start - self._first : end - self._first, channel]

    def _make_room(self) -> None:
        leaving = self._first + self._kept
        for channel in list(self._open):
            transmission, written = self._write(channel, leaving)
            if transmission.samples >= self._longest:
                self._close(channel, written)
                self._begin(channel, written, transmission.snr_db)
        self._recent[: self._kept] = self._recent[self._kept :]
        self._first = leaving

    def _follow(self, event: dict[str, Any]) -> None:
        channel = event["channel"]
        edge = event["since"] + self._delays[channel]
        snr_db = self._bank.snr_db(channel, event)
        if event["open"]:
            earliest = max(self._first, self._delays[channel])
            self._begin(channel, max(edge - self._margin, earliest), snr_db)
        else:
            self._open[channel][0].snr_db = snr_db
            self._close(channel, min(edge + self._margin, self._end))

    def _begin(self, channel: int, output: int, snr_db: float | None) -> None:
        instant = output - self._delays[channel]
        transmission = self._logbook.begin(
            self._bank.channels[channel],
            self._bank.audio_rate,
            self._source.skipped + instant / self._bank.true_rate,
            self._utc(instant),
        )
        transmission.snr_db = snr_db
        self._open[channel] = transmission, output
        if self._listener and self._listener.channel == channel:
            self._listener.start = output

    def _write(self, channel: int, end: int) -> tuple[Transmission, int]:
        transmission, written = self._open[channel]
        if end > written:
            transmission.add(self._audio(channel, written, end))
            self._open[channel] = transmission, end
        return self._open[channel]

    def _close(self, channel: int, end: int) -> None:
        transmission, _ = self._write(channel, end)
        if self._listener and self._listener.channel == channel:
            self._play(end)
        del self._open[channel]
        self._logbook.end(transmission)

    def _utc(self, output: int) -> str:
        """From the last rx_time tag before an output, as a radio tags each gap."""
        start = times.parse(self._source.start_time or "")
        clocks = [(0, start)] if start and len(self._clocks) < _CLOCKS_KEPT else []
        clocks += self._clocks
        if not clocks:
            return ""
        at, (seconds, fraction) = next(
            (clock for clock in reversed(clocks) if clock[0] <= output), clocks[0]
        )
        later = fraction + (output - at) / self._bank.true_rate
        return times.from_milliseconds(1000 * seconds + round(1000 * later))
