# SPDX-License-Identifier: GPL-3.0-or-later
"""What libsndfile does not tell of a WAV file: its chunks, and their true lengths."""

import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

_WRAP = 2**32
_UNKNOWN = _WRAP - 1  # the length that a stream is given, and that RF64 has in ds64
_TAG = re.compile(rb"[ -~]{4}")
_MOST_JUNK = 4096  # bytes behind the last chunk, such as an ID3v1 tag
_MOST_BODY = 2**16  # of a chunk that is not samples


class Chunk(NamedTuple):
    """Where a chunk's body lies, by its own account."""

    tag: bytes
    offset: int
    size: int

    @property
    def end(self) -> int:
        """Where the next chunk starts."""
        return self.offset + self.size + self.size % 2


class Riff:
    """An open RIFF, RIFX or RF64 file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = os.fstat(file.fileno()).st_size
        self._form = self._read(0, 4)

    def chunks(self, start: int = 12) -> Iterator[Chunk]:
        """Those from `start` on, for as long as they look like chunks."""
        while start + 8 <= self.size:
            order = ">" if self._form == b"RIFX" else "<"
            tag, size = struct.unpack(f"{order}4sI", self._read(start, 8))
            if not _TAG.fullmatch(tag):
                return
            chunk = Chunk(tag, start + 8, size)
            yield chunk
            start = chunk.end

    def find(self, tag: bytes, start: int = 12) -> Chunk | None:
        """The first chunk of a kind, up to the samples."""
        found = (each for each in self.chunks(start) if each.tag in (tag, b"data"))
        chunk = next(found, None)
        return chunk if chunk and chunk.tag == tag else None

    def body(self, chunk: Chunk | None) -> bytes:
        """The start of a chunk, if there is one."""
        return self._read(chunk.offset, min(chunk.size, _MOST_BODY)) if chunk else b""

    def stated_size(self, offset: int) -> int | None:
        """The size that the header gives the samples at `offset`, if it gives one."""
        if self._form == b"RF64":
            return int.from_bytes(self.body(self.find(b"ds64"))[8:16], "little")
        size = next((chunk.size for chunk in self.chunks(offset - 8)), _UNKNOWN)
        if size == _UNKNOWN:
            return None
        # Many recorders go on past 4 GiB, and let the length wrap.
        return size + max(self.size - offset - size, 0) // _WRAP * _WRAP

    def holds_no_samples_from(self, start: int) -> bool:
        """Whether chunks fill the file from `start` on.

        A recorder that is killed leaves a length of zero or an old one, and samples
        follow. They can pass for a chunk, but hardly for one that ends with the file.
        """
        end = start
        for chunk in self.chunks(start):
            if chunk.offset + chunk.size > self.size:
                break
            end = chunk.end
        return end + (_MOST_JUNK if end > start else 0) >= self.size

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)
