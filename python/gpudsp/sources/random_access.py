# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads any part of a recording into an array."""

import os
import tempfile
import threading

import numpy as np
from gnuradio import blocks, gr

from .. import interrupts
from ..errors import GpudspError, block_errors
from .chain import join
from .formats import Recording
from .recording_block import RecordingBlock
from .source import Samples

_RING_BYTES = 1 << 20


class RandomAccess:
    """Has a block of its own, so it converts samples as the stream's does.

    Any thread may call it.
    """

    def __init__(self, recording: Recording) -> None:
        self._block = RecordingBlock(recording, buffer_bytes=_RING_BYTES)
        self._size = recording.sample_type.native.size
        self._lock = threading.Lock()

    def read(self, start: int, stop: int) -> Samples:
        """As `Source.read`."""
        length = self._block.samples()
        if not 0 <= start <= stop <= length:
            raise IndexError(f"samples {start} to {stop} are not among {length}")
        if start == stop:
            return np.empty((0, self._size), np.uint8)
        # GNU Radio's vector sinks would hand over a list of Python numbers, and
        # conda's Python has no memfd_create.
        with tempfile.TemporaryFile() as file, self._lock:
            with interrupts.held(), block_errors():
                self._block.seek(start)
                graph = gr.top_block()
                graph.connect(
                    self._block,
                    blocks.head(self._size, stop - start),
                    blocks.file_descriptor_sink(self._size, os.dup(file.fileno())),
                )
                graph.start()
                join(graph)
                graph.disconnect_all()
            file.seek(0)
            samples = np.fromfile(file, np.uint8)
            if len(samples) < (stop - start) * self._size:
                raise GpudspError(
                    self._block.error() or f"{tempfile.gettempdir()} is full"
                )
        return samples.reshape(-1, self._size)
