# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays audio through gr-audio."""

import math
import queue
import threading
import time
from contextlib import suppress

import numpy as np
from gnuradio import blocks, gpudsp, gr

from .. import interrupts, optional
from ..errors import GpudspError, brief
from ..sources.chain import join
from .logbook import Audio

_CARD_RATE = 48_000  # every sound card has it
_PIECE_S, _MOST_PIECES = 0.02, 25
_LONGEST_WAIT_S = 2.0  # for a card that takes nothing


class Speaker:
    """It has a flowgraph of its own, as a sound card's clock is not the radio's.

    With `sets_pace`, `play` waits for the card. Otherwise it drops what the card cannot
    take, so that a live source is never held up. `advice` ends the error for a device
    that cannot be opened.
    """

    def __init__(self, rate: int, device: str, sets_pace: bool, advice: str = "") -> None:
        with optional.AUDIO.needed_for("sound"):
            from gnuradio import audio
        try:
            card = audio.sink(_CARD_RATE, device, True)
        except RuntimeError as error:
            raise GpudspError(
                f"cannot open the sound device {device or 'default'!r}: "
                f"{brief(str(error))}{advice}"
            ) from None
        self.rate = rate
        self._piece = max(round(_PIECE_S * rate), 1)
        self._wait = _LONGEST_WAIT_S if sets_pace else 0
        self._full_since = math.inf
        self._feed = _Feed(self._piece)
        self._graph = gr.top_block()
        width = min(rate, _CARD_RATE)
        resampler = gpudsp.tuner(
            rate,
            0,
            _CARD_RATE,
            0.8 * width,
            0.1 * width,
            input="rf32",
            device="cpu",
            buffer_bytes=0,
        )
        self._graph.connect(self._feed, resampler, blocks.complex_to_real(), card)

    def start(self) -> None:
        """Begin to play."""
        self._graph.start()

    def play(self, audio: Audio) -> None:
        """Queue audio that is 1 at full modulation."""
        quieter = np.nan_to_num(audio / 2).clip(-1, 1)
        try:
            for first in range(0, len(quieter), self._piece):
                self._feed.pieces.put(
                    quieter[first : first + self._piece], timeout=self._wait
                )
                self._full_since = math.inf
        except queue.Full:
            self._wait = 0
            self._full_since = min(self._full_since, time.monotonic())

    def is_stuck(self) -> bool:
        """Whether audio has long been waiting for the card, as after it is unplugged."""
        is_late = time.monotonic() > self._full_since + _LONGEST_WAIT_S
        return is_late and self._feed.pieces.full()

    def stop(self) -> None:
        """Release the card at once. It works at exit too."""
        self._feed.is_ending = True
        self._graph.stop()
        join(self._graph)

    @interrupts.held()
    def close(self) -> None:
        """Play what is queued, if that is soon done, and release the card."""
        self._feed.is_ending = True
        timer = threading.Timer(2 * _LONGEST_WAIT_S, self._graph.stop)
        timer.start()
        self._graph.wait()
        timer.cancel()


class _Feed(gr.sync_block):
    def __init__(self, piece: int) -> None:
        super().__init__("speaker_feed", None, [np.float32])
        self.pieces: queue.Queue[Audio] = queue.Queue(_MOST_PIECES)
        self.is_ending = False
        self.set_output_multiple(piece)
        self.set_max_output_buffer(0, 8 * piece)  # more would only add delay

    def work(self, input_items: object, output_items: list[Audio]) -> int:
        while not (self.is_ending and self.pieces.empty()):
            with suppress(queue.Empty):
                piece = self.pieces.get(timeout=0.05)
                output_items[0][: len(piece)] = piece
                return len(piece)
        return int(gr.WORK_DONE)
