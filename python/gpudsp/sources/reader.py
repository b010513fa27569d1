# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples that Python makes, and the source block that puts them into a flowgraph."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from gnuradio import gr

from .formats import SampleType
from .source import Samples, Source

_READ_BYTES = 4 << 20  # enough to hide Python's cost per call


class ReaderSource(gr.sync_block):
    """Streams what `read_into` gives, such as a `Reader`'s, one sample to an item.

    An exception in `work` would hang the flowgraph, so a failed read ends the stream and
    is kept in `failure`, for the caller to raise.
    """

    def __init__(
        self, read_into: Callable[[Samples], int | None], sample_size: int
    ) -> None:
        super().__init__("reader_source", None, [(np.uint8, (sample_size,))])
        self.failure: Exception | None = None
        self.samples = 0  # read so far
        self._read_into = read_into
        self._most = _READ_BYTES // sample_size
        self.set_min_output_buffer(0, 2 * self._most)
        # Wait for room, or a slower reader of the ring would make every read small.
        self.set_output_multiple(self._most // 2)

    def work(self, input_items: list[Samples], output_items: list[Samples]) -> int:
        try:
            count = self._read_into(output_items[0][: self._most])
        except Exception as error:
            self.failure = error
            return int(gr.WORK_DONE)
        self.samples += count or 0
        return int(gr.WORK_DONE) if count is None else count

    def position(self) -> int:
        """The next sample to read."""
        return self.samples

    def error(self) -> str:
        """Raises what ended the stream early, where other blocks return its text."""
        if self.failure:
            raise self.failure
        return ""


class Reader(Source):
    """A source that puts its samples straight into memory that the caller gives."""

    @abstractmethod
    def read_into(self, out: Samples) -> int | None:
        """Fill the start of `out`; return how many samples, or None at the end.

        It never waits long: 0 means that nothing has arrived yet.
        """

    def block(self) -> ReaderSource:
        return self._block

    def check_end(self) -> None:
        self._block.error()

    def close(self) -> None:
        vars(self).pop("_block", None)  # it refers to this source, and holds a ring

    @cached_property
    def _block(self) -> ReaderSource:
        return ReaderSource(self.read_into, self.sample_type.size)


class Replay(Reader):
    """Arrays of samples, end to end."""

    def __init__(self, pieces: Iterable[Samples], sample_type: SampleType) -> None:
        self.name, self.sample_type, self.rate = "replay", sample_type, 1.0
        self._pieces = deque(pieces)

    def read_into(self, out: Samples) -> int | None:
        if not self._pieces:
            return None
        samples, rest = np.split(self._pieces.popleft(), [len(out)])
        if len(rest):
            self._pieces.appendleft(rest)
        out[: len(samples)] = samples
        return len(samples)
