# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays one channel of a buffer's newest samples on the sound card."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

from ..errors import GpudspError, brief, reason_of
from ..quantities import show
from ..receiving import bank
from ..receiving.channels import NARROWEST, Channel
from ..receiving.logbook import Audio
from ..receiving.speaker import Speaker
from ..sources import Samples
from ..sources.formats import SampleType
from .buffer import Buffer, Hold, Mark
from .news import News, Thread
from .orders import Listen

_POLL_S = 0.01
_PIECE_S, _MOST_PIECE = 0.1, 1 << 22
_MOST_LAG_S = 0.6  # a slow radio may give half a second at once
_QUIET_SKIPS = 2  # as when the computer is busy for a moment
_BUFFER_WAIT_S = 1.0  # it may be on its way
_REMIND_S = 10.0  # a source may hop in and out
_CLOSE_S = 10.0


class Listener:
    """Has a thread of its own, and holds the sound card only while it is to play."""

    def __init__(self, buffer: Buffer, news: News, device: str) -> None:
        self._buffer, self._news, self._device = buffer, news, device
        self.is_muted = False  # while the stream is not at its own pace
        self._order = Listen()
        self._failed: Listen | None = None
        self._hold: Hold | None = None
        self._receiver: _Receiver | None = None
        self._speaker: Speaker | None = None
        self._skips = 0
        self._buffer_due = 0.0
        self._problem = ""
        self._told = "", 0.0
        self._worker = Thread("listener", self._work, news)
        self._worker.start()

    def order(self, listen: Listen) -> None:
        """Play this from now on."""
        self._order = replace(listen)  # a new object, so that a failure is tried again
        self._worker.wake()

    def state(self) -> Listen:
        """As ordered, with its bandwidth, or with no frequency if it has failed."""
        listen = self._order
        if listen is self._failed or listen.frequency is None:
            return replace(listen, frequency=None)
        rate = self._buffer.mark_at(self._buffer.end()).samp_rate
        return replace(
            listen, bandwidth=listen.bandwidth or bank.usual_bandwidth(listen.mode, rate)
        )

    def close(self) -> None:
        """Fall silent, and release the card."""
        self._worker.close(_CLOSE_S)

    def _work(self) -> None:
        while not self._worker.is_closing:
            listen = self._order
            if listen.frequency is None or listen is self._failed:
                self._stop()
                self._worker.rest()
                self._buffer_due = time.monotonic() + _BUFFER_WAIT_S
            else:
                try:
                    if not self._play(listen, listen.frequency):
                        self._worker.rest(_POLL_S)
                except (GpudspError, ValueError, RuntimeError, MemoryError) as error:
                    self._failed = listen
                    self._news.tell(f"cannot listen: {brief(reason_of(error))}")
        self._stop()

    def _stop(self) -> None:
        self._hold = self._receiver = None
        self._skips, self._problem, self._told = 0, "", ("", 0.0)
        self._close_speaker()

    def _close_speaker(self) -> None:
        if self._speaker:
            self._speaker.stop()
        self._speaker = None

    def _play(self, listen: Listen, frequency: float) -> bool:
        """Play a piece if there is one. True if there is more to do at once."""
        buffer = self._buffer
        mark = buffer.mark_at(self._hold.start() if self._hold else buffer.end())
        room = buffer.size_in_bytes() // buffer.sample_type.size
        if self.is_muted or not self._can_hear(frequency, mark, room):
            self._hold = None
            return False
        if not (self._receiver and self._speaker and self._receiver.suits(listen, mark)):
            self._hold = None  # this may take seconds, in which the buffer must go on
            self._open(listen, frequency, mark)
            return True
        self._receiver.tune(frequency, mark.center_freq, listen.squelch_db)
        if self._speaker.is_stuck():
            raise GpudspError("the sound card takes no more audio")
        samples = self._take(mark, room)
        if samples is not None:
            self._speaker.play(self._receiver.audio(samples))
        return samples is not None and len(samples) >= _piece(mark, room)

    def _can_hear(self, frequency: float, mark: Mark, room: int) -> bool:
        """Says why not."""
        now, problem = time.monotonic(), ""
        if room:
            self._buffer_due = now + _BUFFER_WAIT_S
        elif now < self._buffer_due:
            return False
        else:
            problem = "there is no sound without a buffer of samples"
        low = mark.center_freq - mark.samp_rate / 2 * self._buffer.sample_type.is_complex
        if not low <= frequency <= mark.center_freq + mark.samp_rate / 2:
            problem = f"{show(frequency, 'Hz')} is outside the band, so there is no sound"
        is_fresh = problem == self._told[0] and now < self._told[1] + _REMIND_S
        if problem not in ("", self._problem) and not is_fresh:
            self._news.tell(problem)
            self._told = problem, now
        self._problem = problem
        return not problem

    def _open(self, listen: Listen, frequency: float, mark: Mark) -> None:
        stream = _Stream(mark.samp_rate, mark.center_freq, self._buffer.sample_type)
        self._receiver = _Receiver(stream, listen, frequency, self._device)
        if not self._speaker or self._speaker.rate != self._receiver.audio_rate:
            self._close_speaker()
            self._speaker = Speaker(self._receiver.audio_rate, "", sets_pace=False)
            self._speaker.start()

    def _take(self, mark: Mark, room: int) -> Samples | None:
        """The next samples, if there are any and they have that tuning."""
        buffer, hold = self._buffer, self._hold
        if not hold or hold.is_cut():
            self._hold = buffer.hold(buffer.end())
            return None
        end, piece = hold.end(), _piece(mark, room)
        if end - hold.start() > min(_MOST_LAG_S * mark.samp_rate, room // 2):
            hold.release_before(end - piece)
            self._skips += 1
            if self._skips == _QUIET_SKIPS + 1:
                self._news.tell("listening falls behind, so the sound has gaps")
        start = hold.start()
        stop = min(end, start + piece)
        first, *later = buffer.marks(start, stop)
        if stop <= start or _tuning(first) != _tuning(mark):
            return None
        stop = next(
            (each.sample for each in later if _tuning(each) != _tuning(mark)), stop
        )
        samples = hold.read(start, stop)
        hold.release_before(stop)
        return samples


def _tuning(mark: Mark) -> tuple[float, float]:
    return mark.center_freq, mark.samp_rate


def _piece(mark: Mark, room: int) -> int:
    return min(math.ceil(_PIECE_S * mark.samp_rate), _MOST_PIECE, math.ceil(room / 2))


class _Stream(NamedTuple):
    rate: float
    centre: float
    sample_type: SampleType


class _Receiver:
    """A tuner and a demodulator, as `gpudsp receive` makes them."""

    def __init__(
        self, stream: _Stream, listen: Listen, frequency: float, device: str
    ) -> None:
        width, widest = listen.bandwidth, bank.widest_bandwidth(listen.mode, stream.rate)
        if width and not NARROWEST <= width <= widest:
            raise GpudspError(
                f"at this rate the bandwidth must be from {show(NARROWEST, 'Hz')} to "
                f"{show(widest, 'Hz')}"
            )
        channel = Channel(frequency, mode=listen.mode, bandwidth=width)
        (self._bank,) = bank.audio_banks(
            stream, [channel], bank.Settings(device=device), mute=True
        )
        self.audio_rate = self._bank.audio_rate
        self._sample_type = stream.sample_type
        self._shape = listen.mode, width, stream.rate
        self._tuning = frequency, stream.centre
        self._squelch_db: float | None = None

    def suits(self, listen: Listen, mark: Mark) -> bool:
        return self._shape == (listen.mode, listen.bandwidth, mark.samp_rate)

    def tune(self, frequency: float, centre: float, squelch_db: float | None) -> None:
        if (frequency, centre) != self._tuning:
            self._bank.tuner.set_center_freq(centre)
            self._bank.tuner.set_frequency(0, frequency)
        if squelch_db != self._squelch_db:
            self._bank.demodulator.set_squelch_db(squelch_db)
        self._tuning, self._squelch_db = (frequency, centre), squelch_db

    def audio(self, samples: Samples) -> Audio:
        channel = self._bank.tuner.process(self._sample_type.view(samples), last=False)
        audio: Audio = self._bank.demodulator.process(channel, last=False).reshape(-1)
        return audio
