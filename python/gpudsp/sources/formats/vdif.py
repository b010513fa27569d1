# SPDX-License-Identifier: GPL-3.0-or-later
"""Recognises VDIF, which has no magic number, by the headers of its first frames."""

import struct
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

_WORDS = struct.Struct("<4I")
_LEAST_FRAME_BYTES = 40
_FRAMES = 4  # so many in a row do not come about by chance, even in faint noise


class _Header(NamedTuple):
    second: int
    frame: int  # in that second
    thread: int
    fixed: tuple[int, ...]  # the frame's size and layout, the epoch and the station


def has_frames(path: Path) -> bool:
    """Whether a file begins with frames of one size that follow each other."""
    headers: list[_Header] = []
    with path.open("rb") as file:
        while len(headers) < _FRAMES:
            head = file.read(_WORDS.size)
            if len(head) < _WORDS.size:
                return False
            second, frame, size, source = _WORDS.unpack(head)
            frame_bytes = 8 * (size & 0xFFFFFF)
            if frame_bytes < _LEAST_FRAME_BYTES:
                return False
            fixed = (size, frame >> 24, source & 0xFC00FFFF)
            headers.append(_Header(second % 2**30, frame % 2**24, source >> 16, fixed))
            file.seek(frame_bytes * len(headers))
    return len({*headers}) == _FRAMES and all(
        a.fixed == b.fixed and _follows(a, b) for a, b in pairwise(headers)
    )


def _follows(a: _Header, b: _Header) -> bool:
    if a.thread != b.thread:
        return a.frame == b.frame or b.frame in (0, a.frame + 1)
    return (b.second, b.frame) in ((a.second, a.frame + 1), (a.second + 1, 0))
