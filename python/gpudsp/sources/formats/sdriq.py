# SPDX-License-Identifier: GPL-3.0-or-later
"""SDRangel's .sdriq files: a header with a checksum, then I and Q."""

import struct
import zlib
from dataclasses import replace
from pathlib import Path

from ...errors import GpudspError
from . import times
from .recording import (
    Capture,
    Options,
    Recording,
    checked_centre,
    whole_samples,
    with_header,
)
from .sample_types import SampleType

_HEADER = struct.Struct("<IQQIII")  # rate, centre, time, bits, filler, checksum
_TYPES = {16: SampleType(True, "i", 16), 24: SampleType(True, "i", 32, used_bits=24)}
_LATEST_SECONDS = 10**11  # early versions count seconds, and later ones milliseconds


def has_header(head: bytes) -> bool:
    """Whether a file that starts so is one."""
    if len(head) < _HEADER.size:
        return False
    *_, bits, _, checksum = _HEADER.unpack_from(head)
    return bits in _TYPES and checksum == zlib.crc32(head[: _HEADER.size - 4])


def describe(path: Path, options: Options) -> Recording:
    """Describe an .sdriq file."""
    with path.open("rb") as file:
        head = file.read(_HEADER.size)
    if not has_header(head):
        raise GpudspError(
            f"{path}: its SDRangel header is damaged, or too old to have a checksum; "
            "SDRangel's rescuesdriq rewrites it"
        )
    rate, centre, time, bits, *_ = _HEADER.unpack(head)
    recording = with_header(path, _TYPES[bits], 1, rate, options)
    name, size = recording.name, path.stat().st_size - _HEADER.size
    milliseconds = time * 1000 if time < _LATEST_SECONDS else time
    capture = Capture(
        _HEADER.size,
        whole_samples(name, size, recording.frame_size),
        checked_centre(name, "its header", centre) if options.freq is None else None,
        times.from_milliseconds(milliseconds) if time else None,
    )
    return replace(recording, captures=(capture,))
