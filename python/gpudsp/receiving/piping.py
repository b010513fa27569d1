# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes one channel to a decoder."""

import os
import select
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import DTypeLike, NDArray

from ..errors import GpudspError
from ..quantities import show
from ..sources import Source, run_paths
from .bank import Settings, audio_banks, iq_tuner
from .channels import IQ, Channel
from .logbook import pcm


def pipe(
    source: Source,
    channel: Channel,
    settings: Settings,
    descriptor: int,
    tell: Callable[[str], object],
) -> None:
    """Write raw samples until the source or the reader ends. `tell` gets their format."""
    if settings.mode == IQ:
        block, rate = iq_tuner(source, [channel], settings)
        path = [block, _Writer(descriptor, np.complex64, 1, np.ndarray.tobytes)]
        tell(f"cf32 at {show(rate, 'S/s')}")
    else:
        (bank,) = audio_banks(source, [channel], settings, mute=True)
        path = [
            bank.tuner,
            bank.demodulator,
            _Writer(descriptor, np.float32, bank.width, pcm),
        ]
        tell(f"16-bit mono audio at {show(bank.audio_rate, 'S/s')}")
    source.block()
    try:
        with suppress(BrokenPipeError):
            run_paths(source, [path], lambda: None)
    except OSError as error:
        raise GpudspError(f"cannot write to standard output: {error.strerror}") from None


class _Writer(gr.sync_block):
    """Writes each vector's first entry. It never waits long, so a reader that stalls
    cannot keep the flowgraph from stopping."""

    def __init__(
        self,
        descriptor: int,
        dtype: DTypeLike,
        width: int,
        encode: Callable[[NDArray[Any]], bytes],
    ) -> None:
        super().__init__("pipe_writer", [(dtype, (width,))], None)
        self.failure: Exception | None = None
        self._descriptor, self._encode = descriptor, encode

    def work(self, input_items: list[NDArray[Any]], output_items: object) -> int:
        samples = input_items[0][:65536, 0]
        data, done = self._encode(samples), 0
        size = len(data) // len(samples)
        try:
            # A pipe with any room takes PIPE_BUF bytes whole, and without waiting.
            while done < len(data) and select.select([], [self._descriptor], [], 0.1)[1]:
                done += os.write(self._descriptor, data[done : done + select.PIPE_BUF])
        except OSError as error:
            self.failure = error
            return int(gr.WORK_DONE)
        return done // size
